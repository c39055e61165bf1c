"""What commands share with their user: progress, notices, and the files that they are given.

Progress and notices go to standard error, which leaves standard output to results.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import click

from rollbook_ops.private_files import replacing


def notice(message: str) -> None:
    click.echo(message, err=True)


@contextmanager
def step(message: str) -> Iterator[None]:
    """A spinner on a terminal, and a plain line in a log."""
    if not sys.stderr.isatty():
        notice(f"{message}...")
        yield
        return
    from rich.console import Console

    console = Console(stderr=True, highlight=False)
    with console.status(message):
        yield
    console.print(f"[green]✓[/] {message}")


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
