"""Finding the speakers and entities that a query names, without loading every known name."""

from collections.abc import Iterable

import regex

from rollbook_core.search.stopwords import english_stop_words
from rollbook_core.search.words import CLUSTER, SYLLABIC, WORD, fold, normalise, stable_hash

Span = tuple[int, int]

# The longest name that is looked for, in words. A character of an unspaced script counts as half a word.
LONGEST_NAME = 6
# Only the start of a very long query is searched for names, which bounds the keys to probe.
MOST_UNITS = 200

_UNIT = regex.compile(rf"(?P<word>{WORD})|[{SYLLABIC}]\p{{M}}*|{CLUSTER}", regex.V1)
_POSSESSIVE = regex.compile(r"['’][sS]\b")


def name_key(name: str) -> int:
    """The same for every way to write a name: letter case, accents and punctuation aside. Never 0."""
    return _key([_folded(unit[0]) for unit in _UNIT.finditer(name)] or [normalise(name)])


def name_spans(query: str) -> dict[int, list[Span]]:
    """The `name_key` of each run of words that could be a name, with where it stands in the query."""
    units = list(_UNIT.finditer(query))[:MOST_UNITS]
    folded = [_folded(unit[0]) for unit in units]
    stop_words = english_stop_words([normalise(unit[0]) for unit in units])
    spans: dict[int, list[Span]] = {}
    for first, start in enumerate(units):
        words = 0.0
        for last in range(first, len(units)):
            words += 1 if units[last]["word"] else 0.5
            if words > LONGEST_NAME:
                break
            # "Will" may be a person, but "will" is not.
            if last > first or start[0] not in stop_words or len(units) == 1:
                spans.setdefault(_key(folded[first : last + 1]), []).append((start.start(), units[last].end()))
    return spans


def without_spans(query: str, spans: Iterable[Span]) -> str:
    """The query to embed: a name pulls the vector towards whatever mentions it. A query of names alone stays whole."""
    kept, position = [], 0
    for start, end in sorted(spans):
        kept.append(query[position:start])
        possessive = _POSSESSIVE.match(query, end)
        position = max(position, possessive.end() if possessive else end)
    rest = " ".join(" ".join([*kept, query[position:]]).split())
    return rest if kept and _UNIT.search(rest) else query


def _folded(unit: str) -> str:
    return fold(normalise(unit))


def _key(units: list[str]) -> int:
    return stable_hash(" ".join(units)) or 1
