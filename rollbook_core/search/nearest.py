"""The meaning leg of a search: the records nearest to the query. The code picks the plan, since the planner cannot
know when an index would miss them."""

from typing import Any

from django.db import connection

from rollbook_core.base.prepared import numbers
from rollbook_core.search.graphs import Graph
from rollbook_core.search.narrowing import Sieve
from rollbook_core.search.partitions import Group
from rollbook_core.search.vectors import Embedding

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


def nearest(group: Group, embedding: Embedding, sieve: Sieve, wanted: int, graph: Graph | None) -> list[int]:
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
        return [item for (item,) in Sieve().select(_LOOK_UP, values | {"items": items})]
    return [item for (item,) in sieve.select(_SCAN, values)]
