"""What a text's terms say of its topic, and of how it bears on an earlier text. It holds for any embedder."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rollbook_core.search.terms import document_terms

Array = NDArray[Any]

STYLES = ("change", "addition", "others", "several")
"""What a text may sound like: the report of a change, one more of a kind, news of something else, or one of several."""
TELLING_SHARE = 0.1


class Cue(IntEnum):
    """The lists of words that a term may be in."""

    CHANGE = 0
    ADDITION = 1
    OTHERS = 2
    FIGURE = 3
    UNREAL = 4
    """Of a wish, a plan, an exception or the distant past."""
    COMMON = 5
    """Hardly a name."""


@dataclass(frozen=True, eq=False)
class Vocabulary:
    keys: Array
    """The `keys_of` its terms, in order. The other arrays have a row for each, and a last one for every other term."""
    cues: Array
    styles: Array
    topics: Array
    """The few that the term points to, the likeliest first."""
    shares: Array
    """How strongly it points to each of them."""

    @cached_property
    def width(self) -> int:
        return int(self.topics.max()) + 1

    @cached_property
    def marks(self) -> Array:
        """The styles and then the cues, as numbers."""
        return np.hstack([self.styles, self.cues]).astype(np.float32)

    def rows(self, keys: Array) -> Array:
        rows = self.keys.searchsorted(keys)
        rows[self.keys.take(rows, mode="clip") != keys] = len(self.keys)
        return rows

    def pointing(self, rows: Array, owners: Array, count: int) -> Array:
        """For each of `count` texts, which own the terms of these rows, how much its terms point to each topic."""
        places = self.topics.take(rows, axis=0) + owners[:, None] * self.width
        sums = np.bincount(places.ravel(), self.shares.take(rows, axis=0).ravel(), count * self.width)
        return np.sqrt(sums, dtype=np.float32).reshape(count, self.width)

    def telling(self, topic: int) -> tuple[Array, Array]:
        """The keys that point clearly to a topic, in order, and how strongly."""
        return self._telling[topic]

    @cached_property
    def _telling(self) -> list[tuple[Array, Array]]:
        rows, slots = (self.shares >= TELLING_SHARE).nonzero()
        topics, shares = self.topics[rows, slots], self.shares[rows, slots]
        order = topics.argsort(kind="stable")
        by_topic = np.split(order, topics[order].searchsorted(np.arange(1, self.width)))
        return [(self.keys[rows[own]], shares[own]) for own in by_topic]

    def any_of(self, cue: Cue, terms: Sequence[int]) -> bool:
        return bool(self.cues[self.rows(keys_of(np.array(terms, np.int64))), cue].any())


def keys_of(terms: Array) -> Array:
    """Half of a term's hash tells it from the others well enough."""
    return terms.astype(np.uint32)


def term_of(phrase: str) -> int:
    """A word's own term, or that of the last two words or syllables of a phrase."""
    found = document_terms(phrase)
    return [*found.counts, 0][-2 if found.length > 1 else 0]
