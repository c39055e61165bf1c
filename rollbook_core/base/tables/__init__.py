"""Tables as people save them."""

from rollbook_core.base.decoding import UnreadableFile
from rollbook_core.base.tables.cells import Cell, Row, Table, cell_text
from rollbook_core.base.tables.reading import read_tables

__all__ = ["Cell", "Row", "Table", "UnreadableFile", "cell_text", "read_tables"]
