"""`rollbook verify`."""

import json
import sys

import click

from rollbook.cli.tenant import database, named_tenant


@click.command()
@click.argument("tenant")
@click.option("--head", help="A head that you saved earlier. The chain must still hold it.")
@click.option("--json", "as_json", is_flag=True, help="Print only JSON, as the API answers.")
def verify(tenant: str, head: str | None, as_json: bool) -> None:
    """Check that no event of a tenant's audit trail was changed, removed or inserted. Exits with 1 if one was."""
    with database():
        from rollbook.governance.api import VerdictOutput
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
