"""`rollbook doctor`."""

import logging
import os
import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack

import click
from django.core.checks import CheckMessage
from django.core.exceptions import ImproperlyConfigured

from rollbook.cli import startup
from rollbook_ops.doctor.findings import error, first_line
from rollbook_ops.home import Home, StartError

COLOURS = {"ok": "green", "skipped": None, "warning": "yellow", "error": "red"}


@click.command()
def doctor() -> None:
    """Name each misconfiguration and its fix. Exits with 1 if there is an error.

    Run it with the same variables, and as the same user, as the server.
    """
    startup.interrupt_on_signals()
    # What fails is reported below, in plainer words.
    logging.disable()
    counts: Counter[str] = Counter()
    for verdict, topic, finding in _report():
        counts[verdict] += 1
        click.echo(f"{click.style(f'{verdict:8}', COLOURS[verdict])}{topic}" + (f": {finding.msg}" if finding else ""))
        if finding and finding.hint:
            click.echo(f"{'':8}Fix: {finding.hint}")
    click.echo(f"\nErrors: {counts['error']}. Warnings: {counts['warning']}.")
    sys.exit(1 if counts["error"] else 0)


def _report() -> Iterator[tuple[str, str, CheckMessage | None]]:
    if wrong := dict.fromkeys(_load_settings()):
        yield from (("error", "Settings", error("value", sentence)) for sentence in wrong)
        yield "skipped", "All else, until the settings load", None
        return
    from rollbook_ops.doctor.examination import examine

    home = Home.from_environment()
    with ExitStack() as stack:
        try:
            stack.enter_context(startup.embedded_servers(home, broker=True))
        except (StartError, OSError) as failure:
            yield "error", "Embedded servers", error("embedded", str(failure))
        stack.callback(startup.close_connections)
        for topic, findings in examine(home):
            for finding in findings or []:
                yield "error" if finding.is_serious() else "warning", topic, finding
            if not findings:
                yield "skipped" if findings is None else "ok", topic, None


def _load_settings() -> Iterator[str]:
    """Loading stops at the first wrong value. With that variable set aside, another try finds the next."""
    while True:
        try:
            startup.set_up_django()
            return
        except (ImproperlyConfigured, StartError) as refusal:
            yield str(refusal)
            blamed = _variables_behind(str(refusal))
            # Without its home, the next try would make secrets in the default one.
            if not blamed or "ROLLBOOK_HOME" in blamed:
                return
            for name in blamed:
                del os.environ[name]
        except Exception as failure:
            yield f"They cannot be loaded ({type(failure).__name__}: {first_line(failure)})."
            return


def _variables_behind(refusal: str) -> list[str]:
    """Those that it names. If it names only missing ones, the rest of their family, such as ROLLBOOK_S3_*."""
    named = re.findall(r"\b[A-Z]+_[A-Z0-9_]+", refusal)
    families = tuple(re.findall(r"ROLLBOOK_[A-Z0-9]+_", refusal))
    return [name for name in os.environ if name in named] or [name for name in os.environ if name.startswith(families)]
