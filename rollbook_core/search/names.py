"""Finding the speakers and entities that a query names, without loading every known name."""

from collections.abc import Iterable
from itertools import islice

import regex

from rollbook_core.search.spellings import simplified
from rollbook_core.search.stopwords import english_stop_words
from rollbook_core.search.words import CLUSTER, SYLLABIC, WORD, fold, normalise, stable_hash

Span = tuple[int, int]

# The longest name that is looked for, in words. A character of an unspaced script counts as half a word.
LONGEST_NAME = 6
# Only the start of a very long query is searched for names, which bounds the keys to probe.
MOST_UNITS = 200

_UNIT = regex.compile(rf"(?P<word>{WORD})|[{SYLLABIC}]\p{{M}}*|{CLUSTER}", regex.V1)
_SPACE_AFTER_NUMBER = regex.compile(r" (?!\d)")
_POSSESSIVE = regex.compile(r"['’][sS]\b")


def name_key(name: str) -> int:
    """The same for every way to write a name: letter case, accents, spaces, punctuation and Chinese script aside."""
    if name.isascii() and name.isalpha():
        return _key(name.lower())
    return _key("".join([_folded(unit[0]) for unit in _UNIT.finditer(name)]) or normalise(name))


def name_spans(query: str) -> dict[int, list[Span]]:
    """The `name_key` of each run of words that could be a name, with where it stands in the query."""
    units = list(islice(_UNIT.finditer(query), MOST_UNITS))
    typed = [unit[0] for unit in units]
    folded, sizes = list(map(_folded, typed)), [1 if unit[1] else 0.5 for unit in units]
    stop_words = english_stop_words(list(map(normalise, typed)))
    spans: dict[int, list[Span]] = {}
    for first, start in enumerate(units):
        words, ordinary, name = 0.0, True, ""
        for last in range(first, len(units)):
            if (words := words + sizes[last]) > LONGEST_NAME:
                break
            name += folded[last]
            # "Will" may be a person, but "will" is not, and "to by" is not Toby.
            ordinary = ordinary and typed[last] in stop_words
            if not ordinary or len(units) == last - first + 1:
                spans.setdefault(_key(name), []).append((start.start(), units[last].end()))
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
    """Numbers stay apart, since "Room 1 2" is not "Room 12"."""
    plain = unit.lower() if unit.isascii() else simplified(fold(normalise(unit)))
    return plain + " " * plain[-1:].isdigit()


def _key(name: str) -> int:
    """Never 0."""
    return stable_hash(_SPACE_AFTER_NUMBER.sub("", name) if " " in name else name) or 1
