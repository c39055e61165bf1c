"""The values that a text plainly states for a record's fields. In doubt it finds none."""

import tomllib
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise
from typing import Any

import regex

from entities_app.values.fields import Field, FieldType
from memory_app.language.sentences import split_sentences
from rollbook_core.search import stopwords
from rollbook_core.search.words import SPACED, fold, normalise

READ_CHARACTERS = 4_000

_EDGE = rf"(?:(?<!{SPACED})|(?!{SPACED}))"
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?P<name>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>\d{4})"
_MULTIPLES = {"k": 3, "thousand": 3, "nghìn": 3, "千": 3, "万": 4, "million": 6, "triệu": 6, "亿": 8, "tỷ": 9}
_PATTERNS = {
    FieldType.EMAIL: r"[a-z0-9._%+-]+@[a-z0-9-]+(?:\.[a-z0-9-]+)+",
    FieldType.URL: r"(?<![@.])(?:https?://)?(?:[a-z0-9-]+\.)+[a-z]{2,}(?![@a-z])(?:[/:?][!-~]*[a-z0-9/])?",
    FieldType.PHONE: r"(?!\d{4}-\d\d-\d\d|\d\d?[.-]\d\d?[.-]\d{4}\b)\+?\(?\d(?:\)?[ .-]?\(?\d){6,14}",
    FieldType.DATE: (
        rf"{_YEAR}[-/年] ?(?P<month>\d\d?) ?[-/月] ?{_DAY}[日号]?|{_DAY} (?:of )?{_MONTH},? {_YEAR}"
        rf"|{_MONTH} {_DAY},? {_YEAR}|{_DAY} th[áa]ng (?P<month>\d\d?),? (?:n[ăa]m )?{_YEAR}"
        rf"|(?P<either>\d\d?)[/.-](?P<other>\d\d?)[/.-]{_YEAR}"
    ),
    FieldType.NUMBER: rf"(?<![\d.,-])(?P<digits>\d+(?:[.,]\d+)*)(?: ?(?P<multiple>{'|'.join(_MULTIPLES)}))?",
}
_VALUE = "\ue000"
"""Stands for a value in a clause."""
_OWN = "customer"
"""Stands for a name of the record."""
_QUESTION = regex.compile(r"[?？]\W*$|^\W*(?:is|are|am|was|were|has|have|had|can)\b", regex.IGNORECASE)
_CLAUSE_END = regex.compile(r"[,;，；]| [-–—] ")
_MEANINGFUL = regex.compile(r"[\p{L}\p{N}%<>~]|(?<=\ue000)\+|-(?=\ue000)")
_TO = regex.compile(r"(?:\bto|lên|len|sang|xuống|xuong|thành|thanh|[成到至为為])[^\ue000]*\ue000[^\ue000]*$")
_BY = regex.compile(r"(?:\b(?:by|up|down|tăng|giảm)|(?:增加|减少)了?)\W*$")
_CONTACT = (FieldType.EMAIL, FieldType.PHONE, FieldType.URL)


@dataclass(frozen=True)
class Stated:
    field: Field
    value: Any
    sentence: str


def stated_values(text: str, fields: Sequence[Field], names: Sequence[str]) -> list[Stated]:
    """`names` are what the record may be called. Of two values for one field, the later counts."""
    found: dict[tuple[str, Any], Stated] = {}
    # In "Phone House" or "Will Tran", a listed word stands for the record only within its whole name.
    parts = {word for name in names for word in _words_of(name)}
    own = frozenset({*map(normalise, names), *(word for word in parts if not _is_listed(word))})
    for before, sentence in pairwise(["", *split_sentences(text[:READ_CHARACTERS])]):
        if _any_of(_listed("third_persons")).search(sentence) and _brings_in_someone(before, own):
            continue
        readings = [each for field in fields for each in _read(sentence, field, own)]
        for weight, place, stated in readings:
            rivals = [w for w, at, other in readings if at == place and other is not stated]
            if weight > max(rivals, default=-1):
                found[stated.field.name, stated.field.many and stated.value] = stated
    return list(found.values())


def _brings_in_someone(sentence: str, own: frozenset[str]) -> bool:
    """Whether a "he" or "she" in the next sentence may be another than the record."""
    plain = normalise(sentence)
    of_the_record = _any_of(own | _listed("third_persons")).search(plain)
    return bool(plain and (not of_the_record or _any_of(_listed("others")).search(plain)))


def _read(sentence: str, field: Field, own: frozenset[str]) -> Iterator[tuple[int, int, Stated]]:
    """Each value that may be this field's, with how surely the field is meant, and where the value stands."""
    if field.type not in (*_PATTERNS, FieldType.CHOICE):
        return
    text = unicodedata.normalize("NFKC", sentence).replace("’", "'").replace(_VALUE, " ")
    pattern = _any_of(frozenset(field.choices)) if field.choices else _pattern(field.type)
    values = list(pattern.finditer(text))
    if not values or _QUESTION.search(text):
        return
    marked = _any_of(own).sub(f" {_OWN} ", normalise(pattern.sub(_VALUE, text)))
    rest = _pattern(FieldType.URL).sub(" ", _pattern(FieldType.EMAIL).sub(" ", marked)).replace("n't", " not")
    if _in_doubt(rest):
        return
    for clause in _clauses(marked):
        here, values = values[: clause.count(_VALUE)], values[clause.count(_VALUE) :]
        weight = _weigh(clause, field) if here else None
        if weight is not None:
            # In "to Gold from Silver" the new value comes first.
            new = here[-1] if _TO.search(clause) else here[0]
            if (value := _value(new, field, text)) is not None:
                yield weight, new.start(), Stated(field, value, sentence)


def _clauses(text: str) -> list[str]:
    return _CLAUSE_END.split(_any_of(_listed("joints")).sub(",", text))


def _in_doubt(sentence: str) -> bool:
    """A clause about the value that went before may well be negative."""
    clauses = [clause for clause in _clauses(sentence) if not _any_of(_listed("earlier")).search(clause)]
    # In "I misread it, the correct number is", the doubt is about what was said before.
    corrects = _any_of(_listed("correct")).search
    right = next((at for at, each in enumerate(clauses) if _VALUE in each and corrects(each)), 0)
    slips = [each if _VALUE in each else _any_of(_listed("slips")).sub(" ", each) for each in clauses[:right]]
    present = ",".join([*slips, *clauses[right:]])
    # In "talk to Bob, his email is", the earlier clause has brought in someone else.
    first = _any_of(_listed("third_persons")).search(sentence)
    before = "".join(_clauses(sentence[: first.start()])[:-1]) if first else ""
    unclear = _MEANINGFUL.search(before) and not _any_of(frozenset({_OWN})).search(before)
    return bool(unclear or _any_of(_listed("others")).search(sentence) or _any_of(_listed("doubts")).search(present))


def _weigh(clause: str, field: Field) -> int | None:
    """How many words of the clause name the field. None if the clause does not plainly state a value."""
    *leading, _ = (part.rstrip() for part in clause.split(_VALUE))
    before, origins = leading[0], sum(_ends_with(_bare(part), _listed("origins")) for part in leading)
    to = any(_TO.search(part + _VALUE) for part in leading)
    if len(leading) - origins != 1 or origins > to or _BY.search(before):
        return None
    if _any_of(_listed("past")).search(clause) and not (to or field.type == FieldType.DATE):
        return None
    if field.type in _CONTACT and _any_of(_listed("elsewhere")).search(" ".join(clause.split())):
        return None
    general, parts, described = _vocabulary(field)
    plain = _listed("selves") | _listed("leads") | _listed("fillers")
    if _MEANINGFUL.search(_any_of(plain.union(general, described, *parts)).sub(" ", clause)):
        return None
    named = sum(bool(_any_of(part).search(clause)) for part in parts)
    pointed = len(set(_any_of(described).findall(clause)))
    if field.type in _CONTACT:
        meant = bool(named or _any_of(general).search(clause)) and (named == len(parts) or pointed > 0)
    elif field.type == FieldType.CHOICE:
        someone = _any_of(_listed("selves")).search(before)
        if not someone and _any_of(_listed("copulas")).search(clause.rpartition(_VALUE)[2]):
            return None
        meant = bool(named or clause.count(_VALUE) == 2 or ((someone or to) and _states_choice(before)))
    else:
        meant = 0 < named == len(parts) or pointed > 0
    return 2 * named + pointed if meant else None


def _states_choice(before: str) -> bool:
    """A choice follows "we are a", and not "we have a". "On the" needs the field's name, as in "on the Gold plan"."""
    return _ends_with(_bare(before), _listed("leads")) and not before.endswith("on the")


def _bare(before: str) -> str:
    return regex.sub(r" (?:an?|the|gói|hạng)$|[的了]$| ?\p{Sc}$", "", before)


def _ends_with(text: str, phrases: frozenset[str]) -> bool:
    return any(found.end() == len(text) for found in _any_of(phrases).finditer(text))


def _value(found: regex.Match[str], field: Field, sentence: str) -> Any:
    if field.type == FieldType.CHOICE:
        return next((each for each in field.choices if normalise(found[0]) in _spellings(each)), None)
    if field.type == FieldType.DATE:
        return _date(found, day_first=_vietnamese(sentence))
    if field.type == FieldType.NUMBER:
        return _number(found, decimal_comma=_vietnamese(sentence))
    return found[0]


def _vietnamese(sentence: str) -> bool:
    return stopwords.is_vietnamese(regex.findall(r"\p{Latin}+", normalise(sentence)))


def _date(found: regex.Match[str], *, day_first: bool) -> str | None:
    if found["either"]:
        day, month = int(found["either"]), int(found["other"])
        if not day_first and day != month and max(day, month) <= len(_MONTHS):
            return None
        day, month = (day, month) if month <= len(_MONTHS) else (month, day)
    else:
        day = int(found["day"])
        month = _MONTHS.index(found["name"][:3].lower()) + 1 if found["name"] else int(found["month"])
    with suppress(ValueError):
        return date(int(found["year"]), month, day).isoformat()
    return None


def _number(found: regex.Match[str], *, decimal_comma: bool) -> int | float | None:
    digits = found["digits"].translate(str.maketrans(".,", ",.")) if decimal_comma else found["digits"]
    # In "1.200" the point may as well group thousands.
    if not regex.fullmatch(r"(?:\d{1,15}|\d{1,3}(?:,\d{3}){1,4})(?:\.\d\d?)?", digits):
        return None
    number = Decimal(digits.replace(",", "")).scaleb(_MULTIPLES.get((found["multiple"] or "").lower(), 0))
    return int(number) if number == int(number) else float(number)


@lru_cache(maxsize=1_000)
def _vocabulary(field: Field) -> tuple[frozenset[str], list[frozenset[str]], frozenset[str]]:
    """The words for any field of its type, those for each other part of its name, and those of its description."""
    general = _listed("types", field.type)
    groups = [_listed("names", name) for name in _lists()["names"]]
    name = _any_of(general).sub(" ", normalise(regex.sub(r"_|(?<=\p{Ll})(?=\p{Lu})", " ", field.name)))
    known = _any_of(frozenset().union(*groups))

    def with_namesakes(word: str) -> frozenset[str]:
        namesakes = (group for group in groups if any(word in _spellings(each) for each in group))
        return frozenset({word, word + "s", word.removesuffix("s") or word}).union(*namesakes)

    def telling(text: str) -> list[str]:
        text = normalise(text)
        plain = stopwords.ENGLISH | _listed("selves") | _listed("leads") | _listed("fillers") | general
        words = [*known.findall(text), *_words_of(known.sub(" ", text))]
        return sorted((word for word in words if word not in plain or known.fullmatch(word)), key=text.find)

    described = frozenset().union(*map(with_namesakes, telling(field.description)))
    return general, [with_namesakes(word) for word in telling(name)], described


def _words_of(text: str) -> list[str]:
    return regex.findall(r"[\p{L}\p{M}\p{N}]+", normalise(text))


@cache
def _lists() -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "stating.toml").read_text(encoding="utf-8"))


@cache
def _listed(name: str, entry: str = "") -> frozenset[str]:
    listed = _lists()[name][entry] if entry else _lists()[name]
    return frozenset(phrase.strip() for phrase in listed.split(","))


def _is_listed(word: str) -> bool:
    lists = [_listed(name) for name in ("doubts", "others", "leads", "origins", "joints")]
    return any(word in each for each in [*lists, *(_listed("types", name) for name in _lists()["types"])])


@cache
def _pattern(field_type: str) -> regex.Pattern[str]:
    return regex.compile(rf"{_EDGE}(?:{_PATTERNS[FieldType(field_type)]}){_EDGE}", regex.V1 | regex.IGNORECASE)


def _spellings(phrase: str) -> set[str]:
    """Vietnamese is often typed without accents. Some words would then be too many others."""
    plain = normalise(phrase)
    return {plain} if fold(plain) in _listed("need_accents") else {plain, fold(plain)}


@lru_cache(maxsize=2_000)
def _any_of(phrases: frozenset[str]) -> regex.Pattern[str]:
    """Finds the longest of these phrases, as whole words. Without any, it finds nothing."""
    spellings = {spelling for phrase in phrases for spelling in _spellings(phrase)} or {"\0"}
    return regex.compile(rf"{_EDGE}\L<any>{_EDGE}", regex.V1 | regex.IGNORECASE, any=spellings)
