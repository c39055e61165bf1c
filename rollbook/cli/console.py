"""What commands share with their user: progress, notices, and the files that they are given.

Progress and notices go to standard error, which leaves standard output to results.
"""

import sys
from collections.abc import Callable, Iterator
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


@contextmanager
def progress_bar(message: str) -> Iterator[Callable[[float], None]]:
    """Gives a function that takes the share that is done. Nothing is shown unless it is called."""
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
    task = bar.add_task(message, total=1)

    def report(share: float) -> None:
        if bar.disable and not bar.tasks[0].completed:
            notice(f"{message}...")
        bar.start()
        bar.update(task, completed=share)

    try:
        yield report
    finally:
        bar.stop()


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
