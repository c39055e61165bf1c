"""CSV, TSV, Excel, JSON and JSON Lines: one block a row, with its column names."""

from collections.abc import Iterator
from contextlib import ExitStack
from zipfile import ZipFile

import olefile

from rollbook_core.reading.documents import office
from rollbook_core.reading.documents.base import CELL_SEPARATOR, Block, Report
from rollbook_core.reading.documents.drawings import drawing_paragraphs
from rollbook_core.reading.documents.grid import row_text
from rollbook_core.reading.documents.iso_dates import date_columns, with_iso_date
from rollbook_core.reading.documents.sheet_layout import Sheet, Shown, sheet_blocks, warn_of_hidden
from rollbook_core.reading.documents.workbook_looks import Look, SheetLooks, XlsxLooks, xls_looks
from rollbook_core.reading.source import Source, clean
from rollbook_core.reading.tables import Table
from rollbook_core.reading.tables.detection import read_tables

# Finding several tables takes the whole sheet in memory. A larger text file is an export, and is one table.
MOST_CELLS_SURVEYED = 500_000
_PLAIN = Look()


def read(source: Source, report: Report) -> Iterator[Block]:
    tables = read_tables(source)
    with source.path.open("rb") as file:
        head = file.read(8)
    with ExitStack() as stack:
        looks: dict[str, SheetLooks] = {}
        parts: dict[str, office.Part] = {}
        if head.startswith(b"PK\x03\x04"):
            book = XlsxLooks(stack.enter_context(ZipFile(source.path)))
            parts = book.sheets()
            looks = {name: book.of(part) for name, part in parts.items()}
        elif head == olefile.MAGIC:
            looks = xls_looks(source.path)
        looks = {clean(name): each for name, each in looks.items()}
        total, done = sum(table.row_count for table in tables), 0
        for table in tables:
            is_small = table.row_count * len(table.columns) <= MOST_CELLS_SURVEYED
            surveyed = table.grid and (looks or is_small)
            for block in sheet_blocks(_sheet(table, looks.get(table.sheet))) if surveyed else _records(table):
                yield block
                done += block.kind == "row"
                report.progress(min(done / max(total, 1), 1))
            if table.hidden:
                warn_of_hidden(report, table.sheet)
        for name, part in parts.items():
            yield from (Block(text, locator=name) for text in _notes(part))


def _sheet(table: Table, looks: SheetLooks | None) -> Sheet:
    assert table.grid
    sheet = Sheet(table.sheet, merges=looks.merges if looks else [])
    at = 0
    styles: dict[int, Look] = {}
    for number, cells in table.grid():
        while looks and at < number:
            at, styles = next(looks.rows, (1 << 30, {}))
        shown = sheet.rows[number] = {}
        for column, cell in enumerate(cells):
            look = styles.get(column, _PLAIN) if at == number else _PLAIN
            if cell is not None and (text := look.show(cell).strip()):
                shown[column] = Shown(text, look.font.bold)
    return sheet


def _records(table: Table) -> Iterator[Block]:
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


def _notes(sheet: office.Part) -> Iterator[str]:
    """Text boxes and comments, which are in no cell."""
    for drawing in sheet.linked("drawing"):
        yield from drawing_paragraphs(drawing.xml())
    for comments in sheet.linked("comments"):
        for comment in comments.xml().iter("{*}comment"):
            yield row_text([(comment.get("ref", ""), "".join(run.text or "" for run in comment.iter("{*}t")))])
