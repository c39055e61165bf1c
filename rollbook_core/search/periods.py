"""The days, months and years that a query names, in English, Vietnamese, Chinese, Japanese, Korean or figures."""

import calendar
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta

import regex

from rollbook_core.search.spellings import simplified
from rollbook_core.search.words import fold, normalise

# Stands in for the year of "8 May". It is a leap year, so that every day is in it.
_ANY_YEAR = 2000


@dataclass(frozen=True, slots=True)
class Period:
    """From the `first` day to the `last`, both included. One named without its year comes round `yearly`."""

    first: date
    last: date
    yearly: bool = False

    def covers(self, moment: datetime, days_after: int = 0) -> bool:
        day = moment.date().replace(year=_ANY_YEAR) if self.yearly else moment.date()
        since_first = (day - self.first).days
        # Early January follows December.
        return 0 <= (since_first % 366 if self.yearly else since_first) <= (self.last - self.first).days + days_after


_MONTH_NUMBERS = {name: n for n, name in enumerate(regex.findall("...", "janfebmaraprmayjunjulaugsepoctnovdec"), 1)}
_VIETNAMESE_NUMBERS = {
    "muoi mot": 11, "muoi hai": 12, "muoi": 10, "mot": 1, "gieng": 1, "hai": 2, "ba": 3, "tu": 4, "bay": 7, "tam": 8,
    "chin": 9, "chap": 12, "nam": 5, "sau": 6,
}  # fmt: skip
_HAN_DIGITS = str.maketrans("〇零一二三四五六七八九", "00123456789")

_FULL_NAME = "january|february|april|june|july|august|september|october|november|december"
_NAME = rf"(?P<month>{_FULL_NAME}|march|may|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\b\.?"
_YEAR = r"(?P<year>(?:19|20)\d\d)(?!\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_MONTH = r"(?P<month>\d\d?)(?!\d)"
_HAN_NUMBER = r"\d\d?|[一二三四五六七八九十]{1,3}"
_HAN_YEAR = r"(?P<year>\d{4}|[〇零一二三四五六七八九]{4}) ?[年년]"
# Not the middle of a word, a number or an id such as INV-2041.
_START = r"(?<![a-z\d#$€£]|[a-z\d][-/.,_])"

# The more exact forms come first, and each takes its text out of the query.
_DATES = [
    regex.compile(_START + form)
    for form in (
        rf"{_YEAR}[-/.]{_MONTH}[-/.](?P<day>\d\d?)(?!\d)",
        rf"(?P<day>\d\d?)(?P<either_order>[-/.]){_MONTH}[-/.]{_YEAR}",
        rf"ngay (?P<day>\d\d?)[-/]{_MONTH}",
        rf"(?:(?P<day>\d\d?) )?thang (?:{_MONTH}|(?P<month>{'|'.join(_VIETNAMESE_NUMBERS)})\b)"
        rf"(?:(?:,? nam |, | |[-/]){_YEAR})?",
        rf"(?:{_HAN_YEAR} ?)?(?P<month>{_HAN_NUMBER}) ?[月월](?: ?(?P<day>{_HAN_NUMBER}) ?[日号일])?",
        rf"{_DAY}[ -]?(?:of )?{_NAME}(?:(?:, ?|[ -]){_YEAR})?",
        rf"{_NAME} (?:the )?{_DAY}(?:,? ?{_YEAR})?",
        rf"{_NAME},? (?:of )?{_YEAR}",
        rf"(?P<month>{_FULL_NAME})\b",
        # "May" and "march" are also verbs, and "Jan" is a name.
        rf"(?<=\b(?:in|during|since|until|last|this|early|late|mid|of)[ -]){_NAME}",
        rf"{_YEAR}[-/](?P<month>\d\d)(?![\d-])",
        rf"{_MONTH}/{_YEAR}",
        _HAN_YEAR,
        rf"{_YEAR}(?![a-z%]|[-.,]\d)",
    )
]

# How many of which unit lie between now and the period.
_RELATIVE = {
    phrase: (unit, back)
    for unit, by_distance in {
        "day": ("today|this morning|tonight|hom nay|sang nay|今天|今日",
                "yesterday|last night|hom qua|toi qua|昨天|昨日|昨晚", "day before yesterday|hom kia|前天"),
        "week": ("this week|tuan nay|本周|这周", "last week|tuan truoc|tuan roi|上周|上星期|上个星期"),
        "month": ("this month|thang nay|本月|这个月", "last month|thang truoc|thang roi|上个月|上月"),
        "year": ("this year|nam nay|今年", "last year|nam ngoai|去年", "前年"),
    }.items()
    for back, phrases in enumerate(by_distance)
    for phrase in phrases.split("|")
}  # fmt: skip
_RELATIVE_PHRASE = regex.compile(
    rf"(?<![a-z])(?:(?P<phrase>{'|'.join(_RELATIVE)})(?![a-z]| of\b)"
    r"|(?P<back>\d{1,3}) ?(?:(?P<unit>day|week|month|year)s? ago|(?P<unit>ngay|tuan|thang|nam) truoc"
    r"|个?(?P<unit>[天周月年])前))"
)
_UNITS = {"ngay": "day", "天": "day", "tuan": "week", "周": "week", "thang": "month", "月": "month"}

# A stretch that ends now, such as "the last 3 days".
_COUNTS = {
    word: count
    for count, words in enumerate(
        ("one mot", "two couple hai 两", "three few several ba vai may 几", "four bon", "five nam", "six sau",
         "seven bay", "eight tam", "nine chin", "ten muoi", "eleven", "twelve"), 1)
    for word in words.split()
} | {"fourteen": 14, "fifteen": 15, "twenty": 20, "thirty": 30, "sixty": 60, "ninety": 90}  # fmt: skip
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)}|[一二三四五六七八九十]{{1,3}})"
_DAYS = {
    unit: days
    for days, units in {1 / 24: "hour gio tieng 小时", 1: "day ngay hom 天 日", 7: "week tuan 周 星期 礼拜",
                        31: "month thang 月", 366: "year nam 年"}.items()
    for unit in units.split()
}  # fmt: skip
_UNIT = rf"(?P<unit>{'|'.join(_DAYS)})"
_RECENT = regex.compile(
    rf"(?<![a-z\d])(?:(?:last|past|previous) {_COUNT}(?: of)?[ -]?{_UNIT}s?\b(?! of\b)|past {_UNIT}\b"
    rf"|{_COUNT} ?{_UNIT} (?:vua qua|vua roi|qua|gan day|gan nhat|tro lai day|nay)\b"
    r"|(?P<unit>tuan|thang) (?:vua )?qua\b)"
    rf"|(?:最近|过去|近|这(?=[\d两几三四五六七八九十]))的? ?{_COUNT} ?个?{_UNIT}|{_COUNT} ?个?{_UNIT}以来"
)
# Every form above holds one of these. Most queries hold none, and are done after this one scan.
_HINT = regex.compile(
    r"[\d年月天日周晚期时]|\b(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec|to(?:day|night)|yesterday|last|this|past|previous|ago"
    r"|ngay|thang|tuan|truoc|hom|nay|qua|ngoai)"
)
# Without their accents, these would read as June, as a month and as last night.
_LOOK_ALIKES = regex.compile("tháng sau|th[ăắằẳặ]ng|tôi qua")


def named_periods(query: str, now: datetime) -> list[Period]:
    text = simplified(fold(_LOOK_ALIKES.sub("|", normalise(query))))
    if not _HINT.search(text):
        return []
    text = " ".join(text.split())
    periods = [_recent(match, now) for match in _RECENT.finditer(text)]
    text = _RECENT.sub("|", text)
    periods += [_relative(match, now.date()) for match in _RELATIVE_PHRASE.finditer(text)]
    text = _RELATIVE_PHRASE.sub("|", text)
    for form in _DATES:
        if matches := list(form.finditer(text)):
            periods += [period for match in matches for period in _readings(match.groupdict())]
            text = form.sub("|", text)
    return list(dict.fromkeys(periods))


def _readings(parts: dict[str, str | None]) -> Iterator[Period]:
    """The real dates that the parts can mean: none for 31 June, and two for 3/4/2024."""
    year, month, day = (_number(text) if (text := parts.get(name)) else None for name in ("year", "month", "day"))
    with suppress(ValueError):
        yield _period(year, month, day)
    if parts.get("either_order"):
        with suppress(ValueError):
            yield _period(year, day, month)


def _number(text: str) -> int:
    if named := _VIETNAMESE_NUMBERS.get(text) or _MONTH_NUMBERS.get(text[:3]):
        return named
    tens, ten, ones = text.translate(_HAN_DIGITS).partition("十")
    return int(tens[:1] or 1) * 10 + int(ones.strip("十") or 0) if ten else int(tens)


def _period(year: int | None, month: int | None = None, day: int | None = None) -> Period:
    first = date(_ANY_YEAR if year is None else year, 1 if month is None else month, 1 if day is None else day)
    if month is None:
        return Period(first, first.replace(month=12, day=31))
    last = first.replace(day=day or calendar.monthrange(first.year, month)[1])
    return Period(first, last, yearly=year is None)


def _recent(match: regex.Match[str], now: datetime) -> Period:
    count = _COUNTS.get(match["count"]) or _number(match["count"] or "1")
    return Period((now - timedelta(count * _DAYS[match["unit"]])).date(), now.date())


def _relative(match: regex.Match[str], today: date) -> Period:
    unit, back = _RELATIVE.get(match["phrase"]) or (_UNITS.get(match["unit"], match["unit"]), int(match["back"]))
    if unit == "day":
        return Period(today - timedelta(back), today - timedelta(back))
    if unit == "week":
        monday = today - timedelta(today.weekday(), weeks=back)
        return Period(monday, monday + timedelta(6))
    if unit == "month":
        year, month = divmod(today.year * 12 + today.month - 1 - back, 12)
        return _period(year, month + 1)
    return _period(today.year - back)
