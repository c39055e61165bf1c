"""Making a tenant, and setting its quotas."""

import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from django.db import transaction

from entities_app.services.types import add_first_types
from rollbook_core.audit.trail import Change, record
from rollbook_core.base.errors import Conflict
from rollbook_core.base.text import clean_name
from rollbook_core.tenants.actors import Actor, system_actor
from rollbook_core.tenants.models import Identity, Role, Tenant
from rollbook_core.tenants.quotas import Resource, count_again, refresh_tallies
from rollbook_core.tenants.transactions import tenant_transaction
from team_app.selectors import PLACEHOLDER_DOMAIN
from team_app.services.agents import AgentSettings, create_agent
from team_app.services.login_links import create_login_link
from team_app.services.members import add_member, require_operator


@dataclass(frozen=True)
class NewTenant:
    tenant: str
    api_key: str
    login_url: str


def create_tenant(*, name: str, email: str | None = None) -> NewTenant:
    """The operator's way: a tenant with an owner and an agent `admin`.

    Without an `email`, the owner gets an address of its own that can receive no mail.
    """
    email = email or f"owner@{secrets.token_hex(3)}{PLACEHOLDER_DOMAIN}"
    with founding(name) as actor:
        owner = add_member(actor=actor, email=email, role=Role.OWNER)
        admin = create_agent(actor=actor, name="admin", settings=AgentSettings(admin=True))
        return NewTenant(actor.tenant.name, admin.secret, create_login_link(actor=actor, member=owner))


@contextmanager
def founding(name: str, request_id: str | None = None) -> Iterator[Actor]:
    """Make a tenant, to which the block gives an owner. No actor exists before it, so its system actor does this."""
    with transaction.atomic():
        tenant, is_new = Tenant.objects.get_or_create(name=clean_name(name))
        if not is_new:
            raise name_taken(tenant.name)
        with tenant_transaction(tenant.id):
            Identity.objects.create(kind=Identity.Kind.SYSTEM, name=Identity.SYSTEM_NAME)
            actor = system_actor(tenant, request_id)
            record(actor, Change("tenant.created", ""))
            yield actor
            add_first_types(actor=actor)


def name_taken(name: str) -> Conflict:
    message = f"A tenant named {name} exists already. Choose another name."
    return Conflict(message, code="name_taken", errors={"name": [message]})


def set_quotas(*, actor: Actor, limits: Mapping[str, int | None], defaults: Iterable[str] = ()) -> None:
    """None lifts a limit, and the resources in `defaults` follow the server's again. Nothing stored is touched."""
    require_operator(actor)
    with actor.transaction():
        before = Tenant.objects.select_for_update(no_key=True).get(id=actor.tenant.id).quotas
        dropped = set(defaults)
        after = {Resource(name).value: limit for name, limit in {**before, **limits}.items() if name not in dropped}
        actor.tenant.quotas = after
        actor.tenant.save(update_fields=["quotas"])
        if changed := [name for name in Resource if before.get(name, ...) != after.get(name, ...)]:
            record(actor, Change("quota.updated", "", fields=changed))
        for resource in changed:
            count_again(resource)
    refresh_tallies(actor)
