"""Words that hold a sentence together and say nothing of its subject.

The English list shapes what is indexed. The others mostly tell which of a query's words matter.
"""

from collections.abc import Sequence
from functools import lru_cache
from importlib.resources import files

import regex

from rollbook_core.search.words import fold, normalise

_LISTS = {
    path.name.removesuffix(".txt"): frozenset(normalise(path.read_text(encoding="utf-8")).split())
    for path in sorted((files(__package__) / "function_words").iterdir(), key=str)
}
ENGLISH = _LISTS.pop("english")
# Where no space shows where a word ends, the longest that fits is taken.
UNSPACED = regex.compile(r"\L<words>", words=_LISTS.pop("unspaced"))
_WITH_AND_WITHOUT_ACCENTS = [words | {fold(word) for word in words} for words in _LISTS.values()]
_ON_SOME_LIST = frozenset[str]().union(*_WITH_AND_WITHOUT_ACCENTS)

_VIETNAMESE_SYLLABLE = regex.compile(
    r"(?:ngh?|[cgknpt]h|tr|gi|[bcdghklmnqrstvx])?[aeiouy]{1,3}(?<!ee|oo|ea|ou)(?:ng|nh|ch|[cmnpt])?"
)
_NOT_VIETNAMESE = frozenset(word for word in ENGLISH if not _VIETNAMESE_SYLLABLE.fullmatch(word))
# Stop words make up about half of English prose, and a few hundredths of other languages by chance.
_ENGLISH_SHARE = 0.2
_CHANCE_LENGTH = 4
# With room for marks that stand apart from their letters.
_LONGEST_SYLLABLE = 16


def is_vietnamese_syllable(word: str) -> bool:
    return len(word) <= _LONGEST_SYLLABLE and known_syllable(word)


@lru_cache(maxsize=30_000)
def known_syllable(word: str) -> bool:
    return _VIETNAMESE_SYLLABLE.fullmatch(fold(word)) is not None


def is_vietnamese(words: Sequence[str]) -> bool:
    """Whether these normalised words could be Vietnamese, with accents or without."""
    if sum(map(_NOT_VIETNAMESE.__contains__, words)) >= _ENGLISH_SHARE * len(words):
        return False
    others = [word for word in words if word not in ENGLISH and word.isalpha()]
    return 2 * sum(map(is_vietnamese_syllable, others)) > len(others)


def english_stop_words(words: Sequence[str]) -> frozenset[str]:
    """None apply in Vietnamese, where "me", "an" and "so", typed without accents, are mother, eat and number."""
    return frozenset() if is_vietnamese(words) else ENGLISH


def is_english(words: Sequence[str]) -> bool:
    """Whether the words are plainly English prose. A few keywords are not plainly anything."""
    hits = sum(map(ENGLISH.__contains__, words))
    if hits < _ENGLISH_SHARE * len(words):
        return False
    return hits > sum(map(_ON_SOME_LIST.__contains__, words)) or hits > len(_foreign_hits(words))


def function_words(words: Sequence[str]) -> frozenset[str]:
    """Those of the words that are function words in the language that they seem to be in."""
    hits = frozenset(() if is_english(words) else _foreign_hits(words))
    # One short word proves no language: "Kim", "war" and "AI" are all on some list.
    by_chance = len(hits) == 1 and all(map(str.isascii, words)) and len(min(hits)) <= _CHANCE_LENGTH
    return frozenset() if by_chance else hits


def _foreign_hits(words: Sequence[str]) -> list[str]:
    if not (listed := list(filter(_ON_SOME_LIST.__contains__, words))):
        return []
    plain = all(word.isascii() or word == fold(word) for word in words)
    lists = _WITH_AND_WITHOUT_ACCENTS if plain else _LISTS.values()
    holding = [list(filter(known.__contains__, listed)) for known in lists if not known.isdisjoint(listed)]
    return max(holding, key=len, default=[])
