"""Writes CSV that is safe to open in a spreadsheet and that imports back unchanged."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator, Sequence

from rollbook_core.base.tables.cells import Cell, cell_text
from rollbook_core.base.tables.texts import escape

# Excel splits at semicolons in many countries, and what followed a bare one could be a formula.
_NEEDS_QUOTES = re.compile(r'[",;|\t\r\n]')
_LOOKS_GROUPED = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def write_csv(columns: Sequence[str], rows: Iterable[Sequence[Cell]]) -> Iterator[bytes]:
    """Yield a file row by row, in UTF-8 with the byte order mark that Excel needs to show other scripts.

    `read_text`, `read_list` and `column_readers` give the values back.
    """
    yield codecs.BOM_UTF8 + _line(columns)
    for row in rows:
        yield _line(row)


def _line(cells: Sequence[Cell]) -> bytes:
    return (",".join(_quoted(_spelt(cell)) for cell in cells) + "\r\n").encode(errors="replace")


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
