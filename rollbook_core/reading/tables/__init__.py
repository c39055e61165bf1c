"""Tables as people save them: what they are made of, and their cells as values."""

from rollbook_core.reading.tables.cells import (
    SEVERAL,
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

__all__ = [
    "DATE_ORDERS",
    "DECIMAL_MARKS",
    "SEVERAL",
    "AmbiguousColumn",
    "BadCell",
    "Cell",
    "ColumnReader",
    "Kind",
    "Row",
    "Table",
    "cell_text",
    "column_readers",
    "escape",
    "is_missing",
    "read_list",
    "read_text",
    "unescape",
]
