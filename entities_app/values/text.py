"""A record as plain text."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from entities_app.values.fields import items_of
from rollbook_core.base.tables import cell_text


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
