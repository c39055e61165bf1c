"""Reads a date, with or without a time, in each way that its spelling allows."""

import re
import unicodedata
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone
from functools import cache, lru_cache
from itertools import product

from babel import Locale

ORDERS = ("dmy", "mdy", "ymd")

_MAX_CHARACTERS = 80
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d\S*)?|\d{8}T\d{6}Z?")
_SERIAL = re.compile(r"\d{5}(?:[.,]\d+)?")
_UNIX_TIME = re.compile(r"1\d{9}(?:\d{3})?")
_EXCEL_EPOCH = datetime.combine(date(1899, 12, 30), time())
_NUMERIC = re.compile(r"(\d{1,4}) ?([-/. ]) ?(\d{1,2}) ?\2 ?(\d{1,4})\.?")
_YEAR_FIRST = re.compile(r"(\d{4}|\d\d) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日号號일]?(?: ?\(?(?:星期|周|週)?\D\)?)?")
_COMPACT = re.compile(r"([12]\d{3})(\d\d)(\d\d)")
_VIETNAMESE = re.compile(r"\D*(\d\d?)[ ,-]*(?:tháng|thang|thg|th)[ .]*(\d\d?)[ ,/-]+(?:năm |nam )?(\d{4}|\d\d)")
_VIETNAMESE_LEAD = re.compile(r"^(?:(?:thứ \w+|chủ nhật|t[2-7]|cn)[ ,]+)?(?:ngày )?")
_TIME = re.compile(
    r"(?:(?<=\d)t|\b(?:at|lúc|um|à) )?(?P<before>上午|下午|晚上|午前|午後)? ?(?<!\d)(?P<hour>\d\d?)"
    r"(?:(?:[:时時点]|h(?=\d)| giờ )(?P<minute>\d\d?)"
    r"(?:[:分](?P<second>\d\d?)(?:[.,](?P<fraction>\d+))?)?(?:[分秒]| phút)?"
    r"|(?= ?[ap]\.?m\b))"
    r" ?(?P<after>[ap]\.?m\b\.?|sa\b|ch\b)? ?(?P<utc>(?:z|utc|gmt)(?![a-z]))?"
    r" ?(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?(?![\d/.-]))?"
)
_AFTERNOON = ("p", "ch", "下午", "晚上", "午後")
_CHINESE_NUMBER = re.compile("[〇零一二三四五六七八九十]+(?=[年月日号號])")
_CHINESE_DIGITS = str.maketrans("〇零一二三四五六七八九", "00123456789")
_TOKEN = re.compile(r"\d+|[^\W\d_]+")
_LOCALES = "en en_GB fr de de_AT es pt it nl sv da nb fi pl cs ro ru uk tr id"
_FILLERS = frozenset(
    {"st", "nd", "rd", "th", "the", "of", "de", "del", "er", "le", "den", "г", "года", "tues", "thur", "thurs"}
)


def date_readings(text: str) -> dict[str, datetime]:
    """Map each of `ORDERS` under which the text is a date to that moment, which has a zone only if the text has."""
    return dict(_readings(text)) if len(text) <= _MAX_CHARACTERS else {}


@lru_cache(maxsize=4096)  # A column repeats its dates.
def _readings(text: str) -> dict[str, datetime]:
    try:
        if moment := _machine_written(text):
            return dict.fromkeys(ORDERS, moment)
        day, clock = _split_time(" ".join(unicodedata.normalize("NFKC", text).lower().split()))
    except (ValueError, OverflowError):
        return {}
    readings = {}
    for order, (year, month, day_of_month) in _day_readings(day).items():
        if len(year) in (2, 4) and len(day_of_month) <= 2:
            with suppress(ValueError):
                readings[order] = datetime.combine(date(_full_year(year), int(month), int(day_of_month)), clock)
    return readings


def _machine_written(text: str) -> datetime | None:
    if _ISO.fullmatch(text):
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    # Serials of five digits begin in 1927. A smaller number is more likely a year or a count.
    if _SERIAL.fullmatch(text) and text[0] != "0":
        return _EXCEL_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86_400))
    if _UNIX_TIME.fullmatch(text):
        return datetime.fromtimestamp(int(text) / 10 ** (len(text) - 10), UTC)
    return None


def _split_time(text: str) -> tuple[str, time]:
    found = _TIME.search(text)
    if not found:
        return text, time()
    hour = int(found["hour"])
    if half := found["before"] or found["after"]:
        hour = hour if hour > 12 else hour % 12 + (12 if half.startswith(_AFTERNOON) else 0)
    zone = UTC if found["utc"] else None
    if found["sign"]:
        offset = timedelta(hours=int(found["hours"]), minutes=int(found["minutes"] or 0))
        zone = timezone(-offset if found["sign"] == "-" else offset)
    microsecond = int((found["fraction"] or "")[:6].ljust(6, "0"))
    clock = time(hour, int(found["minute"] or 0), int(found["second"] or 0), microsecond, zone)
    return f"{text[: found.start()]} {text[found.end() :]}".strip(" ,-"), clock


def _day_readings(text: str) -> dict[str, tuple[str, ...]]:
    """Give year, month and day under each order."""
    text = _CHINESE_NUMBER.sub(_arabic_digits, _VIETNAMESE_LEAD.sub("", text))
    if numeric := _NUMERIC.fullmatch(text):
        first, _, second, third = numeric.groups()
        if len(first) == 4:
            return dict.fromkeys(ORDERS, (first, second, third))
        return {"dmy": (third, second, first), "mdy": (third, first, second), "ymd": (first, second, third)}
    if year_first := _YEAR_FIRST.fullmatch(text) or _COMPACT.fullmatch(text):
        return dict.fromkeys(ORDERS, year_first.groups())
    if vietnamese := _VIETNAMESE.fullmatch(text):
        return dict.fromkeys(ORDERS, vietnamese.groups()[::-1])
    return _with_month_name(text)


def _with_month_name(text: str) -> dict[str, tuple[str, ...]]:
    months, ignored = _vocabulary()
    tokens = _TOKEN.findall(text)
    numbers = [token for token in tokens if token.isdecimal()]
    words = [token for token in tokens if not token.isdecimal()]
    # A weekday stands first and may look like a month: `mar` is also Tuesday in Spanish.
    month = next((word for word in reversed(words) if word in months), None)
    if not month or len(numbers) != 2 or any(word != month and word not in ignored for word in words):
        return {}
    first, second = numbers
    day_first, year_first = (second, months[month], first), (first, months[month], second)
    if len(first) == 4:
        return dict.fromkeys(ORDERS, year_first)
    return dict.fromkeys(ORDERS, day_first) | ({"ymd": year_first} if len(second) == len(first) == 2 else {})


@cache
def _vocabulary() -> tuple[dict[str, str], frozenset[str]]:
    """The names of months, and the words to pass over. Parsers of free dates are slow, and guess."""
    meanings: dict[str, set[int]] = defaultdict(set)
    ignored = set(_FILLERS)
    for locale in map(Locale.parse, _LOCALES.split()):
        for context, width in product(("format", "stand-alone"), ("wide", "abbreviated")):
            for number, name in locale.months[context][width].items():
                for spelling in _spellings(name):
                    meanings[spelling].add(number)
            ignored.update(word for name in locale.days[context][width].values() for word in _spellings(name))
    months = {name: str(min(numbers)) for name, numbers in meanings.items() if len(numbers) == 1 and len(name) > 2}
    return months, frozenset(ignored)


def _spellings(name: str) -> list[str]:
    """Its words, also as they are typed without accents."""
    bare = "".join(letter for letter in unicodedata.normalize("NFD", name) if not unicodedata.combining(letter))
    return _TOKEN.findall(f"{name} {bare}".lower())


def _arabic_digits(number: re.Match[str]) -> str:
    tens, ten, units = number[0].translate(_CHINESE_DIGITS).partition("十")
    return f"{tens or 1}{units or 0}" if ten else tens


def _full_year(year: str) -> int:
    """Two digits mean 1950 to 2049."""
    number = int(year)
    return number if len(year) == 4 else number + (2000 if number < 50 else 1900)
