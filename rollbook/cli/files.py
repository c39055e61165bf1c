"""The files that commands are given."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import click

from rollbook.private_files import replacing

NEW_FILE = click.Path(dir_okay=False, path_type=Path)
OLD_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def require_regular(file: Path) -> None:
    if str(file) == "-" or (file.exists() and not file.is_file()):
        raise click.ClickException(f"{file} is not a regular file. Give a path such as rollbook.zip.")


@contextmanager
def written(file: Path) -> Iterator[IO[bytes]]:
    try:
        with replacing(file.resolve()) as out:
            yield out
    except OSError as error:
        raise click.ClickException(f"Cannot write {file} ({error.strerror}).") from error
