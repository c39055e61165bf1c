"""Gathering the records to rank, in a search too large for the cache.

They are the best by keywords and by meaning, with their neighbours in a thread.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from django.conf import settings
from django.db import connection
from numpy.typing import NDArray

from rollbook_core.base.sql import numbers, select
from rollbook_core.search.arrays import PACKED_ENTRIES, Mask, RecordArrays
from rollbook_core.search.features import Corpus, saturation, term_weights
from rollbook_core.search.filtering import AllowedItems, SearchFilter, allowed_in
from rollbook_core.search.graphs import BUILD, Graph
from rollbook_core.search.partitions import Group
from rollbook_core.search.postings import read_holders, unpack_holders
from rollbook_core.search.queries import Query, Searched
from rollbook_core.search.terms import QueryTerm
from rollbook_core.search.vectors import Embedding
from rollbook_core.tenants.jobs.queueing import enqueue

# The keyword leg of a search: which records to consider, by BM25.


# A term is followed to its share of this many records, within these bounds. One that has more is common, and says
# little. It still counts in full for every record that another term, or the meaning, puts forward.
POSTINGS_A_SEARCH = 24_000
POSTINGS_A_TERM = (600, 3_000)


@dataclass(frozen=True)
class KeywordMatches:
    corpus: Corpus
    items: NDArray[np.int64]
    """Best first."""
    whole: bool
    """False if some term was too common to follow to every record."""


def match_keywords(group: Group, terms: Sequence[QueryTerm]) -> KeywordMatches:
    least, most = POSTINGS_A_TERM
    each = min(max(POSTINGS_A_SEARCH // max(len(terms), 1), least), most)
    holders = read_holders(group, [term.hash for term in terms], each)
    corpus = Corpus(group.size, group.average_length, {term: held.frequency for term, held in holders.items()})
    if not holders:
        return KeywordMatches(corpus, np.empty(0, np.int64), True)
    weights = dict(zip((term.hash for term in terms), term_weights(terms, corpus), strict=True))
    item, count, length = unpack_holders(np.concatenate([held.packed for held in holders.values()]))
    scores = np.repeat([weights[term] for term in holders], [len(held.packed) for held in holders.values()])
    scores *= saturation(count, length / corpus.average_length)
    items, places = np.unique(item, return_inverse=True)
    # Of equal scores, the later record comes first.
    order = np.argsort(np.bincount(places, scores), kind="stable")[::-1]
    return KeywordMatches(corpus, items[order], all(held.whole for held in holders.values()))


# The meaning leg of a search: the records nearest to the query. The code picks the plan, since the planner cannot know
# when an index would miss them.


# The index keeps one record in view for so many that are searched, within these bounds. For a filter it may visit so
# many times that before a scan takes over.
RECORDS_A_VIEW, IN_VIEW, VISITS = 2_000, (200, 1_000), 30
# A listed record is looked up by its key, unless the list holds more than this share of those searched.
LOOKUP_SHARE = 0.25

_SCAN = """
    SELECT item FROM search_vector WHERE partition = ANY(%(partitions)s::bigint[]) AND model = %(model)s AND {allowed}
    ORDER BY embedding <#> %(vector)s::halfvec LIMIT %(wanted)s
"""
# The nearest are checked first, so the rest need not be.
_LOOK_UP = """
    SELECT item FROM (
        SELECT e.item FROM search_entry e, LATERAL (
            SELECT embedding FROM search_vector
            WHERE partition = e.partition AND item = e.item AND model = %(model)s OFFSET 0
        ) v
        WHERE e.item = ANY(%(items)s::bigint[]) AND kind = %(kind)s
            AND (partition IN (SELECT unnest(%(partitions)s::bigint[]))) IS TRUE
        ORDER BY embedding <#> %(vector)s::halfvec OFFSET 0
    ) nearest WHERE {allowed} LIMIT %(wanted)s
"""
_WALK = """
    SELECT item FROM search_vector
    WHERE {rows} AND (partition IN (SELECT unnest(%(partitions)s::bigint[]))) IS TRUE AND {{allowed}}
    ORDER BY {column} <#> %(vector)s::halfvec LIMIT %(wanted)s
"""
_WALK_SETTINGS = """
    SET LOCAL hnsw.iterative_scan = relaxed_order; SET LOCAL hnsw.ef_search = {in_view:d};
    SET LOCAL hnsw.max_scan_tuples = {visits:d}; SET LOCAL hnsw.scan_mem_multiplier = 2
"""


def nearest(group: Group, embedding: Embedding, allowed: AllowedItems, wanted: int, graph: Graph | None) -> list[int]:
    """In no exact order. Call inside `by_index`."""
    values: dict[str, Any] = {
        "kind": group.kind,
        "partitions": group.literal,
        "model": embedding.model,
        "vector": embedding.literal,
        "wanted": wanted,
    }
    if graph and allowed.listed is None:
        in_view = int(np.clip(group.vectors // RECORDS_A_VIEW, *IN_VIEW))
        with connection.cursor() as cursor:
            cursor.execute(_WALK_SETTINGS.format(in_view=in_view, visits=VISITS * in_view))
        found = allowed.select(_WALK.format(rows=graph.rows, column=graph.column), values, prepare=False)
        # A walk that ends short was in the wrong part of the index, or the filter keeps too little of it.
        if len(found) == wanted:
            return [item for (item,) in found]
        allowed = allowed.spelt_out()
    if allowed.listed is not None and len(allowed.listed) <= LOOKUP_SHARE * group.size:
        items = numbers(allowed.listed.tolist())
        return [item for (item,) in replace(allowed, listed=None).select(_LOOK_UP, values | {"items": items})]
    return [item for (item,) in allowed.select(_SCAN, values)]


LEG_SIZE = 50
TURNS_BEFORE = 2
# A filter that keeps no more than this many has them all ranked, if common terms might hide one from the keyword leg.
RANKED_WHOLE = 500

_NEIGHBOURS = """ARRAY(
    SELECT n.item FROM search_entry n
    WHERE e.thread <> 0 AND n.partition = e.partition AND n.thread = e.thread AND n.item {side} LIMIT {most}
)"""
_AROUND = f"""
    SELECT item, {_NEIGHBOURS.format(side="< e.item ORDER BY n.item DESC", most=TURNS_BEFORE)},
        {_NEIGHBOURS.format(side="> e.item ORDER BY n.item", most=1)}
    FROM search_entry e
    WHERE item = ANY(%(items)s::bigint[]) AND kind = %(kind)s
        AND (partition IN (SELECT unnest(%(partitions)s::bigint[]))) IS TRUE
"""
_ENTRIES = PACKED_ENTRIES.format(
    entries="SELECT * FROM search_entry WHERE item = ANY(%(items)s::bigint[]) AND kind = %(kind)s"
)
_ANY = "SELECT item FROM search_entry WHERE partition = ANY(%(partitions)s::bigint[]) AND {allowed} LIMIT 1"


class Found(NamedTuple):
    records: RecordArrays
    allowed: Mask
    corpus: Corpus
    none_embedded: bool


def find_candidates(query: Query, searched: Searched, narrowing: SearchFilter, wanted: int) -> Found:
    """The filter applies before any limit. Call inside a transaction, under `by_index`."""
    group, embedding = searched.group, searched.meaning and searched.meaning.embedding
    wanted = max(LEG_SIZE, wanted)
    graph = graph_for(query, group, embedding) if embedding else None
    allowed = allowed_in(group, narrowing, probing=graph is not None)
    matches = match_keywords(group, query.terms)
    if not matches.whole and allowed.listed is not None and len(allowed.listed) <= RANKED_WHOLE:
        seeds = set(allowed.first(allowed.listed, RANKED_WHOLE))
    else:
        # Several parts of one long record may be among the nearest.
        near = nearest(group, embedding, allowed, wanted * (2 if group.parts else 1), graph) if embedding else []
        seeds = {*near, *allowed.first(matches.items, wanted)}
    values = {"kind": group.kind, "partitions": group.literal, "model": searched.model}
    items: set[int] = set()
    previous: dict[int, int] = {}
    for item, before, after in select(_AROUND, values | {"items": numbers(seeds)}) if seeds else ():
        turns = [*after, item, *before]
        items.update(turns)
        previous.update(zip(turns, [*turns[1:], 0] if len(before) < TURNS_BEFORE else turns[1:], strict=False))
    ((*packed,),) = select(_ENTRIES, values | {"items": numbers(items)})
    records = replace(RecordArrays.unpack(*packed).in_thread_order(), previous=previous)
    neighbours = np.array(sorted(items - seeds), np.int64)
    kept = [*seeds, *(allowed.first(neighbours, len(neighbours)) if len(neighbours) else ())]
    return Found(records, np.isin(records.item, kept), matches.corpus, not items and _holds_any(group, allowed))


def graph_for(query: Query, group: Group, embedding: Embedding) -> Graph | None:
    """The index to use, if the group is too large to scan. Until a job has built it, the group is scanned."""
    if group.vectors <= settings.EXACT_SEARCH_RECORDS:
        return None
    graph = Graph.holding(embedding)
    if graph.ready():
        return graph
    enqueue(actor=query.actor, kind=BUILD, payload=asdict(graph), key=graph.name)
    return None


def _holds_any(group: Group, allowed: AllowedItems) -> bool:
    nothing_listed = allowed.listed is not None and not len(allowed.listed)
    return not nothing_listed and bool(allowed.select(_ANY, {"partitions": group.literal}))
