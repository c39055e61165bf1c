"""`rollbook backup` and `rollbook restore`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click
from django.db import Error as DatabaseError

from rollbook.cli import startup
from rollbook.cli.console import NEW_FILE, OLD_FILE, notice, require_regular, step, written
from rollbook.cli.startup import running_alone
from rollbook_ops.home import Home

if TYPE_CHECKING:
    from rollbook_ops.backup.reading import Manifest

INCOMPLETE = 3


@click.command()
@click.argument("file", type=NEW_FILE)
@click.option("--encrypt-to", multiple=True, metavar="KEY", help="An age or SSH public key, or a file of them.")
def backup(file: Path, encrypt_to: tuple[str, ...] = ()) -> None:
    """Write the database, the files and the keys to one zip FILE. The server may keep running.

    Exits with 3 if the backup is written, but the file store lacked some of its files.
    """
    from rollbook_ops.backup.encrypting import encrypting, read_recipients

    require_regular(file)
    recipients = read_recipients(encrypt_to)
    startup.interrupt_on_signals()
    with startup.running_django(Home.from_environment()), _database_failure("No backup was made"):
        from rollbook_ops.backup.making import make_backup

        with step("Making the backup"), written(file) as out, encrypting(out, recipients) as plain:
            manifest = make_backup(plain)
    _warn(manifest)
    care = "Only the private key opens it" if recipients else "Whoever reads it can read everything, so keep it private"
    click.echo(f"Wrote {manifest.summary} to {file}. {care}.")
    sys.exit(INCOMPLETE if manifest.missing_files else 0)


@click.command()
@click.argument("file", type=OLD_FILE)
@click.option("--replace", is_flag=True, help="Lose all that the database holds now.")
@click.option("--check", is_flag=True, help="Only check that the file is whole, and not from a newer version.")
@click.option("--identity", type=OLD_FILE, help="The file of the private key, if the backup is encrypted.")
def restore(file: Path, replace: bool, check: bool, identity: Path | None = None) -> None:
    """Bring back all that a backup FILE holds. Stop the server first."""
    from rollbook_ops.backup.encrypting import decrypted
    from rollbook_ops.backup.reading import Backup

    home = Home.from_environment()
    startup.interrupt_on_signals()
    with decrypted(file, identity) as opened:
        with step("Checking the file"):
            found = Backup(opened)
        startup.set_up_django()
        from rollbook_ops.backup import restoring

        restoring.require_known_version(found)
        _warn(found.manifest)
        contents = f"{found.manifest.summary}, as of {found.manifest.made_at:%Y-%m-%d %H:%M} UTC"
        if check:
            click.echo(f"The backup is whole. It holds {contents}.")
            return
        with running_alone(home), _database_failure("Run the restore again"):
            replaced = restoring.restore(found, home, replace=replace, step=step)
            with step("Bringing the tables up to date"):
                startup.migrate(home)
                startup.require_fit_database()
            restoring.remove_replaced_files(found, replaced)
    click.echo(f"Restored {contents}.")


@contextmanager
def _database_failure(outcome: str) -> Iterator[None]:
    import psycopg

    from rollbook_ops.backup.database import first_line

    try:
        yield
    except (DatabaseError, psycopg.Error) as error:
        raise click.ClickException(f"The database failed ({first_line(error)}). {outcome}.") from error


def _warn(manifest: "Manifest") -> None:
    if missing := manifest.missing_files:
        notice(f"Warning: the file store lacked {len(missing):,} of the files that rows name, such as {missing[0]!r}.")
