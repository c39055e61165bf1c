"""The terms under which a text is indexed, and those that a query looks up."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import regex

from rollbook_core.search import stopwords
from rollbook_core.search.stems import roots, stem
from rollbook_core.search.words import CLUSTER, CLUSTERED, SYLLABIC, WORD, normalise, stable_hash

_TOKEN = regex.compile(
    rf"(?P<word>{WORD})(?:['’](?:s|t|d|m|ll|re|ve)\b)?"
    rf"|(?P<syllables>[{SYLLABIC}]+)|(?P<clusters>{CLUSTERED}+)|(?P<symbol>\p{{Extended_Pictographic}})",
    regex.V1,
)
_UNITS = {"syllables": regex.compile("."), "clusters": regex.compile(CLUSTER, regex.V1)}
_ID_JOINERS = frozenset("-_@./")


class Kind(Enum):
    WORD = auto()
    SYLLABLE = auto()  # A character of Chinese, Japanese or Korean.
    CLUSTER = auto()  # A consonant with its vowels, in Thai, Lao, Khmer or Burmese.
    ACCENTED = auto()
    ROOT = auto()  # The start of a word.
    PHRASE = auto()  # Two words or syllables in a row, or two or three clusters.


@dataclass(frozen=True, slots=True)
class DocumentTerms:
    counts: dict[int, int]
    length: int


@dataclass(frozen=True, slots=True)
class QueryTerm:
    hash: int
    kind: Kind
    # The hashes of the words, syllables or clusters that it stands for, function words left out.
    covers: tuple[int, ...]
    letters: int = 0
    size: int = 1


class _Unit(NamedTuple):
    text: str
    kind: Kind
    stop: bool  # An English stop word: it is part of no phrase.
    function: bool  # It says nothing of the subject, in whichever language.
    follows: bool  # It may form a phrase with the unit before it.
    accented: str = ''


def document_terms(text: str) -> DocumentTerms:
    """Stop words are indexed too, for the query that has nothing else, but add nothing to the length."""
    units, english = _read(text)
    counts = Counter(term for term, _, _ in _terms(units, english))
    return DocumentTerms({stable_hash(term): n for term, n in counts.items()}, sum(not unit.stop for unit in units))


def query_terms(text: str) -> tuple[QueryTerm, ...]:
    units, english = _read(text)
    if all(unit.stop or unit.function for unit in units):
        units = [unit._replace(function=False) for unit in units]
    only_stop_words = all(unit.stop for unit in units)
    terms: dict[str, QueryTerm] = {}
    for term, kind, parts in _terms(units, english):
        covers = tuple(stable_hash(unit.text) for unit in parts if not unit.function)
        if (only_stop_words or not parts[0].stop or len(parts) > 1) and (covers or term not in terms):
            terms[term] = QueryTerm(stable_hash(term), kind, covers, len(term), len(parts))
    return tuple(terms.values())


def _read(text: str) -> tuple[list[_Unit], bool]:
    """The text's units, and whether it is English."""
    text = normalise(text)
    tokens = list(_TOKEN.finditer(text))
    words = [token["word"] for token in tokens if token.lastgroup == "word"]
    stop_words = stopwords.english_stop_words(words)
    function_words = stopwords.function_words(words)
    units: list[_Unit] = []
    for token in tokens:
        if word := token["word"]:
            # The "IT" of IT-2041 and of it@example.com is no pronoun.
            stop = word in stop_words and not _starts_id(text, token.end())
            follows = bool(units) and units[-1].kind is Kind.WORD and not units[-1].stop and not stop
            units.append(_Unit(stem(word), Kind.WORD, stop, word in function_words, follows, word if not word.isascii() and stopwords._VIETNAMESE_SYLLABLE.fullmatch(stem(word)) else ''))
        elif token.lastgroup == "symbol":
            units.append(_Unit(token[0], Kind.SYLLABLE, False, False, False))
        else:
            kind = Kind.CLUSTER if token.lastgroup == "clusters" else Kind.SYLLABLE
            function = {at for found in stopwords.UNSPACED.finditer(token[0]) for at in range(*found.span())}
            units += [
                _Unit(unit[0], kind, False, unit.start() in function, unit.start() > 0)
                for unit in _UNITS[str(token.lastgroup)].finditer(token[0])
            ]
    return units, stopwords.is_english(words)


def _starts_id(text: str, end: int) -> bool:
    joiner = text[end : end + 1]
    return joiner in ("@", "_") or (joiner == "-" and text[end + 1 : end + 2].isdigit())


def _terms(units: Sequence[_Unit], english: bool) -> Iterator[tuple[str, Kind, Sequence[_Unit]]]:
    """Each term, with the units that it is made of."""
    for at, unit in enumerate(units):
        yield unit.text, unit.kind, (unit,)
        if unit.kind is Kind.WORD and not english and not unit.stop:
            for root in roots(unit.text):
                yield f"{root}*", Kind.ROOT, (unit,)
        if unit.accented:
            yield unit.accented, Kind.ACCENTED, (unit,)
        if unit.follows:
            before = units[at - 1]
            yield f"{before.text} {unit.text}", Kind.PHRASE, (before, unit)
            if unit.kind is Kind.CLUSTER and before.follows:
                yield f"{units[at - 2].text} {before.text} {unit.text}", Kind.PHRASE, units[at - 2 : at + 1]
