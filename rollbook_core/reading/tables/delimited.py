"""Reads CSV and its kin, whatever the separator."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

import clevercsv

from rollbook_core.reading.refusals import Unreadable
from rollbook_core.reading.source import Source, clean
from rollbook_core.reading.tables.cells import Row, Table
from rollbook_core.reading.tables.grid import is_label, table_from_grid

_SEPARATORS = "\t;,|"
_NO_SEPARATOR = "\0"  # Decoded text never holds it.
_SAMPLE_LINES = 300
_SAMPLE_CHARACTERS = 32_000
# Hidden from the detector, which would otherwise weigh apostrophes as quotes, and any sign as an escape.
_QUOTING = re.compile(r'(?<![^\n\t;,| ])"(?:[^"]|"")*+"|["\'~\\]')
_SEPARATOR_LINE = re.compile(r'"?sep=(\\t|[^\r\n])"?[,;\t]*\s*', re.IGNORECASE)

# The default of 128 KB is process-wide and refuses a long note. The cap on uploads bounds a cell.
csv.field_size_limit(2**31 - 1)


def read_delimited(source: Source) -> list[Table]:
    def lines() -> Iterator[str]:
        with source.open(newline="") as file:
            # Joined files have a byte order mark on any line, and DOS ends a file with a mark of its own.
            trimmed = (line.lstrip("\ufeff").removesuffix("\x1a") for line in file)
            yield from _without_fences(clean(line, keep_line_endings=True) for line in trimmed)

    sample = list(islice(lines(), _SAMPLE_LINES))
    if not any(line.strip(f"{_SEPARATORS} \r\n") for line in sample) and len(sample) < _SAMPLE_LINES:
        return []
    stated = _SEPARATOR_LINE.fullmatch(sample[0]) if sample else None
    separator = stated[1].replace("\\t", "\t") if stated else None
    if separator is None or separator == '"':
        separator = _find_separator(sample)
    skipped = 1 if stated else 0

    def grid() -> Iterator[Row]:
        for number, cells in _records(islice(lines(), skipped, None), separator, first_number=1 + skipped):
            yield Row(number, [cell if cell and not cell.isspace() else None for cell in cells])

    table = table_from_grid(grid)
    return [table] if table else []


def _without_fences(lines: Iterator[str]) -> Iterator[str]:
    """Blank the Markdown fences around a table that was copied from a chat."""
    fenced = False
    for index, line in enumerate(lines):
        fenced = fenced or (index == 0 and line.startswith("```"))
        yield "\n" if fenced and line.startswith("```") else line


def _records(lines: Iterable[str], separator: str, *, first_number: int) -> Iterator[tuple[int, list[str]]]:
    """Forgive loose quotes within a line, but not one that would swallow the rows below it."""
    taken: list[str] = []

    def feed() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line
        taken.append("")

    reader = csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True)
    number = first_number
    while True:
        taken.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            if len(taken) > 1:
                raise Unreadable(
                    "damaged",
                    f"A quotation mark in row {number} is never properly closed. Close or remove it, or save the "
                    "file again from a spreadsheet.",
                ) from None
            escape = "\\" if '\\"' in taken[0] else None
            line = taken[0].rstrip("\r\n")
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True, escapechar=escape))
        yield number, cells
        number += 1


def _find_separator(sample: list[str]) -> str:
    text = "".join(line.rstrip("\r\n") + "\n" for line in sample if line.strip())[:_SAMPLE_CHARACTERS]
    dialect = clevercsv.Detector().detect(_QUOTING.sub("x", text), delimiters=list(_SEPARATORS))
    if dialect is None:
        raise Unreadable(
            "damaged", "It is not clear what separates the columns. Say it in a first line, such as `sep=;`."
        )
    separator = dialect.delimiter or _NO_SEPARATOR
    rows = [row for row in csv.reader(sample, delimiter=separator, skipinitialspace=True) if "".join(row).strip()]
    start = next((index for index, row in enumerate(rows) if len(row) > 1), 0)
    return separator if not start or _is_table_below_title(rows[start:], text, separator) else _NO_SEPARATOR


def _is_table_below_title(rows: list[list[str]], text: str, separator: str) -> bool:
    """Tell a titled table from one column of values such as `Acme, Inc.` or `12,5`."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    usual = max(widths, key=lambda width: (widths[width] * width, width))
    header = next(row for row in rows if len(row) == usual)
    if sum(len(row) > 1 for row in rows) < max(2, 0.7 * len(rows)) or not any(map(is_label, header)):
        return False
    return separator != "," or usual > 2 or text.count(", ") < text.count(",")
