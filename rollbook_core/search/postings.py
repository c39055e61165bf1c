"""Reading postings, at a cost that does not grow with the number of records that hold a term."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rollbook_core.base.prepared import integers, numbers, select
from rollbook_core.search.packing import ITEM_SHIFT, pack_holders, posting_keys, term_bytes
from rollbook_core.search.partitions import Group
from rollbook_core.search.terms import STOP_TERMS

_POSTINGS = """
    SELECT asked.place, held.* FROM unnest(%(keys)s::int[]) WITH ORDINALITY asked (key, place), LATERAL (
        SELECT string_agg(int8send(holder), '') AS packed, min(partition)
        FROM (
            SELECT * FROM search_posting WHERE term = asked.key AND partition = ANY(%(partitions)s::bigint[])
            ORDER BY partition DESC, holder DESC LIMIT %(most)s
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
    SELECT (SELECT string_agg(int8send(item) || int8send(length), '') FROM latest WHERE position(term IN terms) > 0)
    FROM unnest(%(terms)s::bytea[]) term
"""


@dataclass(frozen=True)
class Holders:
    """The records of a group that hold a term, or the latest of them if they are many."""

    packed: NDArray[np.int64]
    share_read: float = 1.0

    @property
    def items(self) -> NDArray[np.int64]:
        return self.packed >> ITEM_SHIFT

    @property
    def whole(self) -> bool:
        return self.share_read == 1

    @property
    def frequency(self) -> int:
        """How many hold the term. It is an estimate, unless all of them were read."""
        return round(len(self.packed) / self.share_read)


def read_holders(group: Group, terms: Sequence[int], most: int) -> dict[int, Holders]:
    """The holders of those terms that have any, up to `most` of each. Call inside `by_index`."""
    posted = [term for term in terms if term not in STOP_TERMS]
    stop_terms = [term for term in terms if term in STOP_TERMS]
    return (_posted(group, posted, most) if posted else {}) | (_unposted(group, stop_terms, most) if stop_terms else {})


def _posted(group: Group, terms: Sequence[int], most: int) -> dict[int, Holders]:
    values = {"keys": numbers(posting_keys(terms).tolist()), "partitions": group.literal, "most": most + 1}
    rows = [(terms[place - 1], Holders(integers(packed)), last) for place, packed, last in select(_POSTINGS, values)]
    cut = [row for row in rows if len(row[1].packed) > most]
    reached = {"partitions": numbers({partition for _, _, partition in cut})}
    ranges = {id: ends for id, *ends in select(_ITEM_RANGES, reached)} if cut else {}
    return {term: held for term, held, _ in rows} | {
        term: Holders(held.packed, _share_read(group, held.items, partition, *ranges[partition]))
        for term, held, partition in cut
    }


def _share_read(group: Group, items: NDArray[np.int64], partition: int, first: int | None, last: int | None) -> float:
    """How far through the group a scan had come when it stopped inside this partition. It is under 1."""
    inside = 0.5 if first is None or last is None else min(max((last - items[-1] + 1) / (last - first + 1), 0), 1)
    passed = group.sizes[group.ids > partition].sum() + inside * group.sizes[group.ids == partition].sum()
    return min(max(float(passed), len(items)) / group.size, 0.999)


def _unposted(group: Group, terms: Sequence[int], most: int) -> dict[int, Holders]:
    """Stop words are looked for in the entries themselves."""
    rows = select(_HOLDERS, {"terms": [term_bytes(term) for term in terms], "partitions": group.literal, "most": most})
    found = {term: integers(packed) for term, (packed,) in zip(terms, rows, strict=True) if packed}
    share = min(most / group.size, 1.0)
    return {term: Holders(pack_holders(pairs[::2], 1, pairs[1::2]), share) for term, pairs in found.items()}
