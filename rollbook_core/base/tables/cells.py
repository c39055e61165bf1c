"""What a table is made of."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any, NamedTuple

# CSV cells are always text. Excel adds numbers, booleans, dates and times; JSON adds numbers, booleans and lists.
Cell = str | int | float | bool | date | datetime | time | list[Any] | None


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
