"""How far analysis has come."""

from dataclasses import dataclass

from django.db.models import QuerySet

from memory_app.models import Memory
from memory_app.selectors.memories import memories_in
from rollbook_core.providers.chat import has_chat_model
from rollbook_core.providers.usage import reached_cap
from rollbook_core.tenants.actors import Actor


@dataclass(frozen=True)
class Backlog:
    pending: int
    failed: int
    has_model: bool
    paused: bool
    """The monthly cap is reached."""


def in_state(actor: Actor, state: Memory.Analysis) -> QuerySet[Memory]:
    return memories_in(actor, actor.grants.readable).filter(analysis=state, status=Memory.Status.ACTIVE)


def backlog(actor: Actor) -> Backlog:
    pending, failed = (in_state(actor, state).count() for state in (Memory.Analysis.PENDING, Memory.Analysis.FAILED))
    has_model = has_chat_model(actor)
    return Backlog(pending, failed, has_model, has_model and reached_cap(actor) is not None)
