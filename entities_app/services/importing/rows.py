"""Reading a file's rows as edits."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, cast

from entities_app.models import EntityType
from entities_app.services.editing import clean_edit
from entities_app.services.importing.mapping import Column, ImportOptions
from entities_app.values.edits import Edit
from entities_app.values.fields import RESERVED_NAMES, Field, FieldType
from rollbook_core.base.errors import Invalid
from rollbook_core.base.tables import Cell, ColumnReader, Kind, Row, Table, column_readers, read_list, read_text
from rollbook_core.base.text import clean_name

_PARSED = (FieldType.NUMBER, FieldType.DATE, FieldType.DATETIME, FieldType.BOOLEAN)


@dataclass(frozen=True)
class Line:
    """One row. Its edit is cleaned, and leaves out the empty cells, which change nothing."""

    number: int
    key: str | None
    edit: Edit


class RowReader:
    """Making one settles how dates and numbers are spelt, and raises `AmbiguousColumn` if the file does not show it."""

    def __init__(
        self, entity_type: EntityType, table: Table, columns: Sequence[Column], options: ImportOptions
    ) -> None:
        self._type, self._options = entity_type, options
        self._places: dict[str, list[int]] = {}
        for place, column in enumerate(columns):
            for target in column.targets:
                self._places.setdefault(target, []).append(place)
        self._fields = [
            (entity_type.fields[target], place, columns[place].name)
            for target, (place, *_) in self._places.items()
            if target not in RESERVED_NAMES
        ]
        if not ({"key", "name"} & self._places.keys() or any(field.unique for field, _, _ in self._fields)):
            known = ", ".join(table.columns)
            raise Invalid.field("name_column", f"Say which column holds each record's name. The columns are: {known}.")
        kinds = {name: cast(Kind, f.type) for f, _, name in self._fields if f.type in _PARSED and not f.many}
        self._readers = column_readers(table, kinds, date_order=options.date_order, decimal_mark=options.decimal_mark)

    @property
    def has_names(self) -> bool:
        return "name" in self._places

    def __call__(self, row: Row) -> Line:
        """Raises `Invalid`."""
        key, name = (" ".join(filter(None, map(read_text, self._cells(row, part)))) for part in ("key", "name"))
        aliases = next(map(read_list, self._cells(row, "aliases")), None)
        values = {field.name: self._value(field, column, row.cells[place]) for field, place, column in self._fields}
        edit = Edit(name or None, aliases, {name: value for name, value in values.items() if value not in (None, [])})
        return Line(row.number, clean_name(key, field="key") if key else None, clean_edit(self._type, edit))

    def _cells(self, row: Row, target: str) -> list[Cell]:
        return [row.cells[place] for place in self._places.get(target, ())]

    def _value(self, field: Field, column: str, cell: Cell) -> Any:
        if not field.many:
            return _item(field, self._readers.get(column), cell)
        reader = self._list_reader(field, column, cell) if field.type in _PARSED else None
        items = read_list(cell) or []
        if field.type == FieldType.TEXT:
            return items
        return [value for item in items if (value := _item(field, reader, item)) is not None]

    def _list_reader(self, field: Field, column: str, cell: Cell) -> ColumnReader:
        convention = None
        if field.type == FieldType.NUMBER:
            is_json = isinstance(cell, list) or str(cell).startswith("[")
            convention = "." if is_json else self._options.decimal_mark
        elif field.type != FieldType.BOOLEAN:
            convention = self._options.date_order
        return ColumnReader(column, cast(Kind, field.type), convention)


def _item(field: Field, reader: ColumnReader | None, cell: Cell) -> Any:
    if reader:
        value = reader(cell)
        return value.isoformat() if isinstance(value, date) else value
    text = read_text(cell)
    if text and field.target and "/" not in text:
        return f"{field.target}/{unicodedata.normalize('NFC', text)}"
    return text
