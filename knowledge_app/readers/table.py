"""CSV, TSV, Excel, JSON and JSON Lines: one block a row, with its column names."""

from collections.abc import Iterator
from zipfile import ZipFile

from knowledge_app.readers import office
from knowledge_app.readers.base import CELL_SEPARATOR, Block, Report, Source
from knowledge_app.readers.dates import date_columns, with_iso_date
from knowledge_app.readers.grid import row_text
from rollbook_core.base.tables import Table, read_tables


def read(source: Source, report: Report) -> Iterator[Block]:
    tables = read_tables(source.path, source.name)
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
