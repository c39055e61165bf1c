"""The numbers that programs put before the items of a list, by which a text says "see clause 4.2"."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

_ROMAN = {"M": 1000, "CM": 900, "D": 500, "CD": 400, "C": 100, "XC": 90, "L": 50, "XL": 40}
_ROMAN |= {"X": 10, "IX": 9, "V": 5, "IV": 4, "I": 1}
_CHINESE = "〇一二三四五六七八九"


@dataclass(frozen=True)
class Level:
    """`pattern` names levels from 1, as in `%1.%2`. `style` is the first numeral, such as `a`, or empty for bullets."""

    pattern: str
    style: str = "1"
    start: int = 1
    all_arabic: bool = False


@dataclass
class ListCounter:
    counts: dict[int, int] = field(default_factory=dict)

    def next(self, levels: Mapping[int, Level], depth: int, *, restart: int | None = None) -> str:
        """The next item's number, with a space after it. `depth` is from 0."""
        level = levels.get(depth, Level("", ""))
        count = self.counts.get(depth, level.start - 1) + 1 if restart is None else restart
        self.counts = {at: n for at, n in self.counts.items() if at < depth} | {depth: count}

        def number(place: re.Match[str]) -> str:
            named = levels.get(at := int(place[1]) - 1, level)
            return numeral(self.counts.setdefault(at, named.start), "1" if level.all_arabic else named.style)

        return re.sub(r"%(\d)", number, level.pattern) + " " if level.style and level.pattern else ""


def numeral(number: int, style: str) -> str:
    if style in ("a", "A") and 0 < number < 800:
        return chr(ord(style) + (number - 1) % 26) * ((number + 25) // 26)
    if style in ("i", "I") and 0 < number < 4000:
        text = ""
        for letters, value in _ROMAN.items():
            times, number = divmod(number, value)
            text += letters * times
        return text if style == "I" else text.lower()
    if style == "一" and 0 < number < 100:
        tens, units = divmod(number, 10)
        return _CHINESE[tens] * (tens > 1) + "十" * (tens > 0) + _CHINESE[units] * (units > 0)
    if style == "①" and 0 < number <= 20:
        return chr(ord(style) + number - 1)
    return f"{number:02}" if style == "01" else str(number)
