"""Gathering the records to rank: the best by keywords and by meaning, with their neighbours in a thread."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from django.conf import settings
from django.db import connection
from numpy.typing import NDArray

from rollbook_core.base.sql import Row, numbers
from rollbook_core.search.filtering import AllowedItems, SearchFilter, sieve_for
from rollbook_core.search.graphs import BUILD, Graph
from rollbook_core.search.partitions import Group
from rollbook_core.search.postings import read_holders, unpack_holders, unpack_terms
from rollbook_core.search.queries import Query
from rollbook_core.search.ranking import Candidates, Corpus, Mentions, saturation, term_weights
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
    scores *= saturation(count, length, corpus)
    items, places = np.unique(item, return_inverse=True)
    # Of equal scores, the later record comes first.
    order = np.argsort(np.bincount(places, scores), kind="stable")[::-1]
    return KeywordMatches(corpus, items[order], all(held.whole for held in holders.values()))


# The meaning leg of a search: the records nearest to the query. The code picks the plan, since the planner cannot know
# when an index would miss them.


# How many records the index keeps in view, and how many it may visit for a filter before a scan takes over.
EF_SEARCH = 200
MOST_VISITS = 6_000
# A listed record is looked up by its key, unless the list holds more than this share of those searched.
LOOKUP_SHARE = 0.25

_SCAN = """
    SELECT item FROM search_vector WHERE partition = ANY(%(partitions)s::bigint[]) AND model = %(model)s AND {allowed}
    ORDER BY embedding <#> %(vector)s::halfvec LIMIT %(wanted)s
"""
_LOOK_UP = """
    SELECT e.item FROM search_entry e, LATERAL (
        SELECT embedding FROM search_vector
        WHERE partition = e.partition AND item = e.item AND model = %(model)s OFFSET 0
    ) v
    WHERE e.item = ANY(%(items)s::bigint[]) AND kind = %(kind)s
        AND (partition IN (SELECT unnest(%(partitions)s::bigint[]))) IS TRUE
    ORDER BY embedding <#> %(vector)s::halfvec LIMIT %(wanted)s
"""
_WALK = """
    SELECT item FROM search_vector
    WHERE {rows} AND (partition IN (SELECT unnest(%(partitions)s::bigint[]))) IS TRUE AND {{allowed}}
    ORDER BY {column} <#> %(vector)s::halfvec LIMIT %(wanted)s
"""
_WALK_SETTINGS = f"""
    SET LOCAL hnsw.iterative_scan = relaxed_order; SET LOCAL hnsw.ef_search = {EF_SEARCH};
    SET LOCAL hnsw.max_scan_tuples = {MOST_VISITS}
"""


def nearest(group: Group, embedding: Embedding, sieve: AllowedItems, wanted: int, graph: Graph | None) -> list[int]:
    """In no exact order. Call inside `by_index`."""
    values: dict[str, Any] = {
        "kind": group.kind,
        "partitions": group.literal,
        "model": embedding.model,
        "vector": embedding.literal,
        "wanted": wanted,
    }
    if graph and sieve.listed is None:
        with connection.cursor() as cursor:
            cursor.execute(_WALK_SETTINGS)
        found = sieve.select(_WALK.format(rows=graph.rows, column=graph.column), values, prepare=False)
        # A walk that ends short was in the wrong part of the index, or the filter keeps too little of it.
        if len(found) == wanted:
            return [item for (item,) in found]
        sieve = sieve.spelt_out()
    if sieve.listed is not None and len(sieve.listed) <= LOOKUP_SHARE * group.size:
        items = numbers(sieve.first(sieve.listed, len(sieve.listed)))
        return [item for (item,) in AllowedItems().select(_LOOK_UP, values | {"items": items})]
    return [item for (item,) in sieve.select(_SCAN, values)]


LEG_SIZE = 50
# A filter that keeps no more than this many has them all ranked, if common terms might hide one from the keyword leg.
RANKED_WHOLE = 500

_NEIGHBOUR = """(
    SELECT item FROM (
        SELECT n.item FROM search_entry n
        WHERE e.thread <> 0 AND n.partition = e.partition AND n.thread = e.thread AND n.item {side} LIMIT 1
    ) nearest WHERE {{allowed}}
)"""
_FACTS = f"""
    WITH seed AS MATERIALIZED (
        SELECT item, {_NEIGHBOUR.format(side="< e.item ORDER BY n.item DESC")} AS previous,
            {_NEIGHBOUR.format(side="> e.item ORDER BY n.item")} AS next
        FROM search_entry e
        WHERE item = ANY(%(items)s::bigint[]) AND kind = %(kind)s
            AND (partition IN (SELECT unnest(%(partitions)s::bigint[]))) IS TRUE
    ), linked AS (
        SELECT one.item, max(one.previous) AS previous, max(one.next) AS next
        FROM seed, LATERAL (VALUES (item, previous, next), (previous, NULL, item), (next, item, NULL))
            one (item, previous, next)
        WHERE one.item IS NOT NULL GROUP BY one.item
    )
    SELECT linked.item, coalesce(previous, 0), coalesce(next, 0), e.* FROM linked, LATERAL (
        SELECT thread, speaker, length, partition, date_part('epoch', observed_at), importance, (
            SELECT -(embedding <#> %(vector)s::halfvec) FROM search_vector v
            WHERE v.partition = e.partition AND v.item = e.item AND v.model = %(model)s
        ), terms
        FROM search_entry e WHERE item = linked.item AND kind = %(kind)s OFFSET 0
    ) e
"""
_ANY = "SELECT item FROM search_entry WHERE partition = ANY(%(partitions)s::bigint[]) AND {allowed} LIMIT 1"


@dataclass(frozen=True)
class Found:
    corpus: Corpus
    candidates: Candidates
    packed_terms: dict[int, bytes]
    partitions: dict[int, int]
    vectors_missing: bool


def find_candidates(query: Query, group: Group, narrowing: SearchFilter, wanted: int) -> Found:
    """The narrowing applies before any limit. Call inside `by_index`."""
    meaning = query.meanings[group.embedder]
    embedding = meaning.embedding if meaning else None
    wanted = max(LEG_SIZE, wanted)
    graph = graph_for(query, group, embedding) if embedding else None
    sieve = sieve_for(group, narrowing, probing=graph is not None)
    matches = match_keywords(group, query.terms)
    if not matches.whole and sieve.listed is not None and len(sieve.listed) <= RANKED_WHOLE:
        seeds = sieve.first(sieve.listed, RANKED_WHOLE)
    else:
        near = nearest(group, embedding, sieve, wanted, graph) if embedding else []
        seeds = [*near, *sieve.first(matches.items, wanted)]
    values = {
        "kind": group.kind,
        "partitions": group.literal,
        "items": numbers(set(seeds)),
        "model": embedding and embedding.model,
        "vector": embedding and embedding.literal,
    }
    rows = sorted(sieve.select(_FACTS, values)) if seeds else []
    candidates = _candidates(query, narrowing, rows)
    missing = bool(np.isnan(candidates.cosine).any()) if rows else _holds_any(group, sieve)
    packed, partitions = {row[0]: row[10] for row in rows}, {row[0]: row[6] for row in rows}
    return Found(matches.corpus, candidates, packed, partitions, missing)


def graph_for(query: Query, group: Group, embedding: Embedding) -> Graph | None:
    """The index to use, if the group is too large to scan. Until a job has built it, the group is scanned."""
    if group.size <= settings.EXACT_SEARCH_RECORDS:
        return None
    graph = Graph.holding(embedding)
    if graph.ready():
        return graph
    enqueue(actor=query.actor, kind=BUILD, payload=asdict(graph), key=graph.name)
    return None


def _holds_any(group: Group, sieve: AllowedItems) -> bool:
    nothing_listed = sieve.listed is not None and not len(sieve.listed)
    return not nothing_listed and bool(sieve.select(_ANY, {"partitions": group.literal}))


def _candidates(query: Query, narrowing: SearchFilter, rows: Sequence[Row]) -> Candidates:
    columns = list(zip(*rows, strict=True)) or [()] * 11
    item, previous, following, thread, speaker, length = np.array(columns[:6], np.int64)
    observed, importance, cosine = np.array(columns[7:10], np.float64)
    named = np.isin(speaker, list(query.speakers))
    if rows and narrowing.named and (about := narrowing.named(columns[0])):
        named |= np.isin(item, list(about))
    return Candidates(
        item=item,
        cosine=cosine.clip(-1, 1),
        mentions=_mentions(query, columns[10]),
        length=length,
        thread=thread,
        previous=previous,
        next=following,
        named=named,
        observed=observed,
        importance=importance,
    )


def _mentions(query: Query, packed: Sequence[bytes]) -> Mentions:
    held = unpack_terms(b"".join(packed))
    asked = np.array([term.hash for term in query.terms], np.int64)
    (places,) = np.isin(held["term"], asked).nonzero()
    ends = np.cumsum(np.fromiter(map(len, packed), np.int64)) // held.itemsize
    order = asked.argsort()
    terms = order[asked.searchsorted(held["term"][places], sorter=order)]
    return Mentions(ends.searchsorted(places, side="right"), terms, held["count"][places])
