"""`rollbook tenant`."""

import json
from typing import TYPE_CHECKING

import click
from django.conf import settings

from rollbook.cli import startup
from rollbook.home import Home

if TYPE_CHECKING:
    from rollbook.team.services import NewTenant


@click.group()
def tenant() -> None:
    """Manage tenants, each one team's isolated data."""


@tenant.command()
@click.argument("name")
@click.option("--email", help="The owner's address.")
@click.option("--json", "as_json", is_flag=True, help="Print only JSON, for a script.")
def create(name: str, email: str | None, as_json: bool) -> None:
    """Make a tenant with an owner and an agent `admin`."""
    home = Home.from_environment()
    startup.interrupt_on_signals()
    with startup.running_django(home):
        from rollbook.team.services import create_tenant

        startup.migrate(home, only_if_behind=True)
        show_new_tenant(create_tenant(name=name, email=email), as_json=as_json)


def show_new_tenant(new: "NewTenant", *, as_json: bool = False) -> None:
    if as_json:
        click.echo(json.dumps({"tenant": new.tenant.name, "api_key": new.api_key, "login_url": new.login_url}))
        return
    click.echo(
        f"Created the tenant {new.tenant.name}.\n\n"
        f"  Sign in (works once, within a day):\n    {new.login_url}\n\n"
        f"  API key (shown only now):\n    {new.api_key}\n\n"
        "  Store a memory, then recall it:\n"
        f"    {_curl(new.api_key, 'memories', content='We deploy on Tuesdays.')}\n"
        f"    {_curl(new.api_key, 'memories/recall', query='When do we deploy?')}\n"
    )


def _curl(key: str, route: str, **body: str) -> str:
    headers = f"-H 'Authorization: Bearer {key}' -H 'Content-Type: application/json'"
    return f"curl '{settings.BASE_URL}/api/v1/{route}' {headers} -d '{json.dumps(body)}'"
