import secrets
from dataclasses import dataclass

from django.db import transaction

from entities_app.services.types import add_first_types
from rollbook.team.services.agents import AgentSettings, create_agent
from rollbook.team.services.members import add_member, create_login_link
from rollbook_core.audit.trail import Change, record
from rollbook_core.base.errors import Conflict
from rollbook_core.base.text import clean_name
from rollbook_core.tenants.actors import system_actor
from rollbook_core.tenants.models import Identity, Role, Tenant
from rollbook_core.tenants.transactions import tenant_transaction


@dataclass(frozen=True)
class NewTenant:
    tenant: str
    api_key: str
    login_url: str


def create_tenant(*, name: str, email: str | None = None) -> NewTenant:
    """Make a tenant with an owner and an agent `admin`. No actor exists before it, so its system actor does this.

    Without an `email`, the owner gets an address of its own that can receive no mail.
    """
    name = clean_name(name)
    with transaction.atomic():
        tenant, is_new = Tenant.objects.get_or_create(name=name)
        if not is_new:
            raise Conflict(f"A tenant named {name} exists already. Choose another name.", code="name_taken")
        with tenant_transaction(tenant.id):
            Identity.objects.create(kind=Identity.Kind.SYSTEM, name=Identity.SYSTEM_NAME)
            actor = system_actor(tenant)
            record(actor, Change("tenant.created", ""))
            owner = add_member(actor=actor, email=email or f"owner@{secrets.token_hex(3)}.invalid", role=Role.OWNER)
            admin = create_agent(actor=actor, name="admin", settings=AgentSettings(admin=True))
            add_first_types(actor=actor)
            return NewTenant(name, admin.secret, create_login_link(actor=actor, member=owner))
