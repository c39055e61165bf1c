"""The forms under which the inflections of one word meet."""

from functools import lru_cache
from importlib.resources import files

import regex
from Stemmer import Stemmer

from rollbook_core.search.words import fold

# A word alone shows its script but not its language, so each script gets the stemmer of its commonest one.
_STEMMERS = {
    "Latin": "english",
    "Cyrillic": "russian",
    "Greek": "greek",
    "Devanagari": "hindi",
    "Tamil": "tamil",
    "Armenian": "armenian",
}
_SCRIPT = regex.compile("|".join(rf"(?P<{language}>\p{{{script}}})" for script, language in _STEMMERS.items()))

# A question says "did she buy" where its answer says "bought", and no stemmer joins the two.
_BASE_FORMS = {
    form: base
    for base, *forms in map(str.split, (files(__package__) / "irregular_english.txt").read_text().splitlines())
    for form in forms
}

# Arabic and Hebrew attach particles to the front of a word, and inflect it by its vowels.
_SEMITIC = regex.compile(r"[\p{Arabic}\p{Hebrew}]")
_SEMITIC_STEM = regex.compile(
    r"(?:[وف]?(?:[بك]?ال|لل)(?=..)|[وה](?=...))?(...+?|..?)(?:ها|هم|ان|ات|ون|ين|يه|ه|ي|ا|ים|ות|ה)?"
)
_SEMITIC_PREFIXES = regex.compile(r"^[وفبلستمنובלמשכה]+?(?=.{3}$)|^[وفبلستمنובלמשכה]{1,2}(?=.{3})")
_SEMITIC_VOWELS = regex.compile("[اويءוי]")

ROOT_LENGTHS = (4, 6)
LONGEST_WORD = 64


def stem(word: str) -> str:
    """The stem of a normalised word, without accents."""
    return _stem(word) if len(word) <= LONGEST_WORD else fold(word)


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    if _SEMITIC.match(word) and (parts := _SEMITIC_STEM.fullmatch(fold(word))):
        return parts[1]
    if not (script := _SCRIPT.match(word)):
        return fold(word)
    # A stemmer holds state, so threads cannot share one. Only the English one cannot read accents.
    stemmer = Stemmer(script.lastgroup, 0)
    if script["english"]:
        word = _BASE_FORMS.get(fold(word), fold(word))
    return fold(stemmer.stemWord(word))


def roots(stem: str) -> list[str]:
    """Rougher forms of a stem, for the languages that its stemmer does not know: most inflect at a word's end."""
    if _SEMITIC.match(stem):
        consonants = _SEMITIC_PREFIXES.sub("", _SEMITIC_VOWELS.sub("", stem))
        return [consonants] if len(consonants) >= 3 else []
    if any(map(str.isdigit, stem)):
        return []
    return [stem[:length] for length in ROOT_LENGTHS if len(stem) >= length]
