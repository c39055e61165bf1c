"""Tables as people save them: reading files, reading their cells as values, and writing files."""

from rollbook_core.base.decoding import UnreadableFile
from rollbook_core.base.tables.cells import Cell, Row, Table, cell_text
from rollbook_core.base.tables.columns import (
    DATE_ORDERS,
    DECIMAL_MARKS,
    AmbiguousColumn,
    BadCell,
    ColumnReader,
    Kind,
    column_readers,
)
from rollbook_core.base.tables.export import write_csv, write_json, write_xlsx
from rollbook_core.base.tables.reading import read_tables
from rollbook_core.base.tables.texts import escape, is_missing, read_list, read_text, unescape

__all__ = [
    "DATE_ORDERS",
    "DECIMAL_MARKS",
    "AmbiguousColumn",
    "BadCell",
    "Cell",
    "ColumnReader",
    "Kind",
    "Row",
    "Table",
    "UnreadableFile",
    "cell_text",
    "column_readers",
    "escape",
    "is_missing",
    "read_list",
    "read_tables",
    "read_text",
    "unescape",
    "write_csv",
    "write_json",
    "write_xlsx",
]
