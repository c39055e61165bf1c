"""What a table is made of."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any, NamedTuple

from rollbook_core.reading.source import clean

# CSV cells are always text. Excel adds numbers, booleans, dates and times; JSON adds numbers, booleans and lists.
Cell = str | int | float | bool | date | datetime | time | list[Any] | None


SEVERAL = ":::"
"""What address books put between several values in one cell."""


class Row(NamedTuple):
    """`number` is the row that a spreadsheet shows, the line of JSON Lines, or the place in a JSON array, from 1."""

    number: int
    cells: list[Cell]


@dataclass(frozen=True)
class Table:
    """One sheet. Each call of `rows()` streams its `row_count` rows anew, with one cell for each of `columns`.

    `sheet` is empty where the format has no sheets. `preamble` holds the lines above the header. Column names are
    unique and never blank; `has_header` is false when all of them had to be made up. `totals_row` is the number of
    the last row if that holds only a word such as "Total" and figures: it is among the rows, but is no record.
    """

    sheet: str
    columns: list[str]
    preamble: list[str]
    row_count: int
    rows: Callable[[], Iterator[Row]]
    has_header: bool = True
    hidden: bool = False
    totals_row: int | None = None
    grid: Callable[[], Iterable[Row]] | None = None
    """The rows as they stand on the sheet, from its first column. Only the process that reads the file has them."""
    footer_row: int | None = None
    """Where the notes below the table begin, such as who generated it. They too are among the rows."""
    footer_count: int = 0

    def is_trailer(self, row: Row) -> bool:
        return row.number == self.totals_row or (self.footer_row is not None and row.number >= self.footer_row)


def cell_text(cell: Cell) -> str:
    """Spell a cell out: dates in ISO form, numbers without an exponent, and lists with commas."""
    match cell:
        case str():
            return cell
        case None:
            return ""
        case bool():
            return "true" if cell else "false"
        case float():
            return format(Decimal(repr(cell)), "f").removesuffix(".0")
        case date() | time():
            return cell.isoformat()
        case list() if any(isinstance(item, dict | list) for item in cell):
            return json.dumps(cell, ensure_ascii=False)
        case list():
            return ", ".join(cell_text(item) for item in cell if item is not None)
    return str(cell)


# Text in cells: markers of a missing value, and the escape that keeps text from becoming a formula.


# Letter case matters, and `NA` and `None` are absent: Null and Nan are names, and NA is Namibia.
_MISSING = frozenset({"", "NULL", "null", "(null)", "\\N", "N/A", "n/a", "#N/A", "#NULL!", "NaN", "nan", "<NA>", "NaT"})
# In a column of numbers, dates or booleans these cannot be values either.
_MISSING_UNLESS_TEXT = frozenset({"-", "--", "–", "—", "na", "n/a", "n.a.", "none", "null", "nil"})
_FORMULA_SIGNS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
# How other programs stop Excel from dropping leading zeros.
_TEXT_FORMULA = re.compile(r'="([^"]*)"')


def is_missing(cell: Cell, *, text_column: bool = True) -> bool:
    """Say whether a cell is blank or holds a marker such as NULL, N/A or #N/A."""
    if not isinstance(cell, str):
        return cell is None
    text = cell.strip()
    return text in _MISSING or (not text_column and text.lower() in _MISSING_UNLESS_TEXT)


def escape(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run, or that an import would trim or take for missing."""
    return f"'{text}" if _needs_escape(text) else text


def unescape(text: str) -> str:
    """Undo `escape` exactly. Other apostrophes stay, as in 's-Hertogenbosch."""
    return text[1:] if text.startswith("'") and _needs_escape(text) else text


def read_text(cell: Cell) -> str | None:
    """Read a cell for a text field: None if missing, exactly as exported if escaped, and otherwise trimmed."""
    if is_missing(cell):
        return None
    text = cell_text(cell)
    if (original := unescape(text)) != text:
        return original
    guarded = _TEXT_FORMULA.fullmatch(text.strip())
    return (guarded[1] or None) if guarded else text.strip()


def read_list(cell: Cell) -> list[str] | None:
    """Read a cell for a list field: a JSON array, or items between line breaks, semicolons, bars or commas."""
    if isinstance(cell, list):
        return [_item_text(item) for item in cell if item is not None]
    text = read_text(cell)
    if text is None:
        return None
    if text.startswith("["):
        with suppress(ValueError, RecursionError):
            return [clean(item, keep_line_endings=True) for item in read_list(json.loads(text)) or []]
    separator = next((sign for sign in (SEVERAL, *"\n;；|,，、") if sign in text), "\n")
    return [item.strip() for item in text.split(separator) if item.strip()]


def _item_text(item: Cell | dict[str, object]) -> str:
    return json.dumps(item, ensure_ascii=False) if isinstance(item, dict) else cell_text(item)


def _needs_escape(text: str) -> bool:
    # Looking past leading apostrophes gives a text and its escaped form the same answer, which makes it reversible.
    core = text.lstrip("'")
    return bool(core) and (core.startswith(_FORMULA_SIGNS) or core != core.strip() or core in _MISSING)
