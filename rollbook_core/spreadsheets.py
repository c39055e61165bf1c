"""Writes files that are safe to open in a spreadsheet and that import back unchanged."""

import codecs
import json
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import IO

from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from rollbook_core.base.errors import TooLarge
from rollbook_core.base.limits import KB
from rollbook_core.reading.tables import Cell, cell_text, escape, read_text

# Excel splits at semicolons in many countries, and what followed a bare one could be a formula.
_NEEDS_QUOTES = re.compile(r'[",;|\t\r\n]')
_LOOKS_GROUPED = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def write_csv(columns: Sequence[str], rows: Iterable[Sequence[Cell]], *, separator: str = ",") -> Iterator[bytes]:
    """Yield a file row by row, in UTF-8 with the byte order mark that Excel needs to show other scripts.

    `read_text`, `read_list` and `column_readers` give the values back.
    """
    yield codecs.BOM_UTF8 + _line(columns, separator)
    for row in rows:
        yield _line(row, separator)


def write_json(columns: Sequence[str], rows: Iterable[Sequence[Cell]]) -> Iterator[bytes]:
    """Yield an array with one object a line. Programs read it, so its text is not escaped."""
    yield b"["
    for place, row in enumerate(rows):
        record = json.dumps(dict(zip(columns, row, strict=True)), ensure_ascii=False, default=cell_text)
        yield f"{',' if place else ''}\n{record}".encode(errors="replace")
    yield b"\n]\n"


def write_xlsx(columns: Sequence[str], rows: Iterable[Sequence[Cell]]) -> Iterator[bytes]:
    """Write a workbook to disk at once, so that a refusal comes before any of its bytes. Text cells stay text."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    try:
        with Workbook(file, {"constant_memory": True}) as workbook:
            sheet = workbook.add_worksheet()
            sheet.freeze_panes(1, 0)
            for number, row in enumerate(chain([columns], rows)):
                for place, cell in enumerate(row):
                    if cell is not None and _write_cell(sheet, number, place, cell):
                        raise TooLarge(f"Row {number + 1} is more than Excel can hold. Export as CSV instead.")
    except BaseException:
        file.close()
        raise
    return _chunks(file)


def _write_cell(sheet: Worksheet, row: int, column: int, cell: Cell) -> int:
    """Returns an error code, or 0."""
    if isinstance(cell, bool):
        return int(sheet.write_boolean(row, column, cell))
    # Excel keeps 15 digits.
    if isinstance(cell, int | float) and float(f"{cell:.15g}") == cell:
        return int(sheet.write_number(row, column, cell))
    text = cell if isinstance(cell, str) and read_text(cell) == cell else _spelt(cell)
    return int(sheet.write_string(row, column, text))


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(lambda: file.read(64 * KB), b"")


def _line(cells: Sequence[Cell], separator: str) -> bytes:
    return (separator.join(_quoted(_spelt(cell)) for cell in cells) + "\r\n").encode(errors="replace")


def _spelt(cell: Cell) -> str:
    if isinstance(cell, str):
        return escape(cell)
    if isinstance(cell, list):
        return json.dumps(cell, ensure_ascii=False)
    text = cell_text(cell)
    # 1.234 could be a thousand and more, and 1.2340 cannot.
    return f"{text}0" if _LOOKS_GROUPED.fullmatch(text) else text


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
