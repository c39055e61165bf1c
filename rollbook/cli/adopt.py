"""`rollbook adopt`."""

from pathlib import Path

import click

from rollbook.cli import startup
from rollbook.cli.tenant import named_tenant
from rollbook_ops.home import Home

FATES = ("added", "updated", "unchanged", "repeated", "expired")
FAILURES_SHOWN = 50


@click.command()
@click.argument("tenant")
@click.argument("source")
@click.option("--root", help="The scope to put them below. The default is /shared/mem0 or /shared/langgraph.")
@click.option("--encoding", help="Of the file, such as windows-1258. The default is to detect it.")
def adopt(tenant: str, source: str, root: str | None, encoding: str | None) -> None:
    """Bring in memories from mem0, or the items of a LangGraph store, with their dates.

    SOURCE is a JSON file, or the postgresql:// URL of a PostgresStore. Run it again to pick up what is new or changed.
    """
    if not _is_url(source) and not Path(source).is_file():
        raise click.UsageError("SOURCE is neither a file nor a postgresql:// URL.")
    home = Home.from_environment()
    startup.interrupt_on_signals()
    with startup.running_django(home, broker=True):
        startup.migrate(home, only_if_behind=True)
        failed = adopt_from(tenant, source, root=root, encoding=encoding)
    raise click.exceptions.Exit(1 if failed else 0)


def adopt_from(tenant: str, source: str, *, root: str | None = None, encoding: str | None = None) -> int:
    """Print what needs attention and a summary, and return how many records failed."""
    from rich.console import Console
    from rich.progress import track

    from memory_app.adopting.sources import from_file, from_postgres
    from memory_app.adopting.storing import Adoption
    from rollbook_core.reading.source import clean_encoding
    from rollbook_core.tenants.actors import system_actor
    from rollbook_core.tenants.scopes import clean_scope

    actor = system_actor(named_tenant(tenant))
    adoption = Adoption(actor, root and clean_scope(root, field="root"))
    records, doubts = (
        (from_postgres(source), []) if _is_url(source) else from_file(Path(source), clean_encoding(encoding))
    )
    for doubt in doubts:
        click.echo(f"warning: {doubt}")
    outcome = adoption.bring_in(track(records, "Storing", console=Console(stderr=True)))
    for place, detail in list(outcome.failures.items())[:FAILURES_SHOWN]:
        click.echo(f"failed: record {place}: {detail}")
    click.echo(", ".join(f"{outcome.counts[fate]} {fate}" for fate in FATES) + f", {len(outcome.failures)} failed.")
    if outcome.counts["added"] or outcome.counts["updated"]:
        click.echo(f"They are below {' and '.join(sorted(outcome.roots))}. To undo this, name {actor.request_id}.")
    return len(outcome.failures)


def _is_url(source: str) -> bool:
    return source.startswith(("postgresql://", "postgres://"))
