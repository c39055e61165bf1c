"""Text and rules by their place on an upright page, in points from its top left corner."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from rollbook_core.reading.documents.marks import shifted

# Gaps, in units of the font's size: between words, and between columns.
WORD_GAP = 0.14
COLUMN_GAP = 0.8
# Bold type stands out as much as type that is this much larger.
BOLD_SCALE = 1.2
BOLD_FONT = re.compile(r"bold|cmbx|black", re.IGNORECASE)


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float


@dataclass(slots=True)
class Span:
    """A word, or the words of one line up to a wide gap."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    bold: bool = False
    follows: "Span | None" = None
    """The word that the file puts before it, with a space between."""
    shift: int = 0

    @property
    def top(self) -> float:
        return self.baseline - 0.75 * self.size

    @property
    def bottom(self) -> float:
        return self.baseline + 0.15 * self.size


def rows_of(spans: Iterable[Span], tolerance: float = 0.45) -> list[list[Span]]:
    """Those on one baseline, from the top down and from the left."""
    rows: list[list[Span]] = []
    for span in sorted(spans, key=attrgetter("baseline")):
        if rows and span.baseline - rows[-1][0].baseline <= tolerance * min(span.size, rows[-1][0].size):
            rows[-1].append(span)
        else:
            rows.append([span])
    return [sorted(row, key=attrgetter("left")) for row in rows]


def joined(words: Iterable[Span]) -> list[Span]:
    """Words as spans, with raised and lowered ones in the line that they belong to."""
    rows = rows_of(words, 0.12)
    if len(rows) == 1:
        return list(_spans(rows[0]))
    heights = [(row[0].baseline, max(word.size for word in row)) for row in rows]
    for at, row in enumerate(rows):
        for near in range(max(at - 3, 0), min(at + 4, len(rows))):
            if near != at and abs(heights[at][0] - heights[near][0]) < 0.62 * heights[near][1]:
                _adopt_scripts(rows[near], row)
    return [span for row in rows_of(word for row in rows for word in row) for span in _spans(row)]


def _adopt_scripts(line: list[Span], others: list[Span]) -> None:
    for word in others:
        for base in line if not word.shift else ():
            is_smaller = word.size < 0.88 * base.size
            reach = base.size * (0.35 if is_smaller else 0.1)
            rise = base.baseline - word.baseline
            touches = abs(word.left - base.right) < reach or (is_smaller and abs(base.left - word.right) < reach)
            is_script = (
                is_smaller or (abs(rise) > 0.25 * base.size and len(word.text) < 3 and word.size <= base.size)
            ) and word.size > base.size / 3
            if touches and is_script and not base.shift and 0.1 * base.size < abs(rise) < 0.62 * base.size:
                word.shift, word.baseline = 1 if rise > 0 else -1, base.baseline
                _extend_script(word, others, rise)
                break


def _extend_script(first: Span, row: list[Span], rise: float) -> None:
    """A script may be drawn letter by letter."""
    last = first
    for word in row:
        if not word.shift and word.size == first.size and abs(word.left - last.right) < 0.3 * word.size:
            word.shift, word.baseline, last = first.shift, word.baseline + rise, word


def _spans(row: list[Span]) -> Iterator[Span]:
    start = 0
    for at in range(1, len(row) + 1):
        if at == len(row) or row[at].left - row[at - 1].right > COLUMN_GAP * min(row[at].size, row[at - 1].size):
            if (span := _span(row[start:at])).text:
                yield span
            start = at


def _span(words: list[Span]) -> Span:
    parts, before = [], None
    for word in words:
        if before:
            size = max(word.size, before.size)
            is_spaced = word.follows is before and not (word.shift or before.shift)
            if is_spaced or word.left - before.right > WORD_GAP * size:
                parts.append(" ")
        parts.append(shifted(word.text, word.shift) if word.shift else word.text)
        before = word
    level = [word for word in words if not word.shift and any(map(str.isalnum, word.text))] or words
    # The smallest size counts, so that a large initial makes no heading.
    size, is_bold = min(word.size for word in level), all(word.bold for word in level)
    return Span(
        " ".join("".join(parts).split()),
        words[0].left,
        max(word.right for word in words),
        level[0].baseline,
        size,
        is_bold,
    )
