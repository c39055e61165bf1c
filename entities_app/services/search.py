"""Searching records. It is a service, not a selector, because it may call an embedder and it writes a receipt."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Q

from entities_app.models import Entity
from entities_app.selectors.listing import Selection, selected_records
from entities_app.selectors.naming import exact_matches, named_records, names_beginning
from entities_app.selectors.records import loaded, types_named
from entities_app.values.comparing import folded
from rollbook_core.audit.trail import Served, write_receipt
from rollbook_core.search.filtering import SearchFilter
from rollbook_core.search.queries import Query, prepare_query
from rollbook_core.search.searching import Notice, search
from rollbook_core.tenants.actors import Actor


@dataclass(frozen=True)
class Search:
    query: str | None = None
    """Without one, the selection's most recently changed records are served."""
    selection: Selection = Selection()  # noqa: RUF009
    limit: int = 10
    min_relevance: float = 0


@dataclass(frozen=True)
class Hit:
    entity: Entity
    matched: str
    """`name`, `alias`, `key` or `value` for an exact match; else `prefix`, `text` or `filter`."""
    score: float = 1
    relevance: float = 1


@dataclass(frozen=True)
class Found:
    hits: list[Hit]
    notices: list[Notice]
    receipt: str


def search_entities(*, actor: Actor, request: Search) -> Found:
    query = None
    if request.query is not None:
        query = prepare_query(actor, request.query, granted_partitions(actor, request.selection.type))
    with actor.transaction():
        hits, notices = find_entities(query, request) if query else (_latest(actor, request), [])
        served = [Served(Entity.KIND, hit.entity.public_id, hit.entity.version) for hit in hits]
        receipt = write_receipt(actor, action="entity.searched", query=request.query or "", items=served)
    return Found(hits, notices, receipt)


def granted_partitions(actor: Actor, type_name: str | None = None) -> Q:
    """For `prepare_query`. Each type is one partition of the index."""
    granted = Q(kind=Entity.KIND) if type_name is None else Q(kind=Entity.KIND, name=type_name)
    return granted & actor.grants.of_readable_types("name")


def find_entities(query: Query, request: Search) -> tuple[list[Hit], list[Notice]]:
    """Search inside the caller's transaction, exact matches first. The caller writes the receipt."""
    actor, limit = query.actor, request.limit
    types = types_named(actor, request.selection.type)
    records = selected_records(actor, request.selection)

    def named(items: Sequence[int]) -> set[int]:
        return set(named_records(actor, query.names).filter(id__in=items).values_list("id", flat=True))

    narrowing = SearchFilter(only=records, named=named)
    results = search(query, Entity.KIND, limit=limit, narrowing=narrowing, min_relevance=request.min_relevance)
    found = loaded(records).in_bulk(results.items)
    best = max([1.0, *(hit.score for hit in results.hits)])
    ranked = {
        item: Hit(found[item], "text", hit.score / best, hit.relevance)
        for item, hit in zip(results.items, results.hits, strict=True)
        if item in found
    }
    hits: dict[int, Hit] = {}
    for matched, entity in exact_matches(actor, types, records, query.text, limit):
        hits.setdefault(entity.id, Hit(entity, matched))
    for entity in names_beginning(records.filter(type__in=types), query.text)[:limit]:
        typed = len(folded(query.text)) / max(len(entity.sort_name), 1)
        relevance = max(typed, ranked[entity.id].relevance if entity.id in ranked else 0)
        if typed and relevance >= request.min_relevance:
            hits.setdefault(entity.id, Hit(entity, "prefix", relevance=relevance))
    return [*hits.values(), *(hit for item, hit in ranked.items() if item not in hits)][:limit], results.notices


def _latest(actor: Actor, request: Search) -> list[Hit]:
    records = loaded(selected_records(actor, request.selection)).order_by("-updated_at", "-id")
    return [Hit(entity, "filter") for entity in records[: request.limit]]
