"""Words that hold a sentence together and say nothing of its subject."""

from collections.abc import Sequence

import regex

from rollbook_core.search.words import fold

ENGLISH = frozenset(
    """
    a about above after again against all also am an and any are aren as at be because been before being below between
    both but by can could couldn did didn do does doesn doing don down during each few for from further had hadn has
    hasn have haven having he her here hers herself him himself his how i if in into is isn it its itself just many me
    might more most much must my myself no nor not now of off on once only or other our ours ourselves out over own same
    shall she should shouldn so some such than that the their theirs them themselves then there these they this those
    through to too under until up very was wasn we were weren what when where which while who whom whose why will with
    would wouldn you your yours yourself yourselves
    """.split()  # noqa: SIM905
)

_VIETNAMESE_SYLLABLE = regex.compile(
    r"(?:ngh?|[cgknpt]h|tr|[bcdghklmnqrstvx])?[aeiouy]{1,3}(?<!ee|oo|ea)(?:ng|nh|ch|[cmnpt])?"
)
_ONLY_ENGLISH = frozenset(word for word in ENGLISH if not _VIETNAMESE_SYLLABLE.fullmatch(word))


def english_stop_words(words: Sequence[str]) -> frozenset[str]:
    """The stop words that apply among these normalised words.

    None do in Vietnamese typed without accents, where "me", "an" and "so" are mother, eat and number.
    """
    if not _ONLY_ENGLISH.isdisjoint(words):
        return ENGLISH
    others = [word for word in words if word not in ENGLISH and word.isalpha()]
    syllables = sum(_VIETNAMESE_SYLLABLE.fullmatch(fold(word)) is not None for word in others)
    return frozenset() if 2 * syllables > len(others) else ENGLISH
