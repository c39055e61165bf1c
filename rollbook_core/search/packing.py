"""How entries and postings keep a record's terms in few bytes. Postings are the largest part of a memory on disk."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rollbook_core.search.terms import STOP_TERMS

SMALLINT = 2**15 - 1
ITEM_SHIFT = 16
_COUNT_SHIFT = 12
_MOST_COUNT = 2 ** (ITEM_SHIFT - _COUNT_SHIFT) - 1
_MOST_LENGTH = 2**_COUNT_SHIFT - 1

_PACKED = np.dtype([("term", "<i8"), ("count", "<i2")])
_STOP_TERMS = np.array(sorted(STOP_TERMS))


def pack_terms(counts: Mapping[int, int], labels: Iterable[int] = ()) -> bytes:
    """A label is a term that the text holds 0 times."""
    terms = [(term, min(count, SMALLINT)) for term, count in counts.items()]
    return np.array([*terms, *((label, 0) for label in labels)], _PACKED).tobytes()


def unpack_terms(packed: bytes | memoryview) -> NDArray[np.void]:
    return np.frombuffer(packed, _PACKED)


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
