"""What a text's terms say of its topic, and of how it bears on an earlier text."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from rollbook_core.search.terms import document_terms

CUES = ("change", "addition", "others", "figure")
_FIGURES = 1_000


@dataclass(frozen=True, eq=False)
class Lexicon:
    topics: list[str]
    terms: NDArray[np.int64]
    """In order."""
    points_to: NDArray[np.float32]
    """For each term, a column for each topic and then for each of `CUES`. The last row stands for unknown terms."""

    def rows(self, terms: NDArray[np.int64]) -> NDArray[np.intp]:
        places = self.terms.searchsorted(terms)
        return np.where(self.terms.take(places, mode="clip") == terms, places, len(self.terms))

    def knows(self, word: str) -> bool:
        return bool(self.rows(np.array([_term_of(word)]))[0] < len(self.terms))


def _term_of(phrase: str) -> int:
    """A word's own term, or that of the last two words or syllables of a phrase."""
    found = document_terms(phrase)
    return [*found.counts, 0][-2 if found.length > 1 else 0]


@cache
def lexicon() -> Lexicon:
    written = tomllib.loads((files(__package__) / "topics.toml").read_text(encoding="utf-8"))
    cues = written["cues"] | {"figure": " ".join(map(str, range(_FIGURES)))}

    def terms_of(words: str) -> set[int]:
        return {
            term
            for word in words.split()
            for term in (terms_of(written["lists"][word[1:]]) if word[0] == "@" else [_term_of(word)])
        }

    columns = [terms_of(words.replace("'", "")) for words in [*written["topics"].values(), *map(cues.get, CUES)]]
    terms = np.array(sorted(set().union(*columns)), np.int64)
    points_to = np.zeros((len(terms) + 1, len(columns)), np.float32)
    for column, held in enumerate(columns):
        points_to[terms.searchsorted(list(held)), column] = 1
    # A word of many topics says less of each.
    topics = points_to[:, : -len(CUES)]
    topics /= np.sqrt(np.maximum(topics.sum(axis=1, keepdims=True), 1))
    return Lexicon(list(written["topics"]), terms, points_to)
