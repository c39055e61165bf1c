"""Reads CSV and its kin, whatever the separator."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from rollbook_core.reading.decoding import UnreadableFile, read_lines
from rollbook_core.reading.tables.cells import Row, Table
from rollbook_core.reading.tables.grid import is_label, table_from_grid

_SEPARATORS = "\t;,|"  # In a tie, the one that is rarer in prose wins.
_NO_SEPARATOR = "\0"  # Decoded text never holds it.
_SAMPLE_LINES = 300
_SEPARATOR_LINE = re.compile(r'"?sep=(\\t|[^\r\n])"?[,;\t]*\s*', re.IGNORECASE)

# The default of 128 KB is process-wide and refuses a long note. The cap on uploads bounds a cell.
csv.field_size_limit(2**31 - 1)


def read_delimited(path: Path, encoding: str) -> list[Table]:
    def lines() -> Iterator[str]:
        return _without_fences(read_lines(path, encoding=encoding, keep_line_endings=True))

    sample = list(islice(lines(), _SAMPLE_LINES))
    stated = _SEPARATOR_LINE.fullmatch(sample[0]) if sample else None
    separator = stated[1].replace("\\t", "\t") if stated else None
    if separator is None or separator == '"':
        separator = _find_separator(sample)
    if not any(line.strip(f"{_SEPARATORS} \r\n") for line in sample) and len(sample) < _SAMPLE_LINES:
        return []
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
                raise UnreadableFile(
                    f"A quotation mark in row {number} is never properly closed. Close or remove it, or save the "
                    "file again from a spreadsheet."
                ) from None
            escape = "\\" if '\\"' in taken[0] else None
            line = taken[0].rstrip("\r\n")
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True, escapechar=escape))
        yield number, cells
        number += 1


def _find_separator(sample: list[str]) -> str:
    scores = {separator: _score(sample, separator) for separator in _SEPARATORS}
    best = max(scores, key=lambda separator: scores[separator])
    return best if scores[best] > 0 else _NO_SEPARATOR


def _score(sample: list[str], separator: str) -> float:
    """Rate how evenly a separator splits the rows. Zero means that it is only part of the text."""
    rows = [row for row in csv.reader(sample, delimiter=separator, skipinitialspace=True) if "".join(row).strip()]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0
    usual = max(widths, key=lambda width: (widths[width] * width, width))
    start = next(index for index, row in enumerate(rows) if len(row) > 1)
    if start and not _is_table_below_title(rows[start:], usual, sample, separator):
        return 0
    evenness = (widths[usual] + widths.total()) / len(rows)
    if widths[usual] == len(rows):
        evenness += 1
    # The wrong separator leaves the right one, and the quotes around cells, inside its cells.
    stray_quotes = sum(any(cell.count('"') % 2 or cell.endswith('"') for cell in row) for row in rows) / len(rows)
    return evenness * (1 - 0.3 * stray_quotes) * (1 + 0.02 * min(usual, 10))


def _is_table_below_title(rows: list[list[str]], usual: int, sample: list[str], separator: str) -> bool:
    """Tell a titled table from one column of values such as `Acme, Inc.` or `12,5`."""
    header = next(row for row in rows if len(row) == usual)
    if sum(len(row) > 1 for row in rows) < max(2, 0.7 * len(rows)) or not any(map(is_label, header)):
        return False
    text = "".join(sample)
    return separator != "," or usual > 2 or text.count(", ") < text.count(",")
