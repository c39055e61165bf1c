"""Recall. It is a service, not a selector, because it may call an embedder and it writes a receipt."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from django.db.models import Q
from django.utils import timezone

from entities_app.models import Entity
from entities_app.selectors.naming import NAMES_A_RECORD
from memory_app.models import Memory
from memory_app.privacy import clearance_of
from memory_app.selectors.about import about_named, about_references, apart_from_others
from memory_app.selectors.memories import Criteria, active_among, expired_ids, memories_in
from memory_app.services.deep_recall import explore, fuse
from rollbook_core.audit.trail import Served, write_receipt
from rollbook_core.base.sql import by_index
from rollbook_core.search.filtering import SearchFilter
from rollbook_core.search.queries import Query, prepare_query
from rollbook_core.search.ranking import Ranked, Weights
from rollbook_core.search.searching import Notice, Results, search
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.scopes import clean_scope, within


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
    passage: str | None = None
    """Of a long memory, the part that matched."""


@dataclass(frozen=True)
class Recalled:
    hits: list[Hit]
    notices: list[Notice]
    receipt: str
    queries: list[str]
    """What was searched for, beginning with the query itself."""


def recall(*, actor: Actor, request: Recall) -> Recalled:
    if request.deep:
        return _recall_deeply(actor, request)
    query = prepare_query(actor, request.query, granted_partitions(actor, request), names_known=NAMES_A_RECORD)
    with actor.statements():
        hits, notices = find_memories(query, request)
        return Recalled(hits, notices, _receipt(actor, request, hits), [request.query])


def _recall_deeply(actor: Actor, request: Recall) -> Recalled:
    notices: list[Notice] = []
    found: dict[int, str | None] = {}

    def rank(text: str) -> list[Ranked]:
        query = prepare_query(actor, text, granted_partitions(actor, request))
        with actor.transaction(by_index=True):
            hits, more = find_memories(query, request)
        notices.extend(more)
        found.update({hit.memory.id: found.get(hit.memory.id) or hit.passage for hit in hits})
        return [hit.ranked for hit in hits]

    explored = explore(actor, request.query, rank)
    fused = fuse(list(explored.rankings.values()), rescale=request.weights is None)
    with actor.transaction(by_index=True):
        # The model takes its time. What has been forgotten or moved away meanwhile is not served.
        memories = active_among(actor, _scopes(actor, request), list(found))
        hits = [Hit(memories[each.item], each, found[each.item]) for each in fused if each.item in memories]
        hits = hits[: request.limit]
        receipt = _receipt(actor, request, hits)
    return Recalled(hits, list(dict.fromkeys([*notices, *explored.notices])), receipt, list(explored.rankings))


def _receipt(actor: Actor, request: Recall, hits: Sequence[Hit]) -> str:
    served = [Served(Memory.KIND, hit.memory.public_id, hit.memory.version) for hit in hits]
    return write_receipt(actor, action="memory.recalled", query=request.query, items=served)


def granted_partitions(actor: Actor, request: Recall) -> Q:
    return Q(kind=Memory.KIND) & within("name", _scopes(actor, request)) & clearance_of(actor).partitions()


def find_memories(query: Query, request: Recall) -> tuple[list[Hit], list[Notice]]:
    """Search inside the caller's transaction or statements. The caller writes the receipt."""
    with by_index():
        narrowing = narrowing_for(query, request)
        results, memories = _search(query, request, narrowing)
        # Few searches meet a memory that has expired and is not swept yet, so only those ask which have.
        if len(memories) < len(results.hits) and (expired := expired_ids(timezone.now())):
            results, memories = _search(query, request, replace(narrowing, without=expired))
    found = [(memories[hit.item], hit) for hit in results.hits if hit.item in memories]
    return [
        Hit(memory, hit, query.passage(memory.content, hit.part_meanings)) for memory, hit in found
    ], results.notices


def _search(query: Query, request: Recall, narrowing: SearchFilter) -> tuple[Results, dict[int, Memory]]:
    results = search(
        query,
        Memory.KIND,
        limit=request.limit,
        narrowing=narrowing,
        min_relevance=request.min_relevance,
        weights=request.weights,
    )
    return results, active_among(query.actor, _scopes(query.actor, request), results.items) if results.hits else {}


def narrowing_for(query: Query, request: Recall) -> SearchFilter:
    actor = query.actor
    condition = request.criteria.condition() & apart_from_others(request.focus)
    if request.entities:
        condition &= about_references(actor, request.entities)
    named = partial(about_named, actor, list(query.names) if query.names_known else [], request.focus)
    if condition or actor.narrowed:
        only = memories_in(actor, _scopes(actor, request)).filter(condition, status=Memory.Status.ACTIVE)
        return SearchFilter(only=only, labels=request.criteria.labels(), named=named)
    # The partitions hold exactly the active memories that the actor may read, until some of them expire.
    return SearchFilter(named=named)


def _scopes(actor: Actor, request: Recall) -> list[str]:
    named = None if request.scopes is None else [clean_scope(scope, field="scopes") for scope in request.scopes]
    return actor.grants.readable_within(named)
