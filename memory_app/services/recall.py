"""Recall. It is a service, not a selector, because it may call an embedder and it writes a receipt."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from django.db.models import Q

from entities_app.models import Entity
from memory_app.models import Memory
from memory_app.selectors.about import about_named, about_references, apart_from_others
from memory_app.selectors.memories import Criteria, memories_in, with_links
from rollbook_core.audit.receipts import Served, write_receipt
from rollbook_core.search.candidates import Narrowing
from rollbook_core.search.queries import Query, prepare_query
from rollbook_core.search.ranking import Ranked, Weights
from rollbook_core.search.searching import Notice, search
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.scopes import clean_scope, within

NO_CHAT_MODEL = Notice("shallow_recall", "Deep recall needs a chat model, so this recall was shallow.")


@dataclass(frozen=True)
class Recall:
    query: str
    scopes: Sequence[str] | None = None
    """Several make a slice. None stands for all that the actor may read."""
    criteria: Criteria = Criteria()  # noqa: RUF009
    entities: Sequence[str] = ()
    """Only memories about any one of these."""
    focus: Sequence[Entity] = ()
    """Lifts memories about these, and leaves out those about other records of their types."""
    limit: int = 10
    min_relevance: float = 0
    weights: Weights | None = None
    deep: bool = False


@dataclass(frozen=True)
class Hit:
    memory: Memory
    ranked: Ranked


@dataclass(frozen=True)
class Recalled:
    hits: list[Hit]
    notices: list[Notice]
    receipt: str


def recall(*, actor: Actor, request: Recall) -> Recalled:
    query = prepare_query(actor, request.query, granted_partitions(actor, request))
    with actor.transaction():
        hits, notices = find_memories(query, request)
        served = [Served(Memory.KIND, hit.memory.public_id, hit.memory.version) for hit in hits]
        receipt = write_receipt(actor, action="memory.recalled", query=request.query, items=served)
    return Recalled(hits, [*notices, NO_CHAT_MODEL] if request.deep else notices, receipt)


def granted_partitions(actor: Actor, request: Recall) -> Q:
    granted = Q(kind=Memory.KIND) & within("name", _scopes(actor, request))
    return granted if actor.reads_private else granted & Q(private_to__in=[0, actor.identity.id])


def find_memories(query: Query, request: Recall) -> tuple[list[Hit], list[Notice]]:
    """Search inside the caller's transaction. The caller writes the receipt."""
    active = memories_in(query.actor, _scopes(query.actor, request)).filter(status=Memory.Status.ACTIVE)
    condition = request.criteria.condition() & apart_from_others(request.focus)
    if request.entities:
        condition &= about_references(query.actor, request.entities)
    named = partial(about_named, query.actor, query.names, request.focus)
    if condition:
        narrowing = Narrowing(only=active.filter(condition), named=named)
    else:
        # The partitions hold exactly the active memories that the actor may read, until some of them expire.
        narrowing = Narrowing(without=Memory.objects.filter(expires_at__lte=query.now), named=named)
    results = search(
        query,
        Memory.KIND,
        limit=request.limit,
        narrowing=narrowing,
        min_relevance=request.min_relevance,
        weights=request.weights,
    )
    memories = {memory.id: memory for memory in with_links(active.filter(id__in=results.items))}
    hits = [Hit(memories[hit.candidate.item], hit) for hit in results.hits if hit.candidate.item in memories]
    return hits, results.notices


def _scopes(actor: Actor, request: Recall) -> list[str]:
    named = None if request.scopes is None else [clean_scope(scope, field="scopes") for scope in request.scopes]
    return actor.grants.readable_within(named)
