"""Tables as people save them: reading files, reading their cells as values, and writing files."""

from rollbook_core.reading.decoding import UnreadableFile
from rollbook_core.reading.tables.cells import (
    Cell,
    Row,
    Table,
    cell_text,
    escape,
    is_missing,
    read_list,
    read_text,
    unescape,
)
from rollbook_core.reading.tables.columns import (
    DATE_ORDERS,
    DECIMAL_MARKS,
    AmbiguousColumn,
    BadCell,
    ColumnReader,
    Kind,
    column_readers,
)
from rollbook_core.reading.tables.export import write_csv, write_json, write_xlsx
from rollbook_core.reading.tables.reading import read_tables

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
