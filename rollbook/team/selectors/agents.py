"""Agents, and what their grants let them see."""

from dataclasses import dataclass

from django.db.models import Count, Max, QuerySet

from entities_app.selectors.types import readable_types, record_counts
from knowledge_app.models import Collection
from knowledge_app.selectors import list_collections
from memory_app.models import Memory
from memory_app.selectors.memories import memories_in
from rollbook_core.base.errors import NotFound
from rollbook_core.tenants.actors import Actor, agent_actor
from rollbook_core.tenants.models import Agent
from rollbook_core.tenants.scopes import within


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
