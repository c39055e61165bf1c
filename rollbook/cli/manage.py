"""`rollbook manage` and `rollbook download`."""

import os
from pathlib import Path

import click
from django.conf import settings
from django.core.management import execute_from_command_line

from rollbook.cli import startup
from rollbook_ops.embedded.programs import program
from rollbook_ops.home import Home, cache_folder

NEED_NO_DATABASE = frozenset(
    {"help", "version", "--version", "check", "collectstatic", "diffsettings", "findstatic", "spectacular", "startapp"}
)


@click.command(
    add_help_option=False, context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False}
)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def manage(arguments: tuple[str, ...]) -> None:
    """Run one of Django's own commands."""
    argv = ["rollbook manage", *arguments]
    if not _needs_database(arguments):
        startup.set_up_django()
        execute_from_command_line(argv)
        return
    startup.interrupt_on_signals()
    with startup.running_django(Home.from_environment()) as servers:
        if arguments[0] == "dbshell":
            _point_psql_at_the_database(embedded=bool(servers))
        execute_from_command_line(argv)


def _needs_database(arguments: tuple[str, ...]) -> bool:
    if not arguments or {"-h", "--help"} & set(arguments):
        return False
    return arguments[0] not in NEED_NO_DATABASE or any(word.startswith("--database") for word in arguments)


def _point_psql_at_the_database(*, embedded: bool) -> None:
    # Django does not pass on a socket folder given as `?host=`, and psql would try its own default server.
    if host := settings.DATABASES["default"]["OPTIONS"].get("host"):
        os.environ["PGHOST"] = host
    if embedded:
        os.environ["PATH"] = os.pathsep.join([str(Path(program("psql")).parent), *os.get_exec_path()])


@click.command()
def download() -> None:
    """Fetch the servers and the model ahead of time.

    After this no command needs the network, which suits an image or a machine that will be offline.
    """
    startup.download_servers()
    startup.set_up_django()
    startup.download_model()
    click.echo(f"Everything is in {cache_folder()}.")
