"""Writing a file that only its owner reads, and that is there whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from rollbook_core.base.storage.disk import sync


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """An earlier file of that name stays until the block has ended well."""
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".rollbook-", suffix=".partial")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
        sync(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync(path.parent)
