"""Progress and notices. They go to standard error, which leaves standard output to results."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click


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
