"""`rollbook keys`: the server's own keys, not agents' API keys."""

import shlex
from pathlib import Path

import click

from rollbook.cli import startup
from rollbook.cli.console import OLD_FILE, notice
from rollbook.cli.startup import running_alone
from rollbook.cli.tenant import database
from rollbook_core.base.keys import Purpose, fingerprint, held_keys
from rollbook_ops.home import Home
from rollbook_ops.keys import FALLBACKS, as_variables, given_keys, keys_for

purpose_argument = click.argument("purpose", type=click.Choice(Purpose, case_sensitive=False))

_AFTER_ROTATING = {
    Purpose.SECRET: "Sessions and mailed links of before still work, until you run `rollbook keys retire secret`.",
    Purpose.ENCRYPTION: "Stored secrets are encrypted with it, and the old key is gone.",
    Purpose.AUDIT: "The old key stays, to verify the seals that it made.",
}


@click.group()
def keys() -> None:
    """See and change the server's secret, encryption and audit keys."""


@keys.command("list")
def list_keys() -> None:
    """Print each key's fingerprint and use. Exits with 1 if this process lacks one."""
    with database(any_keys=True):
        from rollbook_core.tenants.keyring import lacking_keys, missing_keys, needed_keys

        for purpose in Purpose:
            source = "environment" if given_keys(purpose) else "home"
            for place, name in enumerate(map(fingerprint, held_keys(purpose))):
                use = "writes" if place == 0 else "reads" if name in needed_keys(purpose) else "not needed"
                click.echo(f"{purpose:<11}{name}  {use:<11}{source}")
            for name in lacking_keys(purpose):
                click.echo(f"{purpose:<11}{name}  missing")
        if faults := missing_keys():
            raise click.ClickException(" ".join(faults))


@keys.command()
@click.option("--backup", type=OLD_FILE, help="Print that backup's keys instead.")
@click.option("--identity", type=OLD_FILE, help="The file of the private key, if that backup is encrypted.")
def show(backup: Path | None, identity: Path | None = None) -> None:
    """Print the keys themselves, as the variables that give them to another machine."""
    if backup:
        from rollbook_ops.backup.encrypting import decrypted
        from rollbook_ops.backup.reading import Backup

        with decrypted(backup, identity) as opened:
            found = Backup(opened).keys
    else:
        found = {purpose: keys_for(purpose, Home.from_environment()) for purpose in Purpose}
    for name, value in as_variables(found).items():
        click.echo(f"{name}={shlex.quote(value)}")


@keys.command()
@purpose_argument
def rotate(purpose: Purpose) -> None:
    """Change a key that the home keeps. For one from the environment, print a new key and the steps."""
    home = Home.from_environment()
    startup.set_up_django()
    from rollbook_ops import rotation

    if given_keys(purpose):
        click.echo(_steps(purpose, rotation.new_key()))
        return
    startup.interrupt_on_signals()
    with running_alone(home):
        startup.migrate(home, only_if_behind=True)
        startup.require_fit_database()
        rotation.add_key(purpose, home)
        if purpose == Purpose.ENCRYPTION:
            _warn(rotation.retire_older_keys(purpose, home))
    click.echo(f"The {purpose} key is now {rotation.writing_key(purpose)}. {_AFTER_ROTATING[purpose]}")


@keys.command()
@purpose_argument
@click.option("--lost", is_flag=True, help="Instead, do without the keys that this process lacks.")
def retire(purpose: Purpose, lost: bool) -> None:
    """Stop needing all but the newest key. Stored secrets are encrypted again. The server may keep running."""
    with database(any_keys=lost):
        from rollbook_ops import rotation

        if lost:
            _warn(rotation.give_up_lost_keys(purpose))
            click.echo(f"The database now needs no {purpose} key that this process lacks.")
        else:
            _warn(rotation.retire_older_keys(purpose, Home.from_environment()))
            rest = "Remove the others from the environment." if given_keys(purpose) else "The others are gone."
            click.echo(f"Only the {purpose} key {rotation.writing_key(purpose)} is needed now. {rest}")


def _steps(purpose: Purpose, key: str) -> str:
    if purpose == Purpose.SECRET:
        steps = [f"Add it to {FALLBACKS}", f"Make it {purpose.variable}, with the old one in {FALLBACKS}"]
    else:
        steps = [f"Add it at the end of {purpose.variable}", "Move it to the front"]
    steps = [f"{step}, and restart every process." for step in steps]
    if purpose != Purpose.AUDIT:
        steps.append(f"Run `rollbook keys retire {purpose}`, and remove the old key.")
    listed = "\n".join(f"  {number}. {step}" for number, step in enumerate(steps, 1))
    return f"The environment gives this key, so nothing has changed yet. Here is a new one:\n\n  {key}\n\n{listed}"


def _warn(unreadable: list[str]) -> None:
    if unreadable:
        notice(f"No key opens the secrets of these, so set them again: {', '.join(unreadable)}.")
