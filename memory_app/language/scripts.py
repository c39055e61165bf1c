"""Whether a model has answered in the language that it was given."""

from collections import Counter

import regex

from rollbook_core.search import stopwords
from rollbook_core.search.words import CLUSTER, SYLLABIC, WORD, normalise

UNIT = regex.compile(rf"{WORD}|[{SYLLABIC}]|{CLUSTER}", regex.V1)
"""A word, or a syllable where no space shows where a word ends."""

LATIN = "Latin"
_SCRIPTS = (
    "Latin Han Hiragana Katakana Hangul Cyrillic Greek Arabic Hebrew Devanagari Bengali Tamil Telugu Thai Lao Khmer "
    "Myanmar Georgian Armenian Ethiopic"
)
_SCRIPT = regex.compile("|".join(rf"(?P<{name}>\p{{{name}}})" for name in _SCRIPTS.split()) + r"|(?P<other>\p{L})")
_LATIN_LANGUAGES = {LATIN, "English", "Vietnamese", "other Latin"}


def same_language(one: str, other: str) -> bool:
    """A few keywords in Latin letters could be in any language that uses them."""
    languages = {_language(one), _language(other)} - {""}
    return len(languages) < 2 or (LATIN in languages and languages <= _LATIN_LANGUAGES)


def _language(text: str) -> str:
    units = UNIT.findall(text)
    # Names keep their spelling in every language, so they are no evidence.
    words = [normalise(unit) for unit in [unit for unit in units if unit == unit.lower()] or units]
    scripts = Counter(found.lastgroup or "" for word in words if (found := _SCRIPT.match(word)))
    script = max(scripts, key=scripts.__getitem__, default="")
    if script in ("Han", "Hiragana", "Katakana"):
        return "Japanese" if scripts["Hiragana"] else "Chinese"
    if script != LATIN:
        return script
    if stopwords.is_vietnamese(words) and 3 * sum(not word.isascii() for word in words) > len(words) > 1:
        return "Vietnamese"
    if stopwords.is_english(words):
        return "English"
    return "other Latin" if len(stopwords.function_words(words)) > 1 and not stopwords.is_vietnamese(words) else LATIN
