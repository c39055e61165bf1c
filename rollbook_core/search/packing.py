"""How an entry keeps its record's terms, and which of them get a posting."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rollbook_core.search.terms import STOP_TERMS

SMALLINT = 2**15 - 1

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
