"""Reading postings, at a cost that does not grow with the number of records that hold a term."""

import json
import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rollbook_core.base.filters import Comparison
from rollbook_core.base.sql import integers, numbers, select
from rollbook_core.search.partitions import Group
from rollbook_core.search.terms import STOP_TERMS
from rollbook_core.search.words import stable_hash

# How entries and postings keep a record's terms in few bytes. Postings are the largest part of a memory on disk.


SMALLINT = 2**15 - 1
ITEM_SHIFT = 16
_COUNT_SHIFT = 12
_MOST_COUNT = 2 ** (ITEM_SHIFT - _COUNT_SHIFT) - 1
_MOST_LENGTH = 2**_COUNT_SHIFT - 1

PACKED_TERM = np.dtype([("term", "<i8"), ("count", "<i2")])
_pack_term = struct.Struct("<qh").pack
_STOP_TERMS = np.array(sorted(STOP_TERMS))


def pack_terms(counts: Mapping[int, int], labels: Iterable[int] = ()) -> bytes:
    """A label is a term that the text holds 0 times."""
    times: Iterable[int] = counts.values()
    if max(times, default=0) > SMALLINT:
        times = [min(count, SMALLINT) for count in times]
    return b"".join([*map(_pack_term, counts, times), *(_pack_term(label, 0) for label in labels)])


def unpack_terms(packed: bytes | memoryview) -> NDArray[np.void]:
    return np.frombuffer(packed, PACKED_TERM)


def term_bytes(term: int) -> bytes:
    """How a term stands among packed ones."""
    return term.to_bytes(8, "little", signed=True)


def term_set(packed: bytes | memoryview) -> frozenset[int]:
    terms = unpack_terms(packed)
    return frozenset(terms["term"][terms["count"] > 0].tolist())


def is_posted(terms: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Stop words would be a third of all postings, and only a query with no other word looks for them."""
    return np.asarray(_STOP_TERMS.take(_STOP_TERMS.searchsorted(terms), mode="clip") != terms)


def count_postings(packed: bytes | memoryview) -> int:
    return int(is_posted(unpack_terms(packed)["term"]).sum())


def posting_keys(terms: ArrayLike) -> NDArray[np.int32]:
    return np.asarray(terms, np.int64).astype(np.int32)


def pack_holders(item: ArrayLike, count: ArrayLike, length: ArrayLike) -> NDArray[np.int64]:
    """They sort by item. A capped count or length only nominates a record, whose entry has the true ones."""
    item, count, length = (np.asarray(column, np.int64) for column in (item, count, length))
    low_bits = np.minimum(count, _MOST_COUNT) << _COUNT_SHIFT | np.minimum(length, _MOST_LENGTH)
    return np.asarray(item << ITEM_SHIFT | low_bits)


def unpack_holders(holders: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    return holders >> ITEM_SHIFT, holders >> _COUNT_SHIFT & _MOST_COUNT, holders & _MOST_LENGTH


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


# Exact values, kept among the postings. Under row-level security no other index can find a value in JSON or an array.
# Labels only tell a large search where to look. The filter itself is still applied to what they find.


AnyOf = list[int]
LARGEST_NUMBER = 1e300


def value_labels(value: Mapping[str, Any], path: tuple[str, ...] = ()) -> Iterator[int]:
    """A label for each field that holds a plain value, at any depth, and for each plain value in a list."""
    for name, inner in value.items():
        if isinstance(inner, dict):
            yield from value_labels(inner, (*path, name))
        else:
            values = inner if isinstance(inner, list) else [inner]
            yield from {_label((*path, name), each) for each in values if not isinstance(each, dict | list)}


def name_labels(names: Iterable[str]) -> AnyOf:
    return [_label((), name) for name in names]


def required_labels(comparisons: Iterable[Comparison]) -> Iterator[AnyOf]:
    """For each comparison that labels can answer, those of which a matching record has at least one."""
    for each in comparisons:
        values = each.value if each.operator == "$in" else [each.value] if each.operator == "$eq" else []
        if values and not may_be_in_a_list(each.path) and not any(isinstance(value, dict | list) for value in values):
            yield [_label(each.path, value) for value in values]


def may_be_in_a_list(path: tuple[str, ...]) -> bool:
    """A number in a path may be a place in a list, which the index does not know."""
    return any(step.strip().lstrip("+-").isdigit() for step in path)


def _label(path: tuple[str, ...], value: Any) -> int:
    """Numbers that are equal, such as 10 and 10.0, get one label. So may some that are not."""
    number = isinstance(value, int | float) and not isinstance(value, bool)
    return stable_hash(json.dumps([path, max(-LARGEST_NUMBER, min(value, LARGEST_NUMBER)) + 0.0 if number else value]))
