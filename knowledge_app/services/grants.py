"""Agents' grants name collections, so they follow a rename and end with a deletion.

Agents belong to the project above this app, which registers how their grants are written.
"""

from collections.abc import Callable, Collection, Sequence

from knowledge_app.services.locking import lock_collection
from rollbook_core.base.errors import Conflict, Invalid
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Agent

GrantWriter = Callable[[Actor, Agent, Sequence[str]], None]
_write: GrantWriter


def grant_writer(writer: GrantWriter) -> GrantWriter:
    """Register what sets an agent's `collections`, with its version and audit event."""
    global _write
    _write = writer
    return writer


def set_readers(*, actor: Actor, name: str, agents: Collection[str]) -> None:
    """Grant a collection to exactly these agents, by name."""
    with actor.transaction():
        lock_collection(actor, name)
        everyone = _locked_agents()
        if unknown := set(agents) - {agent.name for agent in everyone}:
            raise Invalid.field("agents", f"There is no agent named {min(unknown)}.")
        for agent in everyone:
            if (name in agent.collections) != (agent.name in agents):
                others = [each for each in agent.collections if each != name]
                _write(actor, agent, [*others, name] if agent.name in agents else others)


def rename_grants(actor: Actor, old: str, new: str) -> None:
    """A rename changes nobody's access, so it is refused if a grant that waits for the new name would open it."""
    agents = _locked_agents()
    if gaining := [agent.name for agent in agents if new in agent.collections and old not in agent.collections]:
        raise Conflict(
            f"These agents hold a grant on the name {new}, and would gain this collection: {', '.join(gaining)}. "
            "Remove that grant, or choose another name.",
            code="name_granted",
        )
    for agent in agents:
        if old in agent.collections:
            _write(actor, agent, list(dict.fromkeys(new if each == old else each for each in agent.collections)))


def _locked_agents() -> list[Agent]:
    return list(Agent.objects.select_related("identity").select_for_update(of=["self"], no_key=True).order_by("id"))
