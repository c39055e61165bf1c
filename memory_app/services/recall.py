"""Recall. It is a service, not a selector, because it may call an embedder and it writes a receipt."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from django.db.models import Q
from django.utils import timezone

from entities_app.models import Entity
from entities_app.selectors.naming import NAMES_A_RECORD
from memory_app.changes.following import Followed, Rows, linked, trail_of
from memory_app.changes.intent import asks_about_the_past, asks_what_happened
from memory_app.changes.model import model_for
from memory_app.changes.subjects import Subjects
from memory_app.models import Memory
from memory_app.privacy import clearance_of
from memory_app.selectors.about import about_named, about_references, apart_from_others
from memory_app.selectors.memories import Criteria, active_among, expired_ids, memories_in
from memory_app.selectors.past import held_at, last_said, past_partition, past_partitions
from memory_app.services.deep_recall import explore, fuse
from rollbook_core.audit.trail import Served, write_receipt
from rollbook_core.base.sql import by_index, overlapping
from rollbook_core.search.filtering import SearchFilter
from rollbook_core.search.queries import Query, prepare_query
from rollbook_core.search.ranking import Ranked, Ranking, Weights
from rollbook_core.search.searching import Notice, search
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
    as_of: datetime | None = None
    """Answers with what held then, superseded since or not."""
    thread: int = 0
    """The `thread_key` of turns that may outdate a result, even if `criteria` leave them out."""
    follow_all: bool = False
    """Looks for changes to every result, and not only to those that answer the query."""


@dataclass(frozen=True)
class Hit:
    memory: Memory
    ranked: Ranked
    passage: str | None = None
    """Of a long memory, the part that matched."""
    outdated_by: Memory | None = None
    """A guess."""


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
    # A provider's usage is counted while the records are ranked.
    with overlapping(), actor.statements():
        query = prepare_query(actor, request.query, granted_partitions(actor, request), names_known=NAMES_A_RECORD)
        hits, notices = find_memories(query, request)
        return Recalled(hits, notices, _receipt(actor, request, hits), [request.query])


def _recall_deeply(actor: Actor, request: Recall) -> Recalled:
    notices: list[Notice] = []
    found: dict[int, Hit] = {}

    def rank(text: str) -> list[Ranked]:
        query = prepare_query(actor, text, granted_partitions(actor, request))
        with actor.transaction(by_index=True):
            hits, more = find_memories(query, request)
        notices.extend(more)
        for hit in hits:
            seen = found.get(hit.memory.id, hit)
            found[hit.memory.id] = replace(
                hit, passage=seen.passage or hit.passage, outdated_by=seen.outdated_by or hit.outdated_by
            )
        return [hit.ranked for hit in hits]

    explored = explore(actor, request.query, rank)
    fused = fuse(list(explored.rankings.values()), rescale=request.weights is None)
    with actor.transaction(by_index=True):
        # The model takes its time. What has been forgotten or moved away meanwhile is not served.
        memories = _fetch(actor, request, list(found))
        hits = [replace(found[e.item], memory=memories[e.item], ranked=e) for e in fused if e.item in memories]
        hits = _successors_first(hits, request)[: request.limit]
        receipt = _receipt(actor, request, hits)
    return Recalled(hits, list(dict.fromkeys([*notices, *explored.notices])), receipt, list(explored.rankings))


def _successors_first(hits: Sequence[Hit], request: Recall) -> list[Hit]:
    """Fusing several searches may have parted a memory from its successor. Scores stay in their places."""
    by_id = {hit.memory.id: hit for hit in hits}
    links = {id: hit.outdated_by.id for id, hit in by_id.items() if hit.outdated_by and hit.outdated_by.id in by_id}
    order = linked(list(by_id), links, set(links) if asks_about_the_past(request.query) else set())
    return [
        replace(
            by_id[id],
            ranked=replace(by_id[id].ranked, score=place.ranked.score),
            outdated_by=by_id[id].outdated_by if id in links else None,
        )
        for id, place in zip(order, hits, strict=True)
    ]


def _receipt(actor: Actor, request: Recall, hits: Sequence[Hit]) -> str:
    served = [Served(Memory.KIND, hit.memory.public_id, hit.memory.version) for hit in hits]
    return write_receipt(actor, action="memory.recalled", query=request.query, items=served)


def granted_partitions(actor: Actor, request: Recall) -> Q:
    scopes, grants = _scopes(actor, request), actor.grants
    names = within("name", scopes) & grants.apart_from_exceptions("name")
    if request.as_of:
        names |= past_partitions(scopes) & grants.apart_from_exceptions("name", prefix=past_partition(""))
    return Q(kind=Memory.KIND) & names & clearance_of(actor).partitions()


def find_memories(query: Query, request: Recall) -> tuple[list[Hit], list[Notice]]:
    """Search inside the caller's transaction or statements. The caller writes the receipt."""
    with by_index():
        narrowing = narrowing_for(query, request)
        found, memories, notices = _search(query, request, narrowing)
        # Few searches meet a memory that has expired and is not swept yet, so only those ask which have.
        if any(each.ranked.item not in memories for each in found) and (expired := expired_ids(timezone.now())):
            found, memories, notices = _search(query, request, replace(narrowing, without=expired))
    hits = []
    for each in found:
        if memory := memories.get(each.ranked.item):
            passage = query.passage(memory.content, each.ranked.part_meanings)
            hits.append(Hit(memory, each.ranked, passage, memories.get(each.outdated_by or 0)))
    return hits, notices


def _search(
    query: Query, request: Recall, narrowing: SearchFilter
) -> tuple[list[Followed], dict[int, Memory], list[Notice]]:
    """The results with the memories that have outdated them. One statement fetches both."""
    results = search(
        query,
        Memory.KIND,
        limit=request.limit,
        narrowing=narrowing,
        min_relevance=request.min_relevance,
        weights=request.weights,
    )
    trail = None
    ranking = results.rankings[0] if results.hits and len(results.rankings) == 1 else None
    meaning = ranking and ranking.question.meaning
    if ranking and meaning and (request.follow_all or not asks_what_happened(ranking, results.hits[0])):
        redated = _said_again_since(request, narrowing, ranking)
        trail = trail_of(ranking, model_for(meaning.calibration), redated, request.thread)
    if trail is None:
        return list(map(Followed, results.hits)), _fetch(query.actor, request, results.items), results.notices
    if request.follow_all:
        trail.follow_all()
    memories = _fetch(query.actor, request, list({*results.items, *trail.items}))

    rows, keep_order = Rows(memories, Subjects(query.text)), request.weights is not None
    found = trail.arrange(results.hits, rows, least_relevance=request.min_relevance, keep_order=keep_order)
    return found[: request.limit], memories, results.notices


def _said_again_since(request: Recall, narrowing: SearchFilter, ranking: Ranking) -> dict[int, float]:
    """The index has only the last time that a memory was said, which may be after `as_of`."""
    if request.as_of is None or narrowing.only is None:
        return {}
    if not (ranking.records.facts["observed"][ranking.evidence.allowed] > request.as_of.timestamp()).any():
        return {}
    repeated = narrowing.only.filter(observed_at__gt=request.as_of).only("observed_at", "observed_before")
    return {memory.id: last_said(memory, request.as_of).timestamp() for memory in repeated}


def _fetch(actor: Actor, request: Recall, ids: Sequence[int]) -> dict[int, Memory]:
    if ids and request.as_of:
        held = memories_in(actor, _scopes(actor, request)).filter(held_at(request.as_of))
        return held.select_related("author", "superseded_by").in_bulk(ids)
    return active_among(actor, _scopes(actor, request), ids) if ids else {}


def narrowing_for(query: Query, request: Recall) -> SearchFilter:
    actor = query.actor
    condition = request.criteria.condition() & apart_from_others(request.focus)
    if request.entities:
        condition &= about_references(actor, request.entities)
    named = partial(about_named, actor, list(query.names) if query.names_known else [], request.focus)
    if condition or actor.narrowed or request.as_of:
        held = held_at(request.as_of) if request.as_of else Q(status=Memory.Status.ACTIVE)
        only = memories_in(actor, _scopes(actor, request)).filter(condition, held)
        return SearchFilter(only=only, labels=request.criteria.labels(), named=named)
    # The partitions hold exactly the active memories that the actor may read, until some of them expire.
    return SearchFilter(named=named)


def _scopes(actor: Actor, request: Recall) -> list[str]:
    named = None if request.scopes is None else [clean_scope(scope, field="scopes") for scope in request.scopes]
    return actor.grants.readable_within(named)
