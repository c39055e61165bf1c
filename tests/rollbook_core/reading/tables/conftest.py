import pytest

from rollbook_core.base.limits import limits
from rollbook_core.reading.source import Source
from rollbook_core.reading.tables.detection import read_tables


@pytest.fixture
def read(tmp_path):
    """Save text or bytes as a file, and return its tables."""

    def read(content, name="upload"):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.bin"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_tables(Source(path, name, limits()))

    return read
