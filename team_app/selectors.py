"""What admins read about their tenant: its people, its agents, and how much it holds."""

from dataclasses import dataclass

from allauth.account.models import EmailAddress
from allauth.mfa.utils import is_mfa_enabled
from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.db.models import Count, Max, QuerySet

from entities_app.models import Entity
from entities_app.selectors.owners import possible_owners
from entities_app.selectors.records import current_records, readable_types, record_counts
from knowledge_app.models import Collection
from knowledge_app.selectors import list_collections
from memory_app.models import Memory
from memory_app.selectors.memories import memories_in
from rollbook_core.audit.models import Event
from rollbook_core.audit.selectors import events
from rollbook_core.base.errors import NotFound
from rollbook_core.kinds import dependants_first
from rollbook_core.tenants.actors import Actor, agent_actor
from rollbook_core.tenants.grants import Grants, ScopeGrant
from rollbook_core.tenants.models import Agent, ApiKey, Identity, Member, Role, User
from rollbook_core.tenants.quotas import METERS, WAYS_TO_MAKE_ROOM, Resource, limit_of
from rollbook_core.tenants.scopes import within
from team_app.models import Invitation

# Accounts by address. Many may claim one; at most one has proved it.


PLACEHOLDER_DOMAIN = ".invalid"
"""Ends the address of an owner whom the operator made without one. No mail can reach it."""


def claimants(email: str) -> QuerySet[User]:
    return User.objects.filter(email=email).order_by("id")


def holder_of(email: str) -> User | None:
    """The account that has proved the address, by mail or by the operator's word."""
    return (
        claimants(email).filter(id__in=EmailAddress.objects.filter(email=email, verified=True).values("user")).first()
    )


def namesakes(user: User) -> list[User]:
    """For an account that was just made for a proved address, those that claim it. One may be the same person's."""
    if user.has_usable_password() or is_mfa_enabled(user) or holder_of(user.email) != user:
        return []
    return list(claimants(user.email).exclude(id=user.id).filter(is_active=True))


def no_way_back(user: User) -> bool:
    """Whether the account has neither a password nor single sign-on."""
    signs_on = settings.SINGLE_SIGN_ON and SocialAccount.objects.filter(user=user)
    return not (user.has_usable_password() or signs_on)


def may_create_tenants(user: User) -> bool:
    owned = user.memberships.filter(role=Role.OWNER)
    return bool(settings.SIGNUP_OPEN or (settings.OWNERS_CREATE_TENANTS and owned.exists()))


@dataclass(frozen=True)
class Reach:
    """A scope or an entity type that an agent may read, and how many items it would find there."""

    name: str
    count: int
    writable: bool


@dataclass(frozen=True)
class Sight:
    home_scope: str | None
    memories: int
    scopes: list[Reach]
    types: list[Reach]
    collections: list[Collection]


def list_agents(actor: Actor) -> QuerySet[Agent]:
    actor.require_admin()
    return Agent.objects.select_related("identity").prefetch_related("keys")


def with_last_use(agents: QuerySet[Agent]) -> QuerySet[Agent]:
    return agents.annotate(last_used_at=Max("keys__last_used_at"))


def access_agent(actor: Actor, name: str, *, lock: bool = False) -> Agent:
    named = list_agents(actor).filter(identity__name=name)
    agent = (named.select_for_update(of=["self"], no_key=True) if lock else named).first()
    if agent is None:
        raise NotFound("There is no agent with this name.")
    return agent


def agent_with_id(actor: Actor, agent_id: str) -> Agent:
    agent = list_agents(actor).filter(public_id=agent_id).first()
    if agent is None:
        raise NotFound("There is no agent with this id.")
    return agent


def idle_reads(agent: Agent) -> list[str]:
    """The scopes and types that it may write, although a grant on them says `read`."""
    idle = Grants.from_json(agent.scopes, agent.entity_types, ()).without_effect()
    return [grant.path if isinstance(grant, ScopeGrant) else grant.type for grant in idle]


def sight_of(actor: Actor, agent: Agent) -> Sight:
    """What an agent, saved or not, would see. It is counted by the same queries that would answer the agent."""
    actor.require_admin()
    seer = agent_actor(actor.tenant, agent, actor.request_id)
    grants = seer.grants
    paths = list(dict.fromkeys(grants.readable))
    active = memories_in(seer, paths).filter(status=Memory.Status.ACTIVE)
    by_path = {f"n{place}": Count("id", filter=within("scope", [path])) for place, path in enumerate(paths)}
    counts = active.aggregate(total=Count("id"), **by_path)
    records = record_counts(seer)
    return Sight(
        home_scope=seer.home_scope,
        memories=counts["total"],
        scopes=[Reach(path, counts[f"n{place}"], grants.can_write(path)) for place, path in enumerate(paths)],
        types=[Reach(t.name, records.get(t.id, 0), grants.can_write_type(t.name)) for t in readable_types(seer)],
        collections=list(list_collections(seer).order_by("name")),
    )


def list_members(actor: Actor) -> QuerySet[Member]:
    """Row-level security does not cover memberships, so every query of them starts here."""
    return Member.objects.filter(tenant=actor.tenant).select_related("user", "identity")


def access_member(actor: Actor, member_id: str) -> Member:
    member = list_members(actor).filter(public_id=member_id).first()
    if member is None:
        raise NotFound("There is no member with this id. They may have left.")
    return member


def keys_made_by(actor: Actor, maker: Identity) -> list[ApiKey]:
    """Those that still work. Their maker saw each once, and may have kept it."""
    made = events(actor, action="key.created", outcome="ok").filter(actor=maker).values("target")
    keys = ApiKey.objects.filter(tenant=actor.tenant, public_id__in=made).select_related("agent__identity")
    return [key for key in keys.order_by("id") if key.works]


def only_claims_its_name(member: Member) -> bool:
    """Whether someone who cannot invite took this address by themselves, and has not proved it."""
    if Role(member.role).includes(Role.ADMIN) or holder_of(member.identity.name) == member.user:
        return False
    return Event.objects.filter(action="member.email_changed", target=member.public_id).exists()


def managed_roles(role: Role) -> list[Role]:
    """The roles that a member may give and take away."""
    return [each for each in Role if role.includes(each)] if role.includes(Role.ADMIN) else []


def list_invitations(actor: Actor) -> QuerySet[Invitation]:
    actor.require_admin()
    return Invitation.objects.select_related("invited_by").order_by("email")


def records_of(actor: Actor, owner: Identity) -> QuerySet[Entity]:
    return current_records(actor).filter(owner=owner)


def stranded_records(actor: Actor) -> int:
    """How many records have an owner who can no longer write: removed, disabled, or only a viewer."""
    retired = Identity.objects.exclude(id__in=possible_owners()).exclude(kind=Identity.Kind.SYSTEM)
    return current_records(actor).filter(owner__in=retired).count()


# How much a tenant holds: against its quotas, and in all.


NEARLY_FULL = 0.9


@dataclass(frozen=True)
class Allowance:
    resource: Resource
    used: int
    limit: int | None

    @property
    def full(self) -> bool:
        return self.limit is not None and self.used >= self.limit

    @property
    def nearly_full(self) -> bool:
        return self.limit is not None and self.used >= NEARLY_FULL * self.limit

    @property
    def way_to_make_room(self) -> str:
        return WAYS_TO_MAKE_ROOM[self.resource]

    @property
    def amount_used(self) -> str:
        return self.resource.amount(self.used)

    @property
    def amount_allowed(self) -> str:
        return "" if self.limit is None else self.resource.amount(self.limit)

    def __str__(self) -> str:
        limit = ", no limit" if self.limit is None else f" of {self.resource.amount(self.limit)}"
        return self.resource.amount(self.used) + limit


def allowances(actor: Actor) -> list[Allowance]:
    return [Allowance(resource, METERS[resource](), limit_of(actor.tenant, resource)) for resource in Resource]


def contents(actor: Actor) -> dict[str, int]:
    """What deleting the tenant would destroy, whatever its status."""
    actor.require_admin()
    totals = [(kind.total, kind.model.objects) for kind in dependants_first() if kind.total]
    return {total.deleted: rows.filter(total.distinct).count() for total, rows in totals} | {
        "Agents": list_agents(actor).count(),
        "Members": list_members(actor).count(),
        "Audit events": events(actor).count(),
    }
