"""The SQL of a search: the best records by keywords and by meaning, with their neighbours in a thread."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import QuerySet

from rollbook_core.search.indexing import unpack_terms
from rollbook_core.search.models import Entry, Partition
from rollbook_core.search.queries import Meaning, Query
from rollbook_core.search.ranking import K1, B, Candidate, Corpus
from rollbook_core.search.vectors import vector_literal

LEG_SIZE = 100


@dataclass(frozen=True)
class Narrowing:
    """What an app adds to a search of its partitions. Each query set selects the app's rows, whose keys are items."""

    only: QuerySet[Any] | None = None
    without: QuerySet[Any] | None = None
    named: Callable[[Sequence[int]], Set[int]] | None = None
    """Which of these items are about something that the query names."""


@dataclass(frozen=True)
class Found:
    corpus: Corpus
    candidates: list[Candidate]
    packed_terms: dict[int, bytes]
    digests: dict[int, int]
    vectors_missing: bool


_LEGS = """
    WITH {sets} hit AS MATERIALIZED (
        SELECT term, item, count, length, count(*) OVER (PARTITION BY term) AS frequency
        FROM search_posting WHERE term = ANY(%(terms)s::bigint[]) AND partition = ANY(%(partitions)s::bigint[])
    ), by_keywords AS (
        SELECT item FROM hit WHERE {allowed} GROUP BY item
        ORDER BY sum(
            ln(1 + (greatest(%(size)s - frequency, 0) + 0.5::float8) / (frequency + 0.5::float8))
            * count / (count + %(k1)s::float8 * (1 - %(b)s::float8 + %(b)s::float8 * length / %(average)s::float8))
        ) DESC, item DESC
        LIMIT %(leg)s
    ), by_meaning AS (
        SELECT item FROM search_vector
        WHERE partition = ANY(%(partitions)s::bigint[]) AND model = %(model)s AND {allowed}
        ORDER BY embedding <#> %(vector)s::halfvec LIMIT %(leg)s
    )
    SELECT (SELECT json_object_agg(term, frequency) FROM (SELECT DISTINCT term, frequency FROM hit) terms),
           json_agg(json_build_array(e.item, {previous}, {next}))
    FROM search_entry e
    WHERE kind = %(kind)s AND item = ANY(ARRAY(SELECT item FROM by_keywords UNION SELECT item FROM by_meaning))
"""
_NEIGHBOUR = """(
    SELECT item FROM (
        SELECT n.item FROM search_entry n
        WHERE e.thread <> 0 AND n.partition = e.partition AND n.thread = e.thread AND n.item {side} LIMIT 1
    ) nearest WHERE {allowed}
)"""
_FACTS = """
    SELECT item, digest, thread, speaker, observed_at, importance, length, terms, (
        SELECT -(embedding <#> %(vector)s::halfvec) FROM search_vector v
        WHERE v.partition = e.partition AND v.item = e.item AND v.model = %(model)s
    )
    FROM search_entry e WHERE kind = %(kind)s AND item = ANY(%(items)s::bigint[])
"""


def find_candidates(
    query: Query, partitions: Sequence[Partition], meaning: Meaning | None, narrowing: Narrowing, wanted: int
) -> Found:
    """Search partitions of one kind and one embedder. The narrowing applies before any limit."""
    size = sum(partition.size for partition in partitions)
    average = sum(partition.total_length for partition in partitions) / size or 1.0
    values: dict[str, Any] = {
        "kind": partitions[0].kind,
        "partitions": [partition.id for partition in partitions],
        "terms": [term.hash for term in query.terms],
        "model": meaning and meaning.embedding.model,
        "vector": meaning and vector_literal(meaning.embedding.vector),
        "size": size,
        "average": average,
        "k1": K1,
        "b": B,
        "leg": max(LEG_SIZE, wanted),
    }
    with connection.cursor() as cursor:
        cursor.execute(_legs_sql(narrowing), values)
        frequencies, links = cursor.fetchone()
        before = {item: previous for item, previous, _ in links or () if previous}
        after = {item: following for item, _, following in links or () if following}
        items = list({item for link in links or () for item in link if item})
        cursor.execute(_FACTS, values | {"items": items})
        rows = cursor.fetchall()
    before, after = before | {b: a for a, b in after.items()}, after | {b: a for a, b in before.items()}
    named = narrowing.named(items) if narrowing.named and items else frozenset()
    packed = {row[0]: row[7] for row in rows}
    counts = _query_term_counts(query, packed)
    candidates = [
        Candidate(
            item=item,
            cosine=None if cosine is None else max(-1.0, min(cosine, 1.0)),
            counts=counts[item],
            length=length,
            thread=thread,
            previous=before.get(item),
            next=after.get(item),
            named=speaker in query.speakers or item in named,
            observed_at=observed_at,
            importance=importance,
        )
        for item, _, thread, speaker, observed_at, importance, length, _, cosine in rows
    ]
    corpus = Corpus(size, average, {int(term): frequency for term, frequency in (frequencies or {}).items()})
    missing = any(candidate.cosine is None for candidate in candidates) or (
        not candidates and _holds_any(partitions, narrowing)
    )
    return Found(corpus, candidates, packed, {row[0]: row[1] for row in rows}, missing)


def _holds_any(partitions: Sequence[Partition], narrowing: Narrowing) -> bool:
    entries = Entry.objects.filter(partition__in=[partition.id for partition in partitions])
    if narrowing.only is not None:
        entries = entries.filter(item__in=narrowing.only.values("pk"))
    if narrowing.without is not None:
        entries = entries.exclude(item__in=narrowing.without.values("pk"))
    return entries.exists()


def _legs_sql(narrowing: Narrowing) -> str:
    sets, conditions = "", []
    for name, rows, truth in (("only_items", narrowing.only, "TRUE"), ("without_items", narrowing.without, "FALSE")):
        if rows is not None:
            sets += f"{name} AS MATERIALIZED ({_subquery(rows)}), "
            # IS TRUE makes it a hashed set. As a join, a poor estimate could turn it into a nested loop.
            conditions.append(f"(item IN (SELECT * FROM {name})) IS {truth}")
    allowed = " AND ".join(conditions) or "true"
    previous = _NEIGHBOUR.format(side="< e.item ORDER BY n.item DESC", allowed=allowed)
    following = _NEIGHBOUR.format(side="> e.item ORDER BY n.item", allowed=allowed)
    return _LEGS.format(sets=sets, allowed=allowed, previous=previous, next=following)


def _subquery(rows: QuerySet[Any]) -> str:
    try:
        sql, parameters = rows.order_by().values("pk").query.sql_with_params()
    except EmptyResultSet:
        return "SELECT 0::bigint WHERE false"
    return str(connection.ops.compose_sql(sql, parameters)).replace("%", "%%")  # type: ignore[attr-defined]


def _query_term_counts(query: Query, packed: dict[int, bytes]) -> dict[int, dict[int, int]]:
    counts: dict[int, dict[int, int]] = {item: {} for item in packed}
    terms = unpack_terms(b"".join(packed.values()))
    owners = np.repeat(list(packed), [len(each) // terms.itemsize for each in packed.values()]) if packed else terms
    asked = np.isin(terms["term"], [term.hash for term in query.terms])
    for item, (term, count) in zip(owners[asked].tolist(), terms[asked].tolist(), strict=True):
        counts[item][term] = count
    return counts
