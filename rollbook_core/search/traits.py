"""What ranking notices about a text apart from its terms, as the bits of one number.

The cue words are English, Vietnamese and Chinese. A text in another language has none, which costs it nothing against
the others in that language.
"""

import re
from enum import IntEnum

import regex

from rollbook_core.search import stopwords
from rollbook_core.search.words import normalise

ASKS, ENDS_ASKING, FIRST_PERSON, TELLS_TIME = (1 << bit for bit in range(4))
DETAILS_SHIFT, MOST_DETAILS = 4, 4
LANGUAGE_SHIFT = 8

_READ_CHARACTERS = 2_000
_SAMPLE_CHARACTERS = 300
_PLAINLY_ENGLISH = 0.35


class Language(IntEnum):
    """Roughly, since it only tells whether two texts could share words. The other scripts follow these."""

    UNKNOWN = 0
    SOME_LATIN = 1
    ENGLISH = 2
    VIETNAMESE = 3
    OTHER_LATIN = 4


_SCRIPTS = ("Han", "Hangul", "Thai", "Cyrillic", "Greek", "Arabic", "Hebrew", "Devanagari")
_SCRIPT = regex.compile("|".join(rf"(\p{{{script}}}{{2}})" for script in _SCRIPTS) + r"|([^\p{Latin}\P{L}]{2})")
_LATIN_WORD = regex.compile(r"\p{Latin}+")
_QUESTION = re.compile(r"[?？؟]|[吗嗎呢]$")
# What a client appends in brackets, such as the caption of a picture, is no part of what was said.
_ENDS_ASKING = regex.compile(r"(?:[?？؟]|[吗嗎呢])\W{0,3}(?:\[[^\[\]]*\])?$")
_WORD = re.compile(r"\w+")
_FIRST_PERSON_WORDS = frozenset(["i", "my", "me", "we", "our", "tôi", "toi", "mình", "tớ", "tui"])
_FIRST_PERSON = re.compile("[我咱]")
_TIME_WORDS = frozenset(
    """yesterday today tomorrow tonight ago last next recently morning weekend year years month months week weeks
    monday tuesday wednesday thursday friday saturday sunday hôm tuần tháng năm ngày vừa hồi""".split()  # noqa: SIM905
)
_YEAR = re.compile(r"(?:19|20)(?<!\d..)\d\d(?!\d)")
_TIME = re.compile(r"[昨今明前后後][天晚年]|[上下这這本][个個]?(?:[周週月]|星期)|去年|最近|刚|剛|[月号號]")
_DETAIL = regex.compile(r"(?<=[\p{Ll},] )\p{Lu}\p{Ll}|(?<=\p{Han})[A-Za-z]|\d+|[《「]")
# The same for a text in ASCII, in a quarter of the time.
_ASCII_DETAIL = re.compile(r"[A-Z0-9](?:(?<=[0-9])[0-9]*|(?<=[a-z,] .)[a-z])")
_WHEN = regex.compile(
    r"\b(?:when|how long|(?:what|which) (?:year|month|date|day|time)|(?:khi|lúc|luc|ngày|hôm|năm|tháng) n[àa]o"
    r"|bao (?:giờ|gio|lâu|lau))\b|什[么麼][时時]候|何[时時]|哪一?[天年]|[几幾][月号號点點]|多久"
)
_SEVERAL = regex.compile(
    r"\b(?:(?:what|which) (?:\w+ ){0,3}?\w+s (?:has|have|does|do|did|are)|how many|are|both|những|các|mấy)\b"
    r"|哪些|[几幾][个個次]|都"
)


def traits_of(text: str) -> int:
    text = text[:_READ_CHARACTERS]
    plain = normalise(text)
    asks, words, beyond_ascii = bool(_QUESTION.search(plain)), set(_WORD.findall(plain)), not text.isascii()
    first_person = words & _FIRST_PERSON_WORDS or (beyond_ascii and _FIRST_PERSON.search(plain))
    time = words & _TIME_WORDS or _YEAR.search(plain) or (beyond_ascii and _TIME.search(plain))
    return (
        ASKS * asks
        | ENDS_ASKING * bool(asks and _ENDS_ASKING.search(plain[-_SAMPLE_CHARACTERS:].rstrip()))
        | FIRST_PERSON * bool(first_person)
        | TELLS_TIME * bool(time)
        | min(len((_DETAIL if beyond_ascii else _ASCII_DETAIL).findall(text)), MOST_DETAILS) << DETAILS_SHIFT
        | language_of(plain) << LANGUAGE_SHIFT
    )


def asks_when(query: str) -> bool:
    return bool(_WHEN.search(normalise(query[:_READ_CHARACTERS])))


def asks_for_several(query: str) -> bool:
    return bool(_SEVERAL.search(normalise(query[:_READ_CHARACTERS])))


def language_of(text: str) -> int:
    sample = normalise(text[:_SAMPLE_CHARACTERS])
    words = sample.split() if sample.isascii() else _LATIN_WORD.findall(sample)
    scripts = [] if sample.isascii() else [found.lastindex or 0 for found in _SCRIPT.finditer(sample)]
    if len(scripts) > len(words):
        return max(Language) + max(set(scripts), key=scripts.count)
    if len(words) < 3:
        return Language.SOME_LATIN if words else Language.UNKNOWN
    # The lists of all the other languages are slow to ask, and plain English shows without them.
    if sum(map(stopwords.ENGLISH.__contains__, words)) >= _PLAINLY_ENGLISH * len(words) or stopwords.is_english(words):
        return Language.ENGLISH
    if stopwords.is_vietnamese(words):
        return Language.VIETNAMESE
    return Language.OTHER_LATIN if stopwords.function_words(words) else Language.SOME_LATIN


def differ(language: int, other: int) -> bool:
    """Whether two texts are plainly in different languages."""
    vague = Language.SOME_LATIN in (language, other) and max(language, other) <= Language.OTHER_LATIN
    return language != other and Language.UNKNOWN not in (language, other) and not vague
