"""Finding memories that are alike, from the index alone, at a cost that does not grow with their scope."""

from collections.abc import Sequence
from typing import Any

from django.db import connection

from rollbook_core.search.packing import ITEM_SHIFT, posting_keys
from rollbook_core.search.terms import Kind, query_terms

TERMS_ASKED = 24
ITEMS_A_TERM = 30
BEST_BY_TERMS = 20

# A term is followed to its latest items only. One that has more is common, and so says little.
_SHARING_TERMS = f"""
    WITH asked AS (SELECT * FROM unnest(%(texts)s::int[], %(terms)s::int[]) asked (text, term)),
    hit AS MATERIALIZED (
        SELECT term, item, 1.0 / count(*) OVER (PARTITION BY term) AS weight
        FROM (SELECT DISTINCT term FROM asked) wanted, LATERAL (
            SELECT holder >> {ITEM_SHIFT} AS item FROM search_posting
            WHERE term = wanted.term AND partition = ANY(%(partitions)s::bigint[])
            ORDER BY partition DESC, holder DESC LIMIT %(each)s
        ) latest
    )
    SELECT text, (array_agg(item ORDER BY weight DESC, item DESC))[:%(best)s]
    FROM (SELECT text, item, sum(weight) AS weight FROM asked JOIN hit USING (term) GROUP BY text, item) weighed
    GROUP BY text
"""


def sharing_terms(texts: Sequence[str], partitions: Sequence[int]) -> list[list[int]]:
    """For each text, the items that share the most of its rare terms."""
    asked = [(number, term) for number, text in enumerate(texts) for term in _telling_terms(text)]
    values: dict[str, Any] = {
        "texts": [number for number, _ in asked],
        "terms": posting_keys([term for _, term in asked]).tolist(),
        "partitions": list(partitions),
        "each": ITEMS_A_TERM,
        "best": BEST_BY_TERMS,
    }
    with connection.cursor() as cursor:
        cursor.execute(_SHARING_TERMS, values)
        found = dict(cursor.fetchall())
    return [found.get(number, []) for number in range(len(texts))]


def _telling_terms(text: str) -> list[int]:
    terms = [term.hash for term in query_terms(text) if term.kind not in (Kind.ROOT, Kind.CLUSTER)]
    return terms[:: len(terms) // TERMS_ASKED + 1]
