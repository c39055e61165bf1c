"""The terms under which a text is indexed, and those that a query looks up."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

import regex
from Stemmer import Stemmer

from rollbook_core.search import stopwords
from rollbook_core.search.spellings import Spelling, codes, simplified
from rollbook_core.search.words import CLUSTER, CLUSTERED, SYLLABIC, WORD, fold, normalise, stable_hash

# The forms under which the inflections of one word meet.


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
    if word.isascii():
        return str(Stemmer("english", 0).stemWord(_BASE_FORMS.get(word, word))) if word[:1].isalpha() else word
    if _SEMITIC.match(word) and (parts := _SEMITIC_STEM.fullmatch(fold(word))):
        return parts[1]
    if not (script := _SCRIPT.match(word)):
        return fold(word)
    # A stemmer holds state, so threads cannot share one. Only the English one cannot read accents.
    stemmer = Stemmer(script.lastgroup, 0)
    if script["english"]:
        word = _BASE_FORMS.get(fold(word), fold(word))
    return fold(stemmer.stemWord(word))


def stems(words: Sequence[str]) -> list[str]:
    """Of many words that will hardly come again, and so stay out of the cache."""
    if not "".join(words).isascii():
        return list(map(_stem.__wrapped__, words))
    return list(Stemmer("english", 0).stemWords([_BASE_FORMS.get(word, word) for word in words]))


def roots(stem: str) -> list[str]:
    """Rougher forms of a stem, for the languages that its stemmer does not know: most inflect at a word's end."""
    if not stem.isascii() and _SEMITIC.match(stem):
        consonants = _SEMITIC_PREFIXES.sub("", _SEMITIC_VOWELS.sub("", stem))
        return [consonants] if len(consonants) >= 3 else []
    if not stem.isalpha() and any(map(str.isdigit, stem)):
        return []
    return [stem[:length] for length in ROOT_LENGTHS if len(stem) >= length]


_TOKEN = regex.compile(
    rf"(?P<word>{WORD})(?:['’](?:s|t|d|m|ll|re|ve)\b)?"
    rf"|(?P<syllables>[{SYLLABIC}]+)|(?P<clusters>{CLUSTERED}+)|(?P<symbol>\p{{Extended_Pictographic}})",
    regex.V1,
)
# The same for a text in ASCII, which Python's own engine reads three times as fast.
_ASCII_TOKEN = re.compile(r"([a-z0-9]+(?:(?<=\b[a-z])(?:\+\+|#)(?!\w))?)(?:'(?:s|t|d|m|ll|re|ve)\b)?", re.ASCII)
_SYLLABLE = regex.compile(".")
_CLUSTER = regex.compile(CLUSTER, regex.V1)
# What makes the "IT" of IT-2041 and of it@example.com no pronoun.
_REST_OF_ID = re.compile(r"[@_]|-\d")
_CODE = re.compile(r"(?!(?:19|20)\d\d$)(?=(?:\D*\d){3})\w{4}")
_MOST_KEYWORDS = 3
# A longer text may hold a word of any length, which no cache should keep.
_CACHED_TEXT = 1_000
_SHORT_WORD = 3
_LONGEST_NAME = 4
# A name in these scripts may have a space after its family name. Korean has one after every word too.
_SPACE_IN_NAME = regex.compile(r"(?<=\p{Han}|(?<!\p{Hangul})\p{Hangul})[ ·・]{1,2}(?=[\p{Han}\p{Hangul}])")
# A stop word is another term than its namesakes, such as the Vietnamese "do" or the "IT" of IT-2041.
_STOP_MARK = "~"

STOP_TERMS = frozenset(stable_hash(_STOP_MARK + stem(word)) for word in stopwords.ENGLISH)


class Kind(Enum):
    WORD = auto()
    SYLLABLE = auto()  # A syllable of Vietnamese, or a character of Chinese, Japanese or Korean.
    CLUSTER = auto()  # A consonant with its vowels, in Thai, Lao, Khmer or Burmese.
    ROOT = auto()  # A rougher form of a word or a syllable.
    PHRASE = auto()  # Two words or syllables in a row, or three clusters.
    CLUSTER_PAIR = auto()
    FUNCTION = auto()  # Likely a function word. It is still looked up, since the guess may be wrong.
    CODE = auto()  # A part number, an amount or the like, without its separators.
    NAME = auto()  # A name without its spaces.
    SLIP = auto()  # What a mistyped word may stand for. Only a query has these.


_CLUSTER_KIND = Kind.CLUSTER


@dataclass(frozen=True, slots=True)
class DocumentTerms:
    counts: dict[int, int]
    length: int


@dataclass(frozen=True, slots=True)
class QueryTerm:
    hash: int
    kind: Kind
    covers: tuple[int, ...]  # The words, syllables or clusters that it stands for. Function words are left out.
    typed: str = field(default="", compare=False)  # A word before it was stemmed.

    @property
    def is_code(self) -> bool:
        """Whether it is a code, or a long number that is no year."""
        return self.kind is Kind.CODE or (self.kind is not Kind.PHRASE and bool(_CODE.match(self.typed)))


class _Unit(NamedTuple):
    """A word, a syllable or a cluster."""

    text: str
    kind: Kind
    plain: str  # Without accents, as phrases hold it.
    roots: Sequence[str] = ()
    stop: bool = False  # An English stop word.
    function: bool = False  # A function word of another language.
    follows: bool = False  # It forms a phrase with the unit before it.
    typed: str = ""


class _Joined(NamedTuple):
    """Several units, written as one word."""

    text: str
    kind: Kind
    units: range


_Token = Any
"""A match of `_TOKEN`, whose first group is its word, if it is one."""

term_hash = lru_cache(maxsize=100_000)(stable_hash)


def document_terms(text: str) -> DocumentTerms:
    """Stop words are among them, for the query that has nothing else, but add nothing to the length."""
    units, joined = _read(text)
    terms, before, length = [], "", 0
    for at, (own, kind, plain, rough, stop, _, follows, _) in enumerate(units):
        terms.append(own)
        terms += rough
        if follows:
            terms.append(f"{before} {plain}")
            if kind is _CLUSTER_KIND and units[at - 1].follows:
                terms.append(f"{units[at - 2].plain} {terms[-1]}")
        before, length = plain, length + (not stop)
    terms += [each.text for each in joined]
    return DocumentTerms(Counter(map(term_hash if len(text) < _CACHED_TEXT else stable_hash, terms)), length)


def query_terms(text: str) -> tuple[QueryTerm, ...]:
    units, joined = _read(text)
    if all(unit.stop or unit.function for unit in units):
        units = [
            unit._replace(stop=False, function=False, roots=[unit.plain] if unit.stop else unit.roots) for unit in units
        ]
    terms: dict[str, QueryTerm] = {}
    hashed = term_hash if len(text) < _CACHED_TEXT else stable_hash
    for term, kind, parts in _terms(units, joined):
        covers = tuple([hashed(unit.text) for unit in parts if not (unit.stop or unit.function) or kind is Kind.CODE])
        # Where one word is the root of another, it stands for itself.
        if covers and (term not in terms or terms[term].kind is Kind.ROOT):
            terms[term] = QueryTerm(hashed(term), kind, covers, parts[0].typed)
    for unit in units:
        if unit.function and not unit.stop:
            terms.setdefault(unit.text, QueryTerm(hashed(unit.text), Kind.FUNCTION, ()))
    return tuple(terms.values())


def _terms(units: Sequence[_Unit], joined: Sequence[_Joined]) -> Iterator[tuple[str, Kind, Sequence[_Unit]]]:
    """The terms of `document_terms`, each with the units that it is made of."""
    for at, unit in enumerate(units):
        yield unit.text, unit.kind, (unit,)
        for root in unit.roots:
            yield root, Kind.ROOT, (unit,)
        if unit.follows:
            before = units[at - 1]
            pair = f"{before.plain} {unit.plain}"
            yield pair, Kind.CLUSTER_PAIR if unit.kind is Kind.CLUSTER else Kind.PHRASE, (before, unit)
            if unit.kind is Kind.CLUSTER and before.follows:
                yield f"{units[at - 2].plain} {pair}", Kind.PHRASE, units[at - 2 : at + 1]
    for each in joined:
        yield each.text, each.kind, units[each.units.start : each.units.stop]


def _read(text: str) -> tuple[list[_Unit], list[_Joined]]:
    plain = normalise(text)
    tokens: list[_Token] = list((_ASCII_TOKEN if plain.isascii() else _TOKEN).finditer(plain))
    units, firsts = _units(plain, tokens)
    capitals = text if text.isascii() else unicodedata.normalize("NFKC", text)
    if len(capitals) != len(plain):
        capitals = "".join(letter.ljust(len(normalise(letter)), "_") for letter in capitals if normalise(letter))
    starts = [token.start() for token in tokens]
    capitalised = [
        token
        for token, start, first in zip(tokens, starts, firsts, strict=False)
        if capitals[start : start + 1].isupper() and token[1] and not units[first].stop
    ]
    spellings = dict.fromkeys(_names(capitalised), Kind.NAME) | dict.fromkeys(codes(plain, capitals), Kind.CODE)
    if not spellings:
        return units, []
    ends = [token.end() for token in tokens]
    return units, [
        _Joined(stem(word), kind, range(firsts[bisect_right(ends, start)], firsts[bisect_left(starts, end)]))
        for (word, start, end), kind in spellings.items()
    ]


def _names(capitalised: Sequence[_Token]) -> Iterator[Spelling]:
    """Each run of a few of these words in a row."""
    run: list[_Token] = []
    for word in capitalised:
        start, end = word.span(1)
        if run and word.string[run[-1].end(1) : start] not in (" ", "-", "'", "’"):
            run = []
        run = [*run[1 - _LONGEST_NAME :], word]
        for first in range(len(run) - 1):
            yield "".join([each[1] for each in run[first:]]), run[first].start(), end


def _units(plain: str, tokens: Sequence[_Token]) -> tuple[list[_Unit], list[int]]:
    """With the place of each token's first unit, and of the end."""
    words = [token[1] for token in tokens]
    stop_words, function_words, language = _language(list(filter(None, words)))
    has_ids = _REST_OF_ID.search(plain)
    units: list[_Unit] = []
    firsts = [0]
    open_phrase, name_goes_on = False, -1
    for token, word in zip(tokens, words, strict=True):
        if word:
            stop = word in stop_words and not (has_ids and _REST_OF_ID.match(plain, token.end()))
            read = _known_word if len(word) <= LONGEST_WORD else _word
            units.append(read(word, stop, word in function_words, open_phrase and not stop, language))
        elif token.lastgroup == "symbol":
            units.append(_Unit(token[0], Kind.WORD, token[0]))
        else:
            kind = Kind.CLUSTER if token.lastgroup == "clusters" else Kind.SYLLABLE
            units += _unspaced(token[0], kind, follows=token.start() == name_goes_on)
            name_goes_on = space.end() if (space := _SPACE_IN_NAME.match(plain, token.end())) else -1
        open_phrase = bool(word) and not stop
        firsts.append(len(units))
    return units, firsts


def _language(words: Sequence[str]) -> tuple[frozenset[str], frozenset[str], tuple[bool, bool, bool]]:
    """A text's stop words and function words, and whether it seems to be English, Vietnamese, or on no list."""
    stop_words = stopwords.english_stop_words(words)
    english = stopwords.is_english(words)
    function_words = frozenset() if english else stopwords.function_words(words)
    sentence, foreign = len(words) > _MOST_KEYWORDS, not all(map(str.isascii, words))
    # "My cat" could be Vietnamese too. It takes an accent or a few more words to tell.
    vietnamese = not stop_words and (sentence or foreign)
    # In a language that has no list, the shortest words are the likeliest to be function words.
    unlisted = sentence and foreign and not english and not function_words
    return stop_words, function_words, (english, vietnamese, unlisted)


def _word(word: str, stop: bool, function: bool, follows: bool, language: tuple[bool, bool, bool]) -> _Unit:
    english, vietnamese, unlisted = language
    plain = stem(word)
    if stop:
        return _Unit(_STOP_MARK + plain, Kind.WORD, plain, stop=True)
    if (vietnamese or not word.isascii()) and stopwords.is_vietnamese_syllable(word):
        # Accents tell a dozen syllables apart, so they count where they are typed.
        text, rough = (plain, ()) if word.isascii() else (_accented(word), (plain,))
        return _Unit(text, Kind.SYLLABLE if vietnamese else Kind.WORD, plain, rough, False, function, follows, plain)
    rough_forms = () if english else [f"{root}*" for root in roots(plain)]
    kind = Kind.SYLLABLE if unlisted and len(word) <= _SHORT_WORD and not word.isdigit() else Kind.WORD
    return _Unit(plain, kind, plain, rough_forms, False, function, follows, fold(word))


_known_word = lru_cache(maxsize=30_000)(_word)


def forget_words() -> None:
    """Words are users' text too, so no process keeps them for long."""
    for cached in (_stem, _known_word, term_hash, stopwords.known_syllable):
        cached.cache_clear()


def _accented(syllable: str) -> str:
    """The same for "hòa" and "hoà", which are two conventions for one word."""
    letters = unicodedata.normalize("NFD", syllable)
    return "".join(sorted(letters, key=lambda letter: unicodedata.combining(letter) and ord(letter)))


def _unspaced(run: str, kind: Kind, follows: bool) -> list[_Unit]:
    function = {at for found in stopwords.UNSPACED.finditer(run) for at in range(*found.span())}
    return [
        _Unit(unit[0], kind, unit[0], function=unit.start() in function, follows=follows or unit.start() > 0)
        for unit in (_CLUSTER if kind is Kind.CLUSTER else _SYLLABLE).finditer(simplified(run))
    ]
