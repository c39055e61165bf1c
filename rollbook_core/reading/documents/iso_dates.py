"""Dates that a table holds as text. Each keeps its spelling, for whoever searches by that, and gains its ISO form."""

import re
from contextlib import suppress
from itertools import islice

from rollbook_core.reading.tables import AmbiguousColumn, BadCell, Cell, ColumnReader, Table, cell_text, column_readers
from rollbook_core.reading.tables.dates import date_readings

SAMPLE_ROWS = 20

# Without a year of four digits, `1.2.10` may be a version and `45000` a price.
_YEAR = re.compile(r"(?<!\d)(?:1[5-9]|2[01])\d\d(?!\d)")
_ISO = re.compile(r"\d{4}-\d\d-\d\d")


def date_columns(table: Table) -> dict[int, ColumnReader]:
    """By their place. A column whose cells do not show whether the day or the month comes first is left out."""
    sample = [row.cells for row in islice(table.rows(), SAMPLE_ROWS)]
    readers = {}
    for place, column in enumerate(table.columns):
        texts = [cell for cells in sample if isinstance(cell := cells[place], str) and cell.strip()]
        if 2 * sum(_may_be_date(text) and bool(date_readings(text.strip())) for text in texts) > len(texts):
            with suppress(AmbiguousColumn):
                readers[place] = column_readers(table, {column: "date"})[column]
    return readers


def with_iso_date(cell: Cell, read: ColumnReader | None) -> str:
    if read and isinstance(cell, str) and _may_be_date(cell):
        with suppress(BadCell):
            return f"{cell.strip()} ({cell_text(read(cell))})"
    return cell_text(cell)


def _may_be_date(text: str) -> bool:
    return bool(_YEAR.search(text)) and not _ISO.search(text)
