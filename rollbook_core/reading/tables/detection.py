"""Chooses the reader for a file of tables by its content."""

import re

from rollbook_core.reading.refusals import Unreadable
from rollbook_core.reading.source import Source
from rollbook_core.reading.tables.cells import Table
from rollbook_core.reading.tables.delimited import read_delimited
from rollbook_core.reading.tables.json_records import BLANK, read_json
from rollbook_core.reading.tables.vcard import read_vcards
from rollbook_core.reading.tables.workbook import read_xls, read_xlsx

_MARKUP = re.compile(r"<(\?xml|!doctype|html|table|head|body|meta)\b|\{\\rtf|%PDF-", re.IGNORECASE)
_SURELY_JSON = re.compile(r'(\[\s*)*\{\s*"|\[\s*[\["]')


def read_tables(source: Source) -> list[Table]:
    """Return the tables of a CSV, TSV, Excel, JSON, JSON Lines or vCard file: at least one, and hidden sheets last.

    The whole file is checked here, so reading the rows raises nothing. It must stay in place until they are read.
    The file's name only decides whether text in brackets is broken JSON or the start of a CSV.
    """
    with source.path.open("rb") as file:
        signature = file.read(4)
    if signature in (b"PK\x03\x04", b"PK\x05\x06"):
        tables = read_xlsx(source.path)
    elif signature == b"\xd0\xcf\x11\xe0":
        tables = read_xls(source.path)
    else:
        tables = _read_text(source)
    if not tables:
        raise Unreadable("empty", "The file holds no data. Check that it is the right one, and saved.")
    return tables


def _read_text(source: Source) -> list[Table]:
    start = source.start(4096)
    if start is None or _MARKUP.match(start := BLANK.sub("", start, count=1)):
        raise _not_a_table()
    if start[:11].upper() == "BEGIN:VCARD":
        return read_vcards(source)
    if start.startswith(("[", "{")):
        try:
            return read_json(source)
        except Unreadable:
            if _SURELY_JSON.match(start) or source.suffix in (".json", ".jsonl", ".ndjson"):
                raise
    return read_delimited(source)


def _not_a_table() -> Unreadable:
    return Unreadable(
        "unsupported_format",
        "The file is not a table in a supported format. Save it as CSV, TSV, Excel (xlsx or xls), JSON or vCard.",
    )
