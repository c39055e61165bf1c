"""What a text's terms say of its topic, and of how it bears on an earlier text. It holds for any embedder."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rollbook_core.search.arrays import stretches
from rollbook_core.search.terms import document_terms

Array = NDArray[Any]

STYLES = ("change", "addition", "others", "several")
"""What a text may sound like: the report of a change, one more of a kind, news of someone else, or one of several."""
TELLING_SHARE = 0.4


class Cue(IntEnum):
    """The lists of words that a term may be in."""

    CHANGE = 0
    ADDITION = 1
    OTHERS = 2
    FIGURE = 3
    TOPICAL = 4


@dataclass(frozen=True, eq=False)
class Vocabulary:
    keys: Array
    """The `keys_of` its terms, in order. The other arrays have a row for each, or a stretch from its start."""
    cues: Array
    styles: Array
    starts: Array
    topics: Array
    shares: Array
    """How strongly the term points to each of its `topics`."""

    @cached_property
    def width(self) -> int:
        return int(self.topics.max()) + 1

    def find(self, terms: Array) -> tuple[Array, Array]:
        """Which of these terms it has, and their rows."""
        keys = keys_of(terms)
        rows = self.keys.searchsorted(keys)
        known = self.keys.take(rows, mode="clip") == keys
        return known, rows[known]

    def pointing(self, rows: Array) -> Array:
        """For each of these rows, a column for each topic."""
        lengths = self.starts[rows + 1] - self.starts[rows]
        places = stretches(self.starts[rows], lengths)
        table = np.zeros((len(rows), self.width), np.float32)
        table[np.repeat(np.arange(len(rows)), lengths), self.topics[places]] = self.shares[places]
        return table

    def telling(self, topic: int) -> tuple[Array, Array]:
        """The keys that point clearly to a topic, in order, and how strongly."""
        keys, topics, shares = self._telling
        chosen = slice(*topics.searchsorted([topic, topic + 1]))
        return keys[chosen], shares[chosen]

    @cached_property
    def _telling(self) -> tuple[Array, Array, Array]:
        (places,) = (self.shares >= TELLING_SHARE).nonzero()
        places = places[self.topics[places].argsort(kind="stable")]
        keys = np.repeat(self.keys, np.diff(self.starts))
        return keys[places], self.topics[places].astype(int), self.shares[places].astype(np.float32)

    def lists(self, word: str) -> bool:
        """Whether it is a common word of a topic or a cue, and so hardly a name."""
        _, rows = self.find(np.array([term_of(word)]))
        return bool(self.cues[rows].any())


def keys_of(terms: Array) -> Array:
    """Half of a term's hash tells it from the others well enough."""
    return terms.astype(np.uint32)


def term_of(phrase: str) -> int:
    """A word's own term, or that of the last two words or syllables of a phrase."""
    found = document_terms(phrase)
    return [*found.counts, 0][-2 if found.length > 1 else 0]
