"""Ordered values, by which a large search finds the few records in a range.

Under row-level security no index can look into JSON, so each value has a row with a key that sorts as it does. Like
labels, keys only tell a search where to look: two values may share one, and the filter is applied to what they find.
"""

import json
import struct
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rollbook_core.base.filters import ORDERINGS, Comparison
from rollbook_core.base.sql import integers, numbers, select, send
from rollbook_core.search.partitions import Group
from rollbook_core.search.postings import LARGEST_NUMBER, may_be_in_a_list
from rollbook_core.search.words import stable_hash
from rollbook_core.tenants.transactions import current_tenant_id

# Enough for a date and a time.
TEXT_BYTES = 20

_LIST, _NUMBER, _TEXT = b"l", b"n", b"t"
_AFTER_ALL = b"\xff" * TEXT_BYTES
_SIGN = 1 << 63

_INSERT = """
    INSERT INTO search_orderedvalue (tenant_id, partition, item, key)
    SELECT %s, * FROM unnest(%s::bigint[], %s::bigint[], %s::bytea[]) ON CONFLICT DO NOTHING
"""
_HOLDERS = """
    SELECT string_agg(int8send(item), '') FROM (
        SELECT item FROM (VALUES (%(low)s::bytea, %(high)s::bytea), (%(lists)s, %(lists)s)) asked (low, high), LATERAL (
            SELECT item, partition FROM search_orderedvalue WHERE key BETWEEN low AND high ORDER BY key OFFSET 0
        ) held
        WHERE (partition IN (SELECT unnest(%(partitions)s::bigint[]))) IS TRUE LIMIT %(most)s
    ) found
"""


@dataclass(frozen=True)
class Range:
    low: bytes
    high: bytes
    lists: bytes
    """The key of each record that has a list in this field. Its values may meet the two bounds apart."""

    def holders(self, group: Group, most: int) -> NDArray[np.int64] | None:
        """The group's items that may be in it, unless they are more than `most`. Call inside `by_index`."""
        ((packed,),) = select(_HOLDERS, vars(self) | {"partitions": group.literal, "most": most + 1})
        return items if len(items := integers(packed)) <= most else None


def value_keys(value: Mapping[str, Any], path: tuple[str, ...] = ()) -> Iterator[bytes]:
    """A key for each field that holds a number, a text or a list, at any depth."""
    for name, inner in value.items():
        if isinstance(inner, dict):
            yield from value_keys(inner, (*path, name))
        elif isinstance(inner, list):
            yield _field((*path, name)) + _LIST
        elif inner is not None and not isinstance(inner, bool):
            yield _field((*path, name)) + b"".join(_ordered(inner))


def required_ranges(comparisons: Iterable[Comparison]) -> Iterator[Range]:
    """For each field that is compared by order, the range that a matching record has a key in."""
    bounds: dict[tuple[bytes, bytes], tuple[list[bytes], list[bytes]]] = defaultdict(lambda: ([b""], [_AFTER_ALL]))
    for each in comparisons:
        if each.operator in ORDERINGS and not may_be_in_a_list(each.path):
            kind, key = _ordered(each.value)
            bounds[_field(each.path), kind][each.operator.startswith("$lt")].append(key)
    for (field, kind), (lows, highs) in bounds.items():
        yield Range(field + kind + max(lows), field + kind + min(highs), field + _LIST)


def write_keys(keyed: Sequence[tuple[int, int, bytes]]) -> None:
    """Each with its partition and its item."""
    if keyed:
        partitions, items, keys = zip(*keyed, strict=True)
        send(_INSERT, [current_tenant_id(), numbers(partitions), numbers(items), list(keys)])


def _field(path: tuple[str, ...]) -> bytes:
    return stable_hash(json.dumps(path)).to_bytes(8, signed=True)[-4:]


def _ordered(value: str | float) -> tuple[bytes, bytes]:
    if isinstance(value, str):
        return _TEXT, value.encode(errors="replace")[:TEXT_BYTES]
    (bits,) = struct.unpack(">Q", struct.pack(">d", max(-LARGEST_NUMBER, min(value, LARGEST_NUMBER)) + 0.0))
    # With its sign flipped, and all of a negative one, a float's bytes sort as it does.
    return _NUMBER, (bits ^ (2 * _SIGN - 1 if bits & _SIGN else _SIGN)).to_bytes(8)
