"""Whether a model has answered in the language that it was given."""

from collections import Counter

import regex

from rollbook_core.search import stopwords
from rollbook_core.search.words import CLUSTER, SYLLABIC, WORD, normalise

UNIT = regex.compile(rf"{WORD}|[{SYLLABIC}]|{CLUSTER}", regex.V1)
"""A word, or a syllable where no space shows where a word ends."""

_SCRIPTS = (
    "Latin Han Hiragana Katakana Hangul Cyrillic Greek Arabic Hebrew Devanagari Bengali Tamil Telugu Thai Lao Khmer "
    "Myanmar Georgian Armenian Ethiopic"
)
_SCRIPT = regex.compile("|".join(rf"(?P<{name}>\p{{{name}}})" for name in _SCRIPTS.split()) + r"|(?P<other>\p{L})")


def same_language(one: str, other: str) -> bool:
    """Whether the two could be in one language."""
    first, second = _languages(one), _languages(other)
    return not first or not second or bool(first & second)


def _languages(text: str) -> set[str]:
    """What a text could be written in. A few keywords leave several open."""
    units = UNIT.findall(text)
    # Names keep their spelling in every language, so they are no evidence.
    common = [unit for unit in units if unit == unit.lower() or unit.lower() in stopwords.ENGLISH]
    words = [normalise(unit) for unit in common or units]
    scripts = Counter(found.lastgroup or "" for word in words if (found := _SCRIPT.match(word)))
    if not scripts:
        return set()
    script = max(scripts, key=scripts.__getitem__)
    if script in ("Han", "Hiragana", "Katakana"):
        return {"Japanese" if scripts["Hiragana"] else "Chinese"}
    if script != "Latin":
        return {script}
    vietnamese = stopwords.is_vietnamese(words)
    if vietnamese and 3 * sum(not word.isascii() for word in words) > len(words) > 1:
        return {"Vietnamese"}
    if vietnamese or len(words) < 2:
        return {"Vietnamese", "English", "other Latin"}
    english, foreign = sum(word in stopwords.ENGLISH for word in words), len(stopwords.function_words(words))
    if 5 * english >= len(words) and english >= foreign:
        return {"English"}
    return {"other Latin"} if foreign > 2 else {"English", "other Latin"}
