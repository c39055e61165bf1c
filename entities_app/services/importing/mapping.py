"""Deciding what each column of a file holds, and reading its rows as edits."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, cast

from entities_app.models import EntityType
from entities_app.services.editing import clean_edit
from entities_app.values.comparing import folded
from entities_app.values.edits import Edit
from entities_app.values.fields import RESERVED_NAMES, Field, FieldType
from rollbook_core.base.errors import Invalid
from rollbook_core.base.text import NAME_CHARACTERS, clean_name
from rollbook_core.reading.tables import (
    Cell,
    ColumnReader,
    Kind,
    Row,
    Table,
    column_readers,
    read_list,
    read_text,
    unescape,
)

INFORMATION = ("_owner", "_archived", "_updated_at")
"""Columns that an export adds for its reader. An import passes over them."""

# Headings are compared without letter case, accents, spaces or punctuation. {} stands for the type's name.
_KEYS = "key {}id {}key {}code {}number {}no id recordid externalid mã mãsố mãkháchhàng mãkh 编号 編號 客户编号"
_NAMES = "name {}name fullname displayname họtên họvàtên tên tênkháchhàng 姓名 名称 名稱 名字 客户名称 客户姓名"
_OTHER_NAMES = "{} companyname company organization organisation têncôngty 公司名称 公司"
_TITLES = "title subject tiêuđề 标题 標題"
_SYNONYMS = {
    "aliases": "alias alsoknownas 别名",
    "email": "emailaddress mail thưđiệntử địachỉemail 邮箱 电子邮件 电子邮箱 郵箱",
    "phone": "phonenumber telephone tel mobile điệnthoại sốđiệnthoại sđt 电话 手机 手机号 联系电话 電話",
    "company": "côngty 公司",
    "tags": "tag labels 标签",
}


@dataclass(frozen=True)
class ImportOptions:
    type: str
    key_column: str | None = None
    name_column: str | None = None
    mapping: Mapping[str, str | None] = field(default_factory=dict)
    """From a column to a field, `key`, `name` or `aliases`; None leaves it out. The rest go by their headings."""
    owner: str | None = None
    """Owns the new records, and the import writes in their place on those that they own already."""
    create_fields: bool = False
    dry_run: bool = False
    sheet: str | None = None
    date_order: str | None = None
    decimal_mark: str | None = None
    encoding: str | None = None
    source: str = ""


@dataclass
class Column:
    name: str
    targets: list[str] = field(default_factory=list)
    """A key or a name may also fill a field. With none, the column is left out."""
    new_field: bool = False


def choose_table(tables: Sequence[Table], sheet: str | None) -> Table:
    if sheet is None:
        return next((table for table in tables if table.row_count and not table.hidden), tables[0])
    for table in tables:
        if table.sheet.casefold() == sheet.casefold():
            return table
    known = ", ".join(table.sheet for table in tables if table.sheet) or "none"
    raise Invalid.field("sheet", f"The file has no sheet {sheet}. Its sheets are: {known}.")


def map_columns(entity_type: EntityType, headings: Sequence[str], options: ImportOptions) -> list[Column]:
    """What the options say comes first, then the headings that match, then new fields for the rest."""
    columns = [Column(heading) for heading in headings]
    free = _apply_options(entity_type, columns, options)
    _match_fields(entity_type, columns, free)
    for target, guess in (("key", _guess_key), ("name", _guess_name)):
        if target not in _taken(columns):
            for column in guess(entity_type.name, [each for each in free if "key" not in each.targets]):
                column.targets.append(target)
    for column in free:
        if options.create_fields and not column.targets and column.name not in INFORMATION:
            _give_field(entity_type, column, _unused_name(entity_type, column.name, _taken(columns)))
    return columns


def _apply_options(entity_type: EntityType, columns: list[Column], options: ImportOptions) -> list[Column]:
    """Returns the columns that `mapping` does not settle."""
    settled = set()
    for heading, target in options.mapping.items():
        column = _named(columns, heading, "mapping")
        settled.add(column.name)
        if not target:
            continue
        target = " ".join(unicodedata.normalize("NFC", target).split())
        if target not in (*RESERVED_NAMES, *entity_type.fields) and not options.create_fields:
            entity_type.field(target, part="mapping")
        # Several columns may make up a name, as first and last names do.
        if target != "name" and target in _taken(columns):
            raise Invalid.field("mapping", f"Two columns are mapped to {target}. Choose one.")
        _give_field(entity_type, column, target)
    for target, given in (("key", options.key_column), ("name", options.name_column)):
        if given is not None and target not in (column := _named(columns, given, f"{target}_column")).targets:
            if target in _taken(columns):
                raise Invalid.field(f"{target}_column", f"`mapping` gives the {target} another column. Choose one.")
            column.targets.append(target)
    return [column for column in columns if column.name not in settled]


def _match_fields(entity_type: EntityType, columns: list[Column], free: list[Column]) -> None:
    names = [*entity_type.fields, "aliases"]
    exact, plain = {name: name for name in names}, {_plain(name): name for name in reversed(names)}
    synonyms = {_plain(word): plain[name] for name in _SYNONYMS.keys() & plain for word in _SYNONYMS[name].split()}
    waiting = {column.name: column for column in free if column.name not in INFORMATION}
    taken = _taken(columns)
    for known, spelling in (
        (exact, lambda heading: unicodedata.normalize("NFC", unescape(heading))),
        (plain, _plain),
        (synonyms, _plain),
        (plain, lambda heading: _plain(heading.rpartition(".")[2])),
    ):
        for heading in list(waiting):
            if (name := known.get(spelling(heading))) and name not in taken:
                waiting.pop(heading).targets.append(name)
                taken.add(name)


def _guess_key(type_name: str, columns: list[Column]) -> list[Column]:
    first = [column for column in columns[:1] if re.search(r"[a-z]I[Dd]$|[\W_](?i:id)$", column.name)]
    return _first_of(_KEYS, type_name, columns) or first


def _guess_name(type_name: str, columns: list[Column]) -> list[Column]:
    parts = _first_of("firstname givenname", "", columns) + _first_of("lastname surname familyname", "", columns)
    return (
        _first_of(_NAMES, type_name, columns)
        or parts
        or _first_of(_OTHER_NAMES, type_name, columns)
        or [column for column in columns if _plain(column.name).endswith("name")][:1]
        or _first_of(_TITLES, type_name, columns)
    )


def _first_of(words: str, type_name: str, columns: list[Column]) -> list[Column]:
    by_heading = {_plain(column.name): column for column in reversed(columns)}
    return [by_heading[plain] for word in words.split() if (plain := _plain(word.format(type_name))) in by_heading][:1]


def _named(columns: list[Column], heading: str, option: str) -> Column:
    exact = [column for column in columns if column.name == heading]
    for column in exact or [column for column in columns if _plain(column.name) == _plain(heading)]:
        return column
    known = ", ".join(column.name for column in columns)
    raise Invalid.field(option, f"The file has no column {heading}. Its columns are: {known}.")


def _give_field(entity_type: EntityType, column: Column, name: str) -> None:
    column.targets.append(name)
    column.new_field = name not in (*RESERVED_NAMES, *entity_type.fields)


def _unused_name(entity_type: EntityType, heading: str, taken: set[str]) -> str:
    """The heading itself where a field may have that name. The same file gives the same names again."""
    base = " ".join(unicodedata.normalize("NFC", unescape(heading)).split())[: NAME_CHARACTERS - 10].strip()
    base = f"Column {base}" if base.startswith("$") or base in (".", "..") else base
    used = {name.casefold() for name in (*RESERVED_NAMES, *taken)}
    name, number = base, 1
    while name.casefold() in used:
        number += 1
        name = f"{base} ({number})"
    return next((each for each in entity_type.fields if each.casefold() == name.casefold()), name)


def _taken(columns: Iterable[Column]) -> set[str]:
    return {target for column in columns for target in column.targets}


def _plain(heading: str) -> str:
    return re.sub(r"[\s_.:*'/-]+", "", folded(heading)) or heading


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
