"""The fields that a type gives its records, and their values as plain text."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from rollbook_core.reading.tables import cell_text

RESERVED_NAMES = ("key", "name", "aliases")
"""A record's own parts, which stand beside its fields in provenance and in files."""

ATTRIBUTE = "attributes."
"""Begins the path of a field, as in `attributes.tier`. Versions and proposals name what they change by such paths."""


class FieldType(StrEnum):
    TEXT = "text"
    NUMBER = "number"
    MONEY = "money"
    BOOLEAN = "boolean"
    DATE = "date"
    DATETIME = "datetime"
    EMAIL = "email"
    PHONE = "phone"
    URL = "url"
    CHOICE = "choice"
    REFERENCE = "reference"


@dataclass(frozen=True)
class Field:
    name: str
    type: str = FieldType.TEXT
    many: bool = False
    required: bool = False
    unique: bool = False
    choices: tuple[str, ...] = ()
    target: str | None = None
    """The type that a reference leads to. None allows any."""
    owner: str | None = None
    """The name of whoever alone writes this field, on every record of the type."""
    description: str = ""
    """What it holds, in the words that people use for it."""

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Field":
        return cls(**{**stored, "choices": tuple(stored.get("choices") or ())})

    @property
    def path(self) -> str:
        return ATTRIBUTE + self.name


def items_of(value: Any) -> list[Any]:
    """A field's values as a list, whether it holds none, one or many."""
    return value if isinstance(value, list) else [] if value is None else [value]


def link_to(public_id: str) -> dict[str, str]:
    """A stored reference. It holds an id, so no record's history repeats another's key."""
    return {"ref": public_id}


def linked_ids(values: Iterable[Any]) -> set[str]:
    return {item["ref"] for value in values for item in items_of(value) if isinstance(item, dict)}


def spelt(value: Any) -> str:
    """A value on one line, so that it cannot pass for another field."""
    return " ".join(cell_text(value).split())


def field_lines(attributes: Mapping[str, Any]) -> list[str]:
    return [f"{name}: {spelt(value)}" for name, value in attributes.items()]


def searchable_text(name: str, aliases: Sequence[str], attributes: Mapping[str, Any]) -> str:
    """References are left out: not every reader of this record may know where they lead."""
    plain = {field: value for field, value in sorted(attributes.items()) if not _links(items_of(value))}
    return "\n".join([name, *aliases, *field_lines(plain)])


def _links(items: Iterable[Any]) -> bool:
    return any(isinstance(item, dict) for item in items)
