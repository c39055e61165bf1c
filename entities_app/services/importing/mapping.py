"""Deciding what each column of a file holds."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from entities_app.models import EntityType
from entities_app.services.importing.headings import key_heading, meaning, name_headings, plain
from entities_app.values.fields import RESERVED_NAMES, Field, FieldType
from rollbook_core.base.errors import Invalid
from rollbook_core.base.text import NAME_CHARACTERS
from rollbook_core.reading.tables import Table, unescape

INFORMATION = ("_owner", "_archived", "_updated_at")
"""Columns that an export adds for its reader. An import passes over them."""

POOLED = (FieldType.EMAIL, FieldType.PHONE, FieldType.URL)
"""Address books hold several of these for one person. The first is the field's value, and the rest go in a list."""

NEW, SKIP = "new", "skip"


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
    decisions: Mapping[str, str] = field(default_factory=dict)
    """For the number of a row that is unsure: `new`, `skip`, or its record as `type/key`."""
    create_unsure: bool = False
    """The unsure rows that `decisions` leaves open are new records."""
    overwrite: bool = False
    """The file's values also replace those that were edited since."""
    replace_lists: bool = False


@dataclass
class Column:
    name: str
    targets: list[str] = field(default_factory=list)
    """A key or a name may also fill a field. With none, the column is left out."""
    new_field: bool = False

    @property
    def order(self) -> int:
        """Its turn among several columns for one field: a mobile phone comes before one at home."""
        return 0 if "name" in self.targets else (meaning(self.name) or ("", 0))[1]


def overflow_of(field: Field) -> Field:
    return Field(f"other_{field.name}"[:NAME_CHARACTERS], field.type, many=True)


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
    open_to = {column.name: column for column in free if "key" not in column.targets}
    if "name" not in _taken(columns):
        for heading in name_headings(entity_type.name, list(open_to)):
            open_to[heading].targets.append("name")
    if "key" not in _taken(columns):
        names = [column.name for column in columns if "name" in column.targets]
        for heading in key_heading(entity_type.name, list(open_to), names):
            open_to[heading].targets.append("key")
    _match_meanings(entity_type, columns, free)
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
        if not _takes_several(entity_type, target) and target in _taken(columns):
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
    exact, loose = {name: name for name in names}, {plain(name): name for name in reversed(names)}
    waiting = {column.name: column for column in free if column.name not in INFORMATION}
    taken = _taken(columns)
    for known, spelling in (
        (exact, lambda heading: unicodedata.normalize("NFC", unescape(heading))),
        (loose, plain),
        (loose, lambda heading: plain(heading.rpartition(".")[2])),
    ):
        for heading in list(waiting):
            if (name := known.get(spelling(heading))) and name not in taken:
                waiting.pop(heading).targets.append(name)
                taken.add(name)


def _match_meanings(entity_type: EntityType, columns: list[Column], free: list[Column]) -> None:
    """Headings that other programs use for the usual fields."""
    meant = {found[0]: name for name in reversed([*entity_type.fields, "aliases"]) if (found := meaning(name))}
    meant |= {name: name for name in meant if name in entity_type.fields}
    for column in sorted(free, key=lambda each: each.order):
        name = meant.get((meaning(column.name) or ("", 0))[0])
        if name and not column.targets and (name not in _taken(columns) or _takes_several(entity_type, name)):
            column.targets.append(name)


def _takes_several(entity_type: EntityType, target: str) -> bool:
    """First and last names make up a name, and several columns of phones or tags a list."""
    field = entity_type.fields.get(target)
    return target in ("name", "aliases") or bool(field and (field.many or field.type in POOLED))


def _named(columns: list[Column], heading: str, option: str) -> Column:
    exact = [column for column in columns if column.name == heading]
    for column in exact or [column for column in columns if plain(column.name) == plain(heading)]:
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
