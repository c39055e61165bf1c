"""CSV, TSV, Excel, JSON and JSON Lines: one block a row, with its column names."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from zipfile import ZipFile

from rollbook_core.reading.documents import office
from rollbook_core.reading.documents.base import CELL_SEPARATOR, Block, Report
from rollbook_core.reading.documents.grid import row_text
from rollbook_core.reading.source import Source
from rollbook_core.reading.tables import AmbiguousColumn, BadCell, Cell, ColumnReader, Table, cell_text, column_readers
from rollbook_core.reading.tables.dates import date_readings
from rollbook_core.reading.tables.detection import read_tables

SAMPLE_ROWS = 20

# Without a year of four digits, `1.2.10` may be a version and `45000` a price.
_YEAR = re.compile(r"(?<!\d)(?:1[5-9]|2[01])\d\d(?!\d)")
_ISO = re.compile(r"\d{4}-\d\d-\d\d")


def date_columns(table: Table) -> dict[int, ColumnReader]:
    """Columns of dates held as text, by their place. Each date keeps its spelling, and gains its ISO form.

    A column whose cells do not show whether the day or the month comes first is left out.
    """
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


def read(source: Source, report: Report) -> Iterator[Block]:
    tables = read_tables(source)
    total = sum(table.row_count for table in tables)
    done = 0
    for table in tables:
        for block in _blocks(table):
            yield block
            done += block.kind == "row"
            report.progress(done / max(total, 1))
        if table.hidden:
            report.warnings.append(
                f'The hidden sheet "{table.sheet}" was read too. Delete it if agents may not see it.'
            )
    with source.path.open("rb") as file:
        is_xlsx = file.read(4) == b"PK\x03\x04"
    if is_xlsx:
        yield from _notes_on_sheets(source)


def _blocks(table: Table) -> Iterator[Block]:
    yield Block("\n".join(table.preamble), locator=table.sheet)
    names = table.columns if table.has_header else [""] * len(table.columns)
    unused = dict.fromkeys(names)
    dates = date_columns(table)
    for row in table.rows():
        cells = [
            (names[at], with_iso_date(cell, dates.get(at))) for at, cell in enumerate(row.cells) if cell is not None
        ]
        for name, _ in cells if unused else ():
            unused.pop(name, None)
        place = f"{table.sheet}, row {row.number}" if table.sheet else f"Row {row.number}"
        yield Block(row_text(cells), "row", locator=place)
    yield Block(CELL_SEPARATOR.join(unused), locator=table.sheet)


def _notes_on_sheets(source: Source) -> Iterator[Block]:
    """Text boxes and comments, which are in no cell."""
    with ZipFile(source.path) as archive:
        for workbook in office.Part(archive).linked("officeDocument"):
            for entry in workbook.xml().iterfind("{*}sheets/{*}sheet"):
                if sheet := workbook.follow(office.attribute_of(entry, "id")):
                    yield from (Block(text, locator=entry.get("name", "")) for text in _notes(sheet))


def _notes(sheet: office.Part) -> Iterator[str]:
    for drawing in sheet.linked("drawing"):
        yield from office.drawing_paragraphs(drawing.xml())
    for comments in sheet.linked("comments"):
        for comment in comments.xml().iter("{*}comment"):
            yield row_text([(comment.get("ref", ""), "".join(run.text or "" for run in comment.iter("{*}t")))])
