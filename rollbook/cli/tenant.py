"""`rollbook tenant`."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click
from django.conf import settings

from rollbook.cli import startup
from rollbook_core.base.errors import NotFound
from rollbook_core.base.text import clean_name
from rollbook_core.tenants.amounts import parse_quota
from rollbook_ops.home import Home

if TYPE_CHECKING:
    from rollbook_core.tenants.models import Tenant
    from team_app.services import NewTenant


@click.group()
def tenant() -> None:
    """Manage tenants, each one team's isolated data."""


@tenant.command()
@click.argument("name")
@click.option("--email", help="The owner's address.")
@click.option("--same-person", is_flag=True, help="The account that uses the address without proof is the owner's.")
@click.option("--json", "as_json", is_flag=True, help="Print only JSON, for a script.")
def create(name: str, email: str | None, as_json: bool, same_person: bool = False) -> None:
    """Make a tenant with an owner and an agent `admin`."""
    with database():
        from team_app.services import create_tenant
        from team_app.services.accounts import vouch_for_claim

        if email and (same_person or _is_same_person(email.strip().lower())):
            vouch_for_claim(email)
        show_new_tenant(create_tenant(name=name, email=email), as_json=as_json)


def _is_same_person(email: str) -> bool:
    from rollbook_core.tenants.models import Member
    from team_app.selectors import claimants, holder_of

    claims = Member.objects.filter(user__in=claimants(email)).values_list("role", "tenant__name")
    if holder_of(email) or not claims:
        return False
    places = ", ".join(f"{role} of {name}" for role, name in claims)
    click.echo(f"An account uses {email} without having proved it ({places}).", err=True)
    if sys.stdin.isatty() and click.confirm("Is it the same person's?", err=True):
        return True
    click.echo("It is not made the owner. If it is the owner's, the sign-in link offers to make the two one.", err=True)
    return False


@tenant.command("list")
def list_names() -> None:
    """Print the name of each tenant."""
    with database():
        from rollbook_core.tenants.models import Tenant

        for name in Tenant.objects.order_by("name").values_list("name", flat=True):
            click.echo(name)


@tenant.command()
@click.argument("name")
@click.option("--email", help="The member to sign in, instead of the first owner.")
@click.option("--clear-password", is_flag=True, help="For a forgotten one: sign them out, and let them set another.")
@click.option("--clear-second-factor", is_flag=True, help="For a lost one: remove all of the account's.")
@click.option("--lift-requirements", is_flag=True, help="Stop requiring single sign-on or a second factor.")
def login(name: str, email: str | None, clear_password: bool, **also: bool) -> None:
    """Print a link that signs a member in, once, within a day."""
    with database():
        from rollbook_core.tenants.actors import system_actor
        from rollbook_core.tenants.models import Member, Role
        from team_app.services import create_login_link
        from team_app.services.protection import clear_second_factors, require_of_members

        found = named_tenant(name)
        members = Member.objects.filter(tenant=found).order_by("id")
        chosen = members.filter(user__email=email.strip().lower()) if email else members.filter(role=Role.OWNER)
        member = chosen.first()
        if member is None:
            raise NotFound(f"The tenant {name} has no {f'member {email}' if email else 'owner'}.")
        if also.get("clear_second_factor"):
            clear_second_factors(actor=system_actor(found), member=member)
        if also.get("lift_requirements"):
            require_of_members(actor=system_actor(found), required=())
        click.echo(create_login_link(actor=system_actor(found), member=member, clear_password=clear_password))


@tenant.command()
@click.argument("name")
@click.option("--memories", metavar="COUNT", help="Active memories.")
@click.option("--entities", metavar="COUNT", help="Unarchived records.")
@click.option("--storage", metavar="SIZE", help="Documents' files, such as 500MB or 2.5GB.")
@click.option("--json", "as_json", is_flag=True, help="Print only JSON, for a script.")
def quota(name: str, as_json: bool, **given: str | None) -> None:
    """Show a tenant's quotas, after setting those given.

    `none` lifts a limit, and `default` follows the server's ROLLBOOK_QUOTA_* again.
    """
    defaults = [resource for resource, text in given.items() if text == "default"]
    limits = {}
    for resource, text in given.items():
        if text is not None and resource not in defaults:
            try:
                limits[resource] = parse_quota(text, size=resource == "storage")
            except ValueError as error:
                raise click.BadParameter(str(error), param_hint=f"--{resource}") from None
    with database():
        from rollbook_core.tenants.actors import system_actor
        from team_app.selectors import allowances
        from team_app.services.tenants import set_quotas

        actor = system_actor(named_tenant(name))
        set_quotas(actor=actor, limits=limits, defaults=defaults)
        with actor.transaction():
            found = allowances(actor)
    if as_json:
        click.echo(json.dumps({each.resource: {"used": each.used, "limit": each.limit} for each in found}))
        return
    for each in found:
        click.echo(f"{each.resource:<10}{each}{'' if each.resource in actor.tenant.quotas else ' (default)'}")


def named_tenant(name: str) -> "Tenant":
    from rollbook_core.tenants.models import Tenant

    found = Tenant.objects.filter(name=clean_name(name)).first()
    if found is None:
        raise NotFound(f"No tenant is named {name}: `rollbook tenant list` shows the names.")
    return found


@contextmanager
def database(*, any_keys: bool = False) -> Iterator[None]:
    home = Home.from_environment()
    startup.interrupt_on_signals()
    with startup.running_django(home):
        from rollbook_core.tenants.keyring import require_keys

        startup.migrate(home, only_if_behind=True)
        if not any_keys:
            require_keys()
        yield


def show_new_tenant(new: "NewTenant", *, as_json: bool = False) -> None:
    if as_json:
        click.echo(json.dumps({"tenant": new.tenant, "api_key": new.api_key, "login_url": new.login_url}))
        return
    click.echo(
        f"Created the tenant {new.tenant}.\n\n"
        f"  Sign in (works once, within a day):\n    {new.login_url}\n\n"
        f"  API key (shown only now):\n    {new.api_key}\n\n"
        "  Store a memory, then recall it:\n"
        f"    {_curl(new.api_key, 'memories', content='We deploy on Tuesdays.')}\n"
        f"    {_curl(new.api_key, 'memories/recall', query='When do we deploy?')}\n"
    )


def _curl(key: str, route: str, **body: str) -> str:
    headers = f"-H 'Authorization: Bearer {key}' -H 'Content-Type: application/json'"
    return f"curl '{settings.BASE_URL}/api/v1/{route}' {headers} -d '{json.dumps(body)}'"
