"""Chooses the reader for a file of tables by its content."""

import re
from pathlib import Path

from rollbook_core.reading.decoding import UnreadableFile, detect_encoding, open_text
from rollbook_core.reading.tables.cells import Table
from rollbook_core.reading.tables.delimited import read_delimited
from rollbook_core.reading.tables.json_records import BLANK, read_json
from rollbook_core.reading.tables.workbook import read_xls, read_xlsx

_MARKUP = re.compile(r"<(\?xml|!doctype|html|table|head|body|meta)\b|\{\\rtf", re.IGNORECASE)
_SURELY_JSON = re.compile(r'(\[\s*)*\{\s*"|\[\s*[\["]')


def read_tables(path: Path, name: str = "") -> list[Table]:
    """Return the tables of a CSV, TSV, Excel, JSON or JSON Lines file: at least one, and hidden sheets last.

    The whole file is checked here, so reading the rows raises nothing. It must stay in place until they are read.
    `name`, the file's name as uploaded, only decides whether text in brackets is broken JSON or the start of a CSV.
    """
    with path.open("rb") as file:
        signature = file.read(4)
    if signature in (b"PK\x03\x04", b"PK\x05\x06"):
        tables = read_xlsx(path)
    elif signature == b"\xd0\xcf\x11\xe0":
        tables = read_xls(path)
    else:
        tables = _read_text(path, name)
    if not tables:
        raise UnreadableFile("The file holds no data. Check that it is the right one, and saved.", code="empty")
    return tables


def _read_text(path: Path, name: str) -> list[Table]:
    try:
        with path.open("rb") as file:
            encoding = detect_encoding(file)
    except UnreadableFile:
        raise _not_a_table() from None
    with open_text(path, encoding=encoding) as text:
        start = BLANK.sub("", text.read(4096), count=1)
    if _MARKUP.match(start):
        raise _not_a_table()
    if start.startswith(("[", "{")):
        try:
            return read_json(path, encoding)
        except UnreadableFile:
            if _SURELY_JSON.match(start) or name.lower().endswith((".json", ".jsonl", ".ndjson")):
                raise
    return read_delimited(path, encoding)


def _not_a_table() -> UnreadableFile:
    return UnreadableFile(
        "The file is not a table in a supported format. Save it as CSV, TSV, Excel (xlsx or xls), JSON or JSON Lines.",
        code="unsupported_format",
    )
