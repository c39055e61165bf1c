"""Records of the index as NumPy arrays, which is what ranking works on. They hold hashes and vectors, and no text."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from rollbook_core.providers.embedding import Vectors
from rollbook_core.search.postings import PACKED_TERM

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Kept = TypeVar("Kept")

# Threads and speakers are hashes, and 0 stands for none. `observed` is seconds since 1970, or NaN.
FACTS = np.dtype(
    [
        *((name, np.int64) for name in ("item", "version", "partition", "thread", "speaker")),
        *((name, np.float64) for name in ("observed", "importance")),
        *((name, np.int32) for name in ("length", "traits", "terms", "vectors")),
    ]
)
_SENT_FACTS = FACTS.newbyteorder(">")
_TERM_START = np.dtype({"names": ["bits"], "formats": ["<u2"], "itemsize": PACKED_TERM.itemsize})
# pgvector sends two halves' worth of header before a vector's own.
_HEADER = 2
_HALVES = np.arange(2**16, dtype=np.uint16).view(">f2").astype(np.float32)

PACKED_ENTRIES = """
    SELECT string_agg(
        int8send(item) || int8send(version) || int8send(partition) || int8send(thread) || int8send(speaker)
        || float8send(coalesce(date_part('epoch', observed_at), 'NaN')) || float8send(importance) || int4send(length)
        || int4send(traits) || int4send(octet_length(terms) / 10) || int4send(coalesce(cardinality(own.vectors), 0)), ''
    ), string_agg(terms, ''), string_agg((SELECT string_agg(one, '') FROM unnest(own.vectors) one), '')
    FROM ({entries}) e, LATERAL (SELECT ARRAY(
        SELECT halfvec_send(embedding) FROM search_vector v
        WHERE v.partition = e.partition AND v.item = e.item AND v.model = %(model)s ORDER BY v.part
    ) AS vectors OFFSET 0) own
"""
"""The three values that `RecordArrays.unpack` takes, for the rows of `search_entry` that `entries` selects."""


class Mentions(NamedTuple):
    """How often the records hold a query's terms: which row, which term, and the count. In the order of the rows."""

    row: Integers
    term: Integers
    times: Integers


@dataclass(frozen=True, eq=False)
class RecordArrays:
    """A record's terms and vectors follow those of the one before. Its first vector is that of its whole text."""

    facts: NDArray[np.void]
    terms: NDArray[np.void]
    blocks: Sequence[Vectors]
    """The vectors, in pieces, so that joining partitions need not copy them."""
    previous: Mapping[int, int] | None = None
    """If these are only some of the records: for an item, the one before it in its thread or 0, where that is known."""

    @classmethod
    def unpack(cls, facts: bytes | None, terms: bytes | None, vectors: bytes | None) -> "RecordArrays":
        rows = np.frombuffer(facts or b"", _SENT_FACTS).astype(FACTS)
        count = int(rows["vectors"].sum())
        # Looking a half up is several times as fast as converting it.
        blocks = [_HALVES.take(np.frombuffer(vectors, np.uint16).reshape(count, -1)[:, _HEADER:])] if vectors else []
        return cls(rows, np.frombuffer(terms or b"", PACKED_TERM), blocks)

    @classmethod
    def join(cls, pieces: Sequence["RecordArrays"]) -> "RecordArrays":
        if len(pieces) == 1:
            return pieces[0]
        facts = np.frombuffer(b"".join([piece.facts.data for piece in pieces]), FACTS)
        terms = np.frombuffer(b"".join([piece.terms.data for piece in pieces]), PACKED_TERM)
        return cls(facts, terms, [block for piece in pieces for block in piece.blocks])

    def in_thread_order(self, kept: Mask | None = None) -> "RecordArrays":
        """Only the rows that are `kept`, with each thread's together and in order. Ranking expects that."""
        rows = np.lexsort((self.item, self.facts["thread"], self.facts["partition"]))
        rows = rows if kept is None else rows[kept[rows]]
        terms = self.terms.take(stretches(self.term_starts[rows], self.facts["terms"][rows]))
        places = stretches(self.vector_starts[rows], self.facts["vectors"][rows])
        blocks = [np.concatenate(self.blocks).take(places, axis=0)] if len(places) else []
        return replace(self, facts=self.facts.take(rows), terms=terms, blocks=blocks)

    def __len__(self) -> int:
        return len(self.facts)

    @property
    def nbytes(self) -> int:
        """With room for what is worked out from the facts."""
        return 4 * self.facts.nbytes + self.terms.nbytes * 6 // 5 + sum(block.nbytes for block in self.blocks)

    @property
    def item(self) -> Integers:
        return self.facts["item"]

    @cached_property
    def term_starts(self) -> Integers:
        return np.concatenate([[0], self.facts["terms"].cumsum()])

    @cached_property
    def vector_starts(self) -> Integers:
        return np.concatenate([[0], self.facts["vectors"].cumsum()])

    @cached_property
    def embedded(self) -> Mask:
        return np.asarray(self.facts["vectors"] > 0)

    @cached_property
    def threaded(self) -> Mask:
        return np.asarray(self.facts["thread"] != 0)

    @cached_property
    def in_same_thread(self) -> Mask:
        """As the row before."""
        same = self.threaded.copy()
        for name in ("thread", "partition"):
            same[1:] &= self.facts[name][1:] == self.facts[name][:-1]
        same[:1] = False
        return same

    @cached_property
    def follows(self) -> Mask:
        """Whether the row before is the turn before."""
        if self.previous is None:
            return self.in_same_thread
        return np.asarray(self.in_same_thread & (self._previous_items == np.roll(self.item, 1)))

    @cached_property
    def opens(self) -> Mask:
        """Whether it is the first of its thread."""
        return np.asarray(self.threaded & (~self.follows if self.previous is None else self._previous_items == 0))

    @cached_property
    def _previous_items(self) -> Integers:
        return np.array([(self.previous or {}).get(item, -1) for item in self.item.tolist()], np.int64)

    @cached_property
    def run(self) -> tuple[Integers, Integers]:
        """For each row, where its unbroken run of turns starts, and where the next one does."""
        starts = np.append((~self.follows).nonzero()[0], len(self))
        number = (~self.follows).cumsum()
        return starts[number - 1], starts[number]

    def kept(self, name: Hashable, work_out: Callable[[], Kept]) -> Kept:
        """Something that follows from these records alone, worked out once for as long as they are cached."""
        if name not in self._kept:
            self._kept[name] = work_out()
        return cast(Kept, self._kept[name])

    @cached_property
    def _kept(self) -> dict[Hashable, Any]:
        return {}

    def dots(self, vector: Vectors) -> Vectors:
        """With every vector, those of parts too."""
        return np.concatenate([block @ vector for block in self.blocks]) if self.blocks else np.empty(0, np.float32)

    def whole_vectors(self, rows: Sequence[int] | Integers) -> Vectors:
        """Of these rows, which all have one."""
        places = self.vector_starts.take(rows)
        if len(self.blocks) == 1:
            return self.blocks[0].take(places, axis=0)
        ends = np.cumsum([len(block) for block in self.blocks])
        numbers = ends.searchsorted(places, side="right")
        back = (places - ends[numbers]).tolist()
        return np.array([self.blocks[number][place] for number, place in zip(numbers.tolist(), back, strict=True)])

    def term_set(self, row: int) -> frozenset[int]:
        terms = self.terms[self.term_starts[row] : self.term_starts[row + 1]]
        return frozenset(terms["term"][terms["count"] > 0].tolist())

    def mentions(self, hashes: Sequence[int]) -> Mentions:
        asked = np.array(hashes, np.int64)
        places, order = self._perhaps(asked), asked.argsort()
        found = self.terms.take(places)
        terms = order.take(asked.searchsorted(found["term"], sorter=order), mode="clip")
        real = asked[terms] == found["term"]
        return Mentions(
            self.term_starts.searchsorted(places[real], side="right") - 1, terms[real], found["count"][real]
        )

    def holding(self, keys: Integers, weights: Vectors) -> Floats:
        """For each record, the sum of the weights of the terms that it holds. `keys` are their low halves, in order."""
        places = self._perhaps(keys)
        held = self.terms["term"][places].astype(keys.dtype)
        found = keys.searchsorted(held)
        counted = weights.take(found, mode="clip") * (keys.take(found, mode="clip") == held)
        return np.bincount(self.term_starts.searchsorted(places, side="right") - 1, counted, len(self))  # type: ignore[return-value]

    def _perhaps(self, hashes: Integers) -> Integers:
        """Where these may stand. One pass over a few bits of every term spares a write the sorting of postings."""
        likely = np.zeros(2**16, np.bool_)
        likely[hashes.astype(np.uint16)] = True
        return likely.take(self._term_bits, mode="wrap").nonzero()[0]

    @cached_property
    def _term_bits(self) -> Integers:
        return np.ascontiguousarray(self.terms.view(_TERM_START)["bits"])


def stretches(starts: Integers, lengths: Integers) -> Integers:
    """All the places in these stretches, one after the other."""
    ends = lengths.cumsum()
    return np.asarray(np.repeat(starts - ends + lengths, lengths) + np.arange(ends[-1] if len(ends) else 0))
