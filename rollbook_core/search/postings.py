"""Reading postings, at a cost that does not grow with the number of records that hold a term."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rollbook_core.base.prepared import numbers, select
from rollbook_core.search.packing import posting_keys, term_bytes
from rollbook_core.search.partitions import Group
from rollbook_core.search.terms import STOP_TERMS

POSTING = np.dtype([("item", ">i8"), ("count", ">i2"), ("length", ">i2")])

_POSTINGS = """
    SELECT asked.place, held.* FROM unnest(%(keys)s::int[]) WITH ORDINALITY asked (key, place), LATERAL (
        SELECT string_agg(int8send(item) || int2send(count) || int2send(length), '') AS packed, min(partition)
        FROM (
            SELECT * FROM search_posting WHERE term = asked.key AND partition = ANY(%(partitions)s::bigint[])
            ORDER BY partition DESC, item DESC LIMIT %(most)s
        ) latest
    ) held WHERE packed IS NOT NULL
"""
# The partition's vectors tell which items it has, without a count of them.
_ITEM_RANGES = """
    SELECT id, (SELECT min(item) FROM search_vector WHERE partition = id),
        (SELECT max(item) FROM search_vector WHERE partition = id)
    FROM unnest(%(partitions)s::bigint[]) id
"""
_HOLDERS = """
    WITH latest AS MATERIALIZED (
        SELECT item, length, terms FROM search_entry WHERE partition = ANY(%(partitions)s::bigint[])
        ORDER BY partition DESC, thread DESC, item DESC LIMIT %(most)s
    )
    SELECT (
        SELECT string_agg(int8send(item) || int2send(1::int2) || int2send(length::int2), '')
        FROM latest WHERE position(term IN terms) > 0
    ) FROM unnest(%(terms)s::bytea[]) term
"""


class Holders:
    """The records of a group that hold a term, or the latest of them if they are many."""

    def __init__(self, packed: bytes, *, share_read: float = 1.0) -> None:
        self.postings: NDArray[np.void] = np.frombuffer(packed, POSTING)
        self.whole = share_read == 1
        self.frequency = round(len(self.postings) / share_read)
        """How many hold the term. It is an estimate, unless all of them were read."""


def read_holders(group: Group, terms: Sequence[int], most: int) -> dict[int, Holders]:
    """The holders of those terms that have any, up to `most` of each. Call inside `by_index`."""
    posted = [term for term in terms if term not in STOP_TERMS]
    stop_terms = [term for term in terms if term in STOP_TERMS]
    return (_posted(group, posted, most) if posted else {}) | (_unposted(group, stop_terms, most) if stop_terms else {})


def _posted(group: Group, terms: Sequence[int], most: int) -> dict[int, Holders]:
    values = {"keys": numbers(posting_keys(terms).tolist()), "partitions": group.literal, "most": most + 1}
    rows = select(_POSTINGS, values)
    reached = {partition for _, packed, partition in rows if len(packed) > most * POSTING.itemsize}
    ranges = {id: ends for id, *ends in select(_ITEM_RANGES, {"partitions": numbers(reached)})} if reached else {}
    found = {}
    for place, packed, partition in rows:
        cut = len(packed) > most * POSTING.itemsize
        share = _share_read(group, np.frombuffer(packed, POSTING), partition, *ranges[partition]) if cut else 1.0
        found[terms[place - 1]] = Holders(packed, share_read=share)
    return found


def _share_read(group: Group, postings: NDArray[np.void], partition: int, first: int | None, last: int | None) -> float:
    """How far through the group a scan had come when it stopped inside this partition. It is under 1."""
    item = int(postings["item"][-1])
    inside = 0.5 if first is None or last is None else min(max((last - item + 1) / (last - first + 1), 0), 1)
    passed = group.sizes[group.ids > partition].sum() + inside * group.sizes[group.ids == partition].sum()
    return min(max(float(passed), len(postings)) / group.size, 0.999)


def _unposted(group: Group, terms: Sequence[int], most: int) -> dict[int, Holders]:
    """Stop words are looked for in the entries themselves."""
    rows = select(_HOLDERS, {"terms": [term_bytes(term) for term in terms], "partitions": group.literal, "most": most})
    share = min(most / group.size, 1.0)
    return {term: Holders(packed, share_read=share) for term, (packed,) in zip(terms, rows, strict=True) if packed}
