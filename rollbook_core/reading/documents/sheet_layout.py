"""Find the tables on a sheet as its reader does: by gaps, titles, headers and merged cells."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from rollbook_core.reading.documents.base import CELL_SEPARATOR, Block, Report
from rollbook_core.reading.documents.grid import is_figure, is_label, row_text
from rollbook_core.reading.documents.iso_dates import date_columns, with_iso_date
from rollbook_core.reading.tables import Row, Table
from rollbook_core.reading.tables.grid import header_index, unique_names

Merge = tuple[int, int, int, int]
"""First row and column, then last row and column."""

_MOST_HEADER_ROWS = 3
_ROWS_SEARCHED = 60
_VALUE = re.compile(r"values?|details?|giá trị|nội dung|值|内容", re.IGNORECASE)


@dataclass(frozen=True, slots=True, eq=False)
class Shown:
    """A filled cell. The places that a merged cell covers all hold the same object."""

    text: str
    bold: bool = False


@dataclass
class Sheet:
    name: str
    rows: dict[int, dict[int, Shown]] = field(default_factory=dict)
    """The filled cells, by row from 1 and column from 0."""
    merges: list[Merge] = field(default_factory=list)


@dataclass(frozen=True)
class _Line:
    number: int
    cells: dict[int, Shown]

    @property
    def distinct(self) -> list[Shown]:
        return list(dict.fromkeys(self.cells.values()))

    @property
    def is_bold(self) -> bool:
        return all(cell.bold for cell in self.cells.values())

    @property
    def could_head(self) -> bool:
        texts = [cell.text for cell in self.distinct]
        return len(texts) > 1 and not any(map(is_figure, texts)) and not texts[0].endswith((":", "："))


def warn_of_hidden(report: Report, name: str) -> None:
    report.warnings.append(f'The hidden sheet "{name}" was read too. Delete it if agents may not see it.')


def sheet_blocks(sheet: Sheet) -> Iterator[Block]:
    last_row = max(sheet.rows, default=0)
    last_column = max((max(cells) for cells in sheet.rows.values() if cells), default=0)
    for top, left, bottom, right in sheet.merges:
        if cell := sheet.rows.get(top, {}).get(left):
            for number in range(top, min(bottom, last_row) + 1):
                # A row that holds nothing else would only repeat the cell.
                if cells := sheet.rows.get(number):
                    cells.update(dict.fromkeys(range(left, min(right, last_column) + 1), cell))
    lines = [_Line(number, dict(sorted(cells.items()))) for number, cells in sorted(sheet.rows.items()) if cells]
    for table in _tables(lines):
        yield from _table_blocks(sheet.name, table)


def _tables(lines: list[_Line]) -> Iterator[list[_Line]]:
    starts = [0]
    for index in range(1, len(lines)):
        if _starts_a_table(lines, starts[-1], index):
            starts.append(index)
    for start, end in pairwise([*starts, len(lines)] if lines else []):
        if sides := _side_by_side(lines[start:end]):
            yield from (table for side in sides for table in _tables(side))
        else:
            yield lines[start:end]


def _starts_a_table(lines: list[_Line], start: int, index: int) -> bool:
    """A blank row alone parts nothing, since long tables have them between their groups."""
    gap = lines[index].number - lines[index - 1].number - 1
    if not (gap or lines[index].is_bold):
        return False
    above = [line for line in lines[max(start, index - 5) : index] if len(line.distinct) > 1]
    ahead = lines[index : index + 5]
    titles = next((at for at, line in enumerate(ahead) if len(line.distinct) > 1), None)
    if not above or titles is None:
        return False
    first, last = ahead[titles], above[-1]
    heads = first.could_head and titles + 1 < len(ahead)
    words_under_figures = any(is_figure(cell.text) and at in first.cells for at, cell in last.cells.items())
    if not gap:
        return heads and first.is_bold and not last.is_bold and (words_under_figures or bool(titles))
    before, after = ({at for line in part for at in line.cells} for part in (above, ahead[titles:]))
    if len(above) == 1 and last.could_head and before == after and not (first.is_bold or titles):
        return False
    if not heads:
        return not after & before or (len(after) == 2 != len(before) and first.distinct[0].text.endswith((":", "：")))
    was_bold = any(line.is_bold and line.could_head for line in lines[start : start + 4])
    if first.is_bold or not after <= before:
        return True
    figures_below = any(is_figure(c.text) and at in first.cells for at, c in ahead[titles + 1].cells.items())
    return figures_below if words_under_figures or figures_below else not was_bold and (gap > 1 or before != after)


def _side_by_side(lines: list[_Line]) -> list[list[_Line]]:
    """The two sides of an empty column, if each is a table of its own."""
    used = sorted({at for line in lines if len(line.distinct) > 1 for at in line.cells})
    for place, (last, first) in enumerate(pairwise(used), 1):
        if first - last == 1 or place < 2 or len(used) - place < 2:
            continue
        left = [_Line(line.number, {at: c for at, c in line.cells.items() if at <= last}) for line in lines]
        right = [_Line(line.number, {at: c for at, c in line.cells.items() if at > last}) for line in lines]
        sides = [[line for line in side if line.cells] for side in (left, right)]
        rows = [[line for line in side if len(line.distinct) > 1] for side in sides]
        if not all(rows) or not all(is_label(line.distinct[0].text) for line in rows[1]):
            continue
        same_rows = [line.number for line in rows[0]] == [line.number for line in rows[1]]
        if not same_rows or all(any(is_figure(cell.text) for cell in side[-1].distinct) for side in rows):
            return sides
    return []


def _table_blocks(sheet: str, lines: list[_Line]) -> Iterator[Block]:
    if _are_pairs(lines):
        locator = _place(sheet, f"rows {lines[0].number}-{lines[-1].number}")
        for line in lines:
            texts = [cell.text for cell in line.distinct]
            pairs = zip(texts[::2], texts[1::2], strict=True) if len(texts) > 1 else [("", texts[0])]
            yield Block(row_text(pairs), "row", locator=locator)
        return
    start, end = _header_rows(lines)
    yield Block("\n".join(" ".join(cell.text for cell in line.distinct) for line in lines[:start]), locator=sheet)
    header, body = lines[start:end], lines[end:]
    columns = sorted({at for line in lines[start:] for at in line.cells})
    names = dict(zip(columns, _names(header, columns), strict=True))
    repeats = [[cell.text for cell in line.cells.values()] for line in header if len(line.cells) > 2]

    def rows() -> Iterator[Row]:
        return (
            Row(line.number, [line.cells[at].text if at in line.cells else None for at in columns]) for line in body
        )

    found = date_columns(Table(sheet, [str(at) for at in columns], [], len(body), rows))
    dates = {columns[place]: reader for place, reader in found.items()}
    for line in body:
        if [cell.text for cell in line.cells.values()] not in repeats:
            is_banner = len(line.distinct) == 1 < len(line.cells)
            cells = [(names[at], with_iso_date(cell.text, dates.get(at))) for at, cell in line.cells.items()]
            text = line.distinct[0].text if is_banner else row_text(dict.fromkeys(cells) if header else cells)
            yield Block(text, "row", locator=_place(sheet, f"row {line.number}"))
    filled = {at for line in body for at in line.cells}
    yield Block(CELL_SEPARATOR.join(names[at] for at in columns if at not in filled), locator=sheet)


def _place(sheet: str, rows: str) -> str:
    return f"{sheet}, {rows}" if sheet else rows.capitalize()


def _are_pairs(lines: list[_Line]) -> bool:
    """Whether these are labels with their values beside them, as on a form, and not records under a header."""
    rows = [cells for line in lines if len(cells := line.distinct) > 1]
    if not rows or any(len(cells) % 2 or not all(is_label(cell.text) for cell in cells[::2]) for cells in rows):
        return False
    labels, values = ([cell for cells in rows for cell in cells[side::2]] for side in (0, 1))
    if 2 * sum(cell.text.rstrip().endswith((":", "：")) for cell in labels) > len(labels):
        return True
    if all(cell.bold for cell in labels) and not any(cell.bold for cell in values):
        return True
    if len(labels) > len(rows) or values[0].bold or len({cell.text for cell in labels}) < len(labels):
        return False
    if is_figure(values[0].text) or (len(rows) > 1 and _VALUE.fullmatch(values[0].text)):
        return True
    # A column holds one kind of thing, and a form holds a name, a date and a sum.
    kinds = Counter(_kind(cell.text) for cell in values[1:])
    return len(kinds) > 1 and 3 * max(kinds.values()) <= 2 * kinds.total()


def _kind(text: str) -> str:
    if re.search(r"\d[-/.]\d+[-/.]\d", text):
        return "date"
    return "figure" if any(map(str.isdigit, text)) else "words"


def _header_rows(lines: list[_Line]) -> tuple[int, int]:
    """Where the header begins and ends. What stands above it is the table's title."""
    top = lines[:_ROWS_SEARCHED]
    width = max(max(line.cells) for line in top) + 1
    # A title that is merged across the table counts as one cell.
    plain = [line.cells if len(line.distinct) > 1 else dict([next(iter(line.cells.items()))]) for line in top]
    rows = [[cells[at].text if at in cells else None for at in range(width)] for cells in plain]
    start = header_index([Row(line.number, list(cells)) for line, cells in zip(top, rows, strict=True)])
    if not any(is_label(cell.text) for cell in lines[start].distinct):
        return start, start
    end = start + 1
    while start and end - start < _MOST_HEADER_ROWS and _groups(lines[start - 1], lines[start], lines[end : end + 1]):
        start -= 1
    while (
        end < len(lines) - 1
        and end - start < _MOST_HEADER_ROWS
        and _groups(lines[end - 1], lines[end], [lines[end + 1]])
    ):
        end += 1
    return start, end


def _groups(upper: _Line, lower: _Line, below: list[_Line]) -> bool:
    """Whether the cells of `upper` each name several columns, which `lower` tells apart."""
    if lower.number != upper.number + 1 or any(is_figure(cell.text) for cell in upper.distinct + lower.distinct):
        return False
    if len(upper.distinct) == 1 and min(upper.cells) <= min(lower.cells):
        return False
    for _, covered in groupby(upper.cells, key=upper.cells.__getitem__):
        if len({lower.cells[at] for at in covered if at in lower.cells}) > 1:
            return True
    # Without merges, as in CSV, a name stands above the first of its columns.
    gaps = [at for at in lower.cells if at not in upper.cells and at > min(upper.cells)]
    over_figures = all(is_figure(line.cells[at].text) for line in below for at in gaps if at in line.cells)
    repeats = len({cell.text for cell in lower.distinct}) < len(lower.distinct)
    is_note = upper.distinct[0].text.endswith((":", "："))
    return bool(gaps and below) and not is_note and (repeats or (over_figures and min(upper.cells) not in lower.cells))


def _names(header: list[_Line], columns: list[int]) -> list[str]:
    if not header:
        return [""] * len(columns)
    parts: dict[int, list[str]] = {at: [] for at in columns}
    for line in header:
        spreads = line is not header[-1] and len(line.distinct) == len(line.cells)
        name = ""
        for at in columns:
            name = line.cells[at].text if at in line.cells else name if spreads else ""
            parts[at].append(name)
    return unique_names(" ".join(dict.fromkeys(parts[at])) for at in columns)
