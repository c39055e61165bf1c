"""`rollbook export`, `import` and `verify`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rollbook.cli.console import NEW_FILE, OLD_FILE, notice, require_regular, step, written
from rollbook.cli.tenant import database, named_tenant, show_new_tenant

if TYPE_CHECKING:
    from governance_app.archive.reading import Manifest


@click.command()
@click.argument("tenant")
@click.argument("file", type=NEW_FILE)
def export(tenant: str, file: Path) -> None:
    """Write a whole tenant, with its history and without secrets, to a zip FILE."""
    require_regular(file)
    with database():
        from governance_app.archive.exporting import export_tenant
        from rollbook_core.tenants.actors import system_actor

        actor = system_actor(named_tenant(tenant))
        with step(f"Exporting {actor.tenant.name}"), written(file) as out:
            manifest = export_tenant(actor=actor, file=out)
    _warn(manifest)
    rows = sum(contents.rows for contents in manifest.tables.values())
    click.echo(f"Wrote {rows:,} rows of {manifest.tenant} to {file}.")


@click.command("import")
@click.argument("file", type=OLD_FILE)
@click.option("--name", help="The new tenant's name, instead of the exported one's.")
@click.option("--json", "as_json", is_flag=True, help="Print only JSON, for a script.")
def import_file(file: Path, name: str | None, as_json: bool) -> None:
    """Make a new tenant from an export. It appears once it is whole and searchable."""
    with database(), file.open("rb") as opened:
        from governance_app.archive.importing import import_tenant

        imported = import_tenant(file=opened, name=name, step=step)
        _warn(imported.manifest)
        if providers := ", ".join(imported.manifest.providers_with_keys):
            notice(f"An export holds no API keys, so enter those of these providers again: {providers}.")
        if not imported.embedded:
            notice("An embedder did not answer. Searches use keywords until it does, and a worker has caught up.")
        notice(f"The link signs in {imported.owner}. Agents keep their grants, and need new keys.")
        show_new_tenant(imported.new, as_json=as_json)


def _warn(manifest: "Manifest") -> None:
    if not manifest.chain.ok:
        notice("Warning: the audit trail failed verification when it was exported.")
    if manifest.missing_files:
        notice(f"Warning: the storage lacked {len(manifest.missing_files):,} of the original files at the export.")


@click.command()
@click.argument("tenant")
@click.option("--head", help="A head that you saved earlier. The chain must still hold it.")
@click.option("--json", "as_json", is_flag=True, help="Print only JSON, as the API answers.")
def verify(tenant: str, head: str | None, as_json: bool) -> None:
    """Check that no event of a tenant's audit trail was changed, removed or inserted. Exits with 1 if one was."""
    with database():
        from governance_app.api import VerdictOutput
        from rollbook_core.audit import verifying
        from rollbook_core.tenants.actors import system_actor

        verdict = verifying.verify(actor=system_actor(named_tenant(tenant)), head=head)
    if as_json:
        click.echo(json.dumps(VerdictOutput(verdict).data))
    elif verdict.broken:
        click.echo(f"The trail has been tampered with. {verdict.broken.detail}")
    else:
        click.echo(f"The trail is whole: {verdict.sealed:,} events are sealed, and {verdict.unsealed:,} wait for it.")
        if verdict.head:
            click.echo(f"Its head, to save outside this server: {verdict.head}")
    sys.exit(0 if verdict.ok else 1)
