"""Reading a file's rows as edits."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, cast

from django.utils import timezone

from entities_app.models import EntityType
from entities_app.services.importing.headings import CURRENCY, first_of, is_company, name_part
from entities_app.services.importing.mapping import POOLED, Column, ImportOptions, overflow_of
from entities_app.values.cleaning import Faults, clean_aliases, clean_record_name, clean_value, field_error
from entities_app.values.edits import Edit
from entities_app.values.evidence import is_birthday
from entities_app.values.fields import RESERVED_NAMES, Field, FieldType, items_of
from entities_app.values.money import currencies, money
from entities_app.values.people import whole_name
from rollbook_core.base.errors import Invalid
from rollbook_core.base.text import clean_name
from rollbook_core.reading.tables import (
    SEVERAL,
    Cell,
    ColumnReader,
    Kind,
    Row,
    Table,
    column_readers,
    read_list,
    read_text,
)
from rollbook_core.reading.tables.numbers import currency_in

_KINDS: dict[str, Kind] = {
    **{each: cast(Kind, each) for each in (FieldType.NUMBER, FieldType.DATE, FieldType.DATETIME, FieldType.BOOLEAN)},
    FieldType.MONEY: "money",
}
_WHOLE_NUMBER = re.compile(r"(\d+)(?:[.,]0+)?")
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+")
_WITHOUT_YEAR = re.compile(r"--\d\d-?\d\d")
_FULL_YEAR = re.compile(r"\d{4}")
_GOOGLES_OWN_LABEL = re.compile(r"\* (?:my ?contacts|starred)", re.IGNORECASE)


@dataclass(frozen=True)
class Line:
    """One row. Its edit is cleaned, and leaves out the empty cells, which change nothing."""

    number: int
    key: str | None
    edit: Edit
    stand_in: str | None = None
    """Names a new record if the row has no name: its company, or its address."""
    typed_key: str | None = None
    """The key as it stands in the file, if that differs."""
    warnings: Sequence[str] = ()

    @property
    def name(self) -> str | None:
        return self.edit.name or self.stand_in


def overflowing(entity_type: EntityType, table: Table, columns: Sequence[Column]) -> list[Field]:
    """The lists that the file needs, and the type lacks, for the further addresses and phones of its rows."""
    places = _places(columns)
    single = [
        field
        for field in entity_type.fields.values()
        if field.name in places and field.type in POOLED and not field.many
        if overflow_of(field).name not in entity_type.fields
    ]
    found = []
    for row in table.rows() if single else ():
        for field in single:
            if field not in found and len(_pooled(row, places[field.name])) > 1:
                found.append(field)
    return [overflow_of(field) for field in found]


def _places(columns: Sequence[Column]) -> dict[str, list[int]]:
    places: dict[str, list[int]] = {}
    for place, column in enumerate(columns):
        for target in column.targets:
            places.setdefault(target, []).append(place)
    return {target: sorted(found, key=lambda place: columns[place].order) for target, found in places.items()}


def _pooled(row: Row, places: Sequence[int]) -> list[str]:
    texts = [text for place in places if (text := read_text(row.cells[place]))]
    if len(texts) == 1 and SEVERAL not in texts[0]:
        return texts
    return list(dict.fromkeys(item for text in texts for item in map(str.strip, text.split(SEVERAL)) if item))


class RowReader:
    """Making one settles how dates and numbers are spelt, and raises `AmbiguousColumn` if the file does not show it."""

    def __init__(
        self, entity_type: EntityType, table: Table, columns: Sequence[Column], options: ImportOptions
    ) -> None:
        self._type, self._options, self._headings = entity_type, options, table.columns
        self._places = _places(columns)
        self._fields = [entity_type.fields[target] for target in self._places if target not in RESERVED_NAMES]
        self._stand_ins = [place for place, heading in enumerate(table.columns) if is_company(heading)]
        self._stand_ins.sort(key=lambda place: place not in self._places.get("name", ()))
        self._addresses = [field.name for field in self._fields if field.type == FieldType.EMAIL]
        if not (self.has_names or "key" in self._places or any(field.unique for field in self._fields)):
            known = ", ".join(table.columns)
            raise Invalid.field("name_column", f"Say which column holds each record's name. The columns are: {known}.")
        kinds = {self._heading(f): _KINDS[f.type] for f in self._fields if f.type in _KINDS and not f.many}
        self._readers = column_readers(table, kinds, date_order=options.date_order, decimal_mark=options.decimal_mark)
        self._parts = [name_part(table.columns[place]) for place in self._places.get("name", ())]
        # A column that is first of all the company field names a new record, but does not rename a person.
        naming = [columns[place] for place in self._places.get("name", ())]
        self._named_by_company = len(naming) == 1 and is_company(naming[0].name) and len(naming[0].targets) > 1
        self._currency = next((table.columns.index(each) for each in first_of(CURRENCY, table.columns)), None)
        keys = (key for row in table.rows() if not table.is_trailer(row) and (key := self._text(row, "key")))
        self._numbered = "key" in self._places and all(map(_WHOLE_NUMBER.fullmatch, keys))

    @property
    def has_names(self) -> bool:
        return "name" in self._places

    @property
    def fields(self) -> list[str]:
        return [field.name for field in self._fields]

    def __call__(self, row: Row) -> Line:
        """Raises `Invalid`, with all that is wrong in the row."""
        faults, warnings = Faults(), list[str]()
        key = typed = name = aliases = None
        attributes: dict[str, Any] = {}
        with faults:
            typed = self._text(row, "key")
            key = self._key(typed) if typed else None
        with faults:
            name = self._name(row)
        with faults:
            aliases = clean_aliases(self._list(row, "aliases")) or None if "aliases" in self._places else None
        for field in self._fields:
            with faults:
                for target, value in self._values(field, row, warnings):
                    if target.name in attributes:
                        value = [*attributes[target.name], *value]
                    if (cleaned := clean_value(target, value)) is not None:
                        attributes[target.name] = cleaned
        faults.refuse()
        stand_in = None if name else self._stand_in(row, attributes)
        return Line(
            row.number, key, Edit(name, aliases, attributes), stand_in, typed if typed != key else None, warnings
        )

    def _heading(self, field: Field) -> str:
        return self._headings[self._places[field.name][0]]

    def _text(self, row: Row, target: str) -> str | None:
        return read_text(row.cells[self._places[target][0]]) if target in self._places else None

    def _list(self, row: Row, target: str) -> list[str]:
        cells = [row.cells[place] for place in self._places[target]]
        items = [item for cell in cells for item in read_list(cell) or ()]
        return [item for item in items if not (item.startswith("* ") and _GOOGLES_OWN_LABEL.fullmatch(item))]

    def _key(self, typed: str) -> str:
        if _ROUNDED.fullmatch(typed):
            raise Invalid.field("key", f"A spreadsheet has rounded this key to {typed}. Save the column as text.")
        whole = _WHOLE_NUMBER.fullmatch(typed) if self._numbered else None
        return clean_name(whole[1] if whole else typed, field="key")

    def _name(self, row: Row) -> str | None:
        if self._named_by_company:
            return None
        texts = [read_text(row.cells[place]) or "" for place in self._places.get("name", ())]
        name = texts[0] if len(texts) == 1 else whole_name(list(zip(self._parts, texts, strict=True)))
        return clean_record_name(name) if name.strip() else None

    def _stand_in(self, row: Row, attributes: dict[str, Any]) -> str | None:
        companies = [read_text(row.cells[place]) for place in self._stand_ins]
        addresses = [item for name in self._addresses for item in items_of(attributes.get(name))]
        name = next(filter(None, [*companies, *addresses]), None)
        return clean_record_name(name) if name else None

    def _values(self, field: Field, row: Row, warnings: list[str]) -> Iterator[tuple[Field, Any]]:
        """The field's value, and any further ones with the list that takes them."""
        places = self._places[field.name]
        if field.many and field.type == FieldType.TEXT:
            yield field, self._list(row, field.name)
        elif field.many:
            cells = [row.cells[place] for place in places]
            items = [(item, self._list_reader(field, cell)) for cell in cells for item in read_list(cell) or ()]
            values = [self._item(field, reader, item, row, warnings) for item, reader in items]
            yield field, [value for value in values if value is not None]
        elif field.type in POOLED:
            first, *rest = _pooled(row, places) or [None]  # type: ignore[list-item]
            yield field, first
            if rest:
                other = self._type.fields[overflow_of(field).name]
                yield other, rest if other.many else ", ".join(rest)
        else:
            yield field, self._item(field, self._readers.get(self._heading(field)), row.cells[places[0]], row, warnings)

    def _list_reader(self, field: Field, cell: Cell) -> ColumnReader | None:
        if field.type not in _KINDS:
            return None
        convention = None
        if field.type in (FieldType.NUMBER, FieldType.MONEY):
            is_json = isinstance(cell, list) or str(cell).startswith("[")
            convention = "." if is_json else self._options.decimal_mark
        elif field.type != FieldType.BOOLEAN:
            convention = self._options.date_order
        return ColumnReader(self._heading(field), _KINDS[field.type], convention)

    def _item(self, field: Field, reader: ColumnReader | None, cell: Cell, row: Row, warnings: list[str]) -> Any:
        text = read_text(cell)
        if reader is None or text is None:
            if text and field.target and "/" not in text:
                whole = _WHOLE_NUMBER.fullmatch(text)
                return f"{field.target}/{unicodedata.normalize('NFC', whole[1] if whole else text)}"
            return text
        if field.type == FieldType.DATE and _WITHOUT_YEAR.fullmatch(text):
            warnings.append(f"{reader.column}: {text} has no year, so it was left out. A text field would keep it.")
            return None
        value = reader(cell)
        if isinstance(value, date):
            return (
                _in_the_past(value, text).isoformat()
                if is_birthday(f"{field.name} {reader.column}")
                else value.isoformat()
            )
        if field.type == FieldType.MONEY and value is not None:
            return money(value, self._currency_of(field, text, row))
        return value

    def _currency_of(self, field: Field, text: str, row: Row) -> str:
        """The cell's own, else its row's, else the heading's. A sign such as $ gives way to a code that says which."""
        in_row = None if self._currency is None else read_text(row.cells[self._currency])
        in_heading = re.search(r"[(（\[](.{1,5})[)）\]]|\b([A-Z]{3})$", self._heading(field))
        stated = [in_row, in_heading and (in_heading[1] or in_heading[2])]
        others = [code for each in stated if each and (code := currency_in(f"1 {each}")) in currencies()]
        if currency := currency_in(text, meant=next(iter(others), None)):
            return currency
        raise field_error(field.name, f'"{text[:60]}" has no currency. Write it in the cell, or as in "Price (USD)".')


def _in_the_past(day: date, text: str) -> date:
    """Nobody is born in the future, so a year of two digits that would be lies a century earlier."""
    is_ahead = day.isoformat()[:10] > timezone.now().date().isoformat()
    return day.replace(year=day.year - 100) if is_ahead and not _FULL_YEAR.search(text) else day
