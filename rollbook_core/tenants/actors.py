"""The member, agent or system job behind a request, with its effective grants."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

from rollbook_core.base.errors import Forbidden
from rollbook_core.base.ids import new_id
from rollbook_core.tenants.grants import READ, WRITE, Grants
from rollbook_core.tenants.models import Agent, Identity, Member, Role, Tenant
from rollbook_core.tenants.scopes import SHARED
from rollbook_core.tenants.transactions import tenant_statements, tenant_transaction


@dataclass(frozen=True)
class Actor:
    tenant: Tenant
    identity: Identity
    request_id: str
    grants: Grants
    admin: bool
    home_scope: str | None
    role: Role | None = None
    """A member's role. Agents and the system have none."""
    played_by: Identity | None = None
    """The admin who reads in this agent's place, in the playground. Receipts name them: the agent did not ask."""
    narrowed_key: str = ""
    """The id of the narrowed key that the request came with."""

    @property
    def name(self) -> str:
        return self.identity.name

    @property
    def reads_private(self) -> bool:
        """Whether others' private memories are open to it. An admin agent is a program, so to it they are not."""
        return self.admin and self.identity.kind != Identity.Kind.AGENT

    @property
    def narrowed(self) -> bool:
        return self.grants.records is not None

    def cut_to(self, grants: Grants, *, key: str = "") -> "Actor":
        """The same actor with only what it holds of these grants, and no admin."""
        left = grants.within(self.grants)
        return replace(self, grants=left, admin=False, home_scope=next(iter(left.writable), None), narrowed_key=key)

    def reaching_only(self, records: Iterable[str]) -> "Actor":
        """For a job that carries on what a narrowed key began, and may outlive that key."""
        return self.cut_to(replace(self.grants, records=tuple(records)))

    def transaction(self, *, by_index: bool = False) -> AbstractContextManager[None]:
        return tenant_transaction(self.tenant.id, by_index=by_index)

    def statements(self) -> AbstractContextManager[None]:
        return tenant_statements(self.tenant.id)

    def require_admin(self) -> None:
        if not self.admin:
            raise Forbidden("Only an admin may do this. Use an admin's key, or ask one.")

    def scope_or_home(self, scope: str | None) -> str:
        found = scope or self.home_scope
        if found is None:
            raise Forbidden("You have no write grant, and so no home scope. Name a scope, or ask an admin for a grant.")
        return found


def own_scope(agent_name: str) -> str:
    return f"/agent/{agent_name}"


def agent_actor(tenant: Tenant, agent: Agent, request_id: str) -> Actor:
    if agent.admin:
        return Actor(tenant, agent.identity, request_id, Grants.everything(WRITE), True, own_scope(agent.name))
    grants = Grants.from_json(agent.scopes, agent.entity_types, agent.collections)
    return Actor(tenant, agent.identity, request_id, grants, False, next(iter(grants.writable), None))


def identity_name(given: str) -> str:
    """Members' addresses are stored in lower case. No agent's name holds an @."""
    return given.strip().lower() if "@" in given else given


def member_actor(tenant: Tenant, member: Member, request_id: str) -> Actor:
    role = Role(member.role)
    writes = role.includes(Role.EDITOR)
    grants = Grants.everything(WRITE if writes else READ)
    return Actor(
        tenant, member.identity, request_id, grants, role.includes(Role.ADMIN), SHARED if writes else None, role
    )


def system_actor(tenant: Tenant, request_id: str | None = None) -> Actor:
    with tenant_transaction(tenant.id):
        identity = Identity.objects.get(name=Identity.SYSTEM_NAME)
    return Actor(tenant, identity, request_id or new_id("req"), Grants.everything(WRITE), True, SHARED)


def current_actor(tenant: Tenant, identity_id: int, request_id: str) -> Actor:
    """Someone who acted earlier, with the grants that they hold now."""
    with tenant_transaction(tenant.id):
        identity = Identity.objects.select_related("agent", "member").get(id=identity_id)
    if identity.kind == Identity.Kind.SYSTEM:
        return system_actor(tenant, request_id)
    if hasattr(identity, "member"):
        return member_actor(tenant, identity.member, request_id)
    if hasattr(identity, "agent") and identity.agent.disabled_at is None:
        return agent_actor(tenant, identity.agent, request_id)
    raise Forbidden(f"{identity.name} no longer has access to this tenant.")
