"""The terms under which a text is indexed, and those that a query looks up."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import regex
from Stemmer import Stemmer

from rollbook_core.search.stopwords import english_stop_words
from rollbook_core.search.words import CLUSTER, CLUSTERED, SYLLABIC, WORD, fold, normalise, stable_hash

_TOKEN = regex.compile(
    rf"(?P<word>{WORD})(?:['’](?:s|t|d|m|ll|re|ve)\b)?"
    rf"|(?P<syllables>[{SYLLABIC}]+)|(?P<clusters>{CLUSTERED}+)|(?P<symbol>\p{{Extended_Pictographic}})",
    regex.V1,
)
_CLUSTER = regex.compile(CLUSTER, regex.V1)
_STEMMERS = {
    "Latin": "english",
    "Cyrillic": "russian",
    "Greek": "greek",
    "Arabic": "arabic",
    "Devanagari": "hindi",
    "Tamil": "tamil",
    "Armenian": "armenian",
}
_SCRIPT = regex.compile("|".join(rf"(?P<{name}>\p{{{script}}})" for script, name in _STEMMERS.items()))


@dataclass(frozen=True, slots=True)
class DocumentTerms:
    counts: dict[int, int]
    length: int


@dataclass(frozen=True, slots=True)
class QueryTerm:
    hash: int
    is_pair: bool


def document_terms(text: str) -> DocumentTerms:
    terms = list(_terms(text))
    return DocumentTerms(dict(Counter(stable_hash(t) for t, _, _ in terms)), sum(not stop for _, _, stop in terms))


def query_terms(text: str) -> tuple[QueryTerm, ...]:
    terms = list(_terms(text))
    terms = [term for term in terms if not term[2]] or terms
    return tuple(dict.fromkeys(QueryTerm(stable_hash(term), pair) for term, pair, _ in terms))


def _terms(text: str) -> Iterator[tuple[str, bool, bool]]:
    tokens = [(match.lastgroup, match[match.lastindex or 0]) for match in _TOKEN.finditer(normalise(text))]
    stop_words = english_stop_words([token for kind, token in tokens if kind == "word"])
    previous = ""
    for kind, token in tokens:
        if kind == "word":
            stem = _stem(token)
            yield stem, False, token in stop_words
            if previous and token not in stop_words:
                yield f"{previous} {stem}", True, False
            previous = "" if token in stop_words else stem
            continue
        previous = ""
        units = _CLUSTER.findall(token) if kind == "clusters" else list(token)
        yield from ((unit, False, False) for unit in units)
        yield from ((first + second, True, False) for first, second in pairwise(units))


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    script = _SCRIPT.match(word)
    return str(Stemmer(script.lastgroup, 0).stemWord(fold(word))) if script else fold(word)
