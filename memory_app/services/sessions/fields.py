"""What a session and its messages may hold, whichever way they come in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from memory_app.models.sessions import LONGEST_TTL_SECONDS
from rollbook_core.base.errors import Invalid
from rollbook_core.base.limits import limits
from rollbook_core.base.strict_json import json_bytes
from rollbook_core.base.text import UNSTORABLE_MESSAGE, clean_name, storable


@dataclass(frozen=True)
class NewMessage:
    role: str
    content: str = ""
    name: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)
    item: Any = None
    """Opaque JSON, kept for a framework."""


def clean_messages(messages: Sequence[NewMessage]) -> list[NewMessage]:
    if not 0 < len(messages) <= limits().batch_items:
        raise Invalid.field("messages", f"Give 1 to {limits().batch_items:,} messages.")
    return [_clean_message(message, f"messages.{position}") for position, message in enumerate(messages)]


def _clean_message(message: NewMessage, path: str) -> NewMessage:
    content = message.content if message.content.strip() else ""
    if not content and message.item is None:
        raise Invalid.field(f"{path}.content", "A message cannot be blank, unless it has an item.")
    if len(content) > (most := limits().content_characters):
        raise Invalid.field(f"{path}.content", f"This has {len(content):,} characters, and may have at most {most:,}.")
    if not storable(content):
        raise Invalid.field(f"{path}.content", UNSTORABLE_MESSAGE)
    _check_size(f"{path}.metadata", message.metadata, limits().metadata_bytes)
    _check_size(f"{path}.item", message.item, limits().value_bytes)
    role = clean_name(message.role, field=f"{path}.role", without="\u2028\u2029")
    name = message.name and clean_name(message.name, field=f"{path}.name", without="")
    return replace(message, role=role, content=content, name=name)


def merged_variables(present: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Each variable given replaces the old one whole, and None removes it."""
    variables = {name: value for name, value in {**present, **changes}.items() if value is not None}
    _check_size("variables", variables, limits().value_bytes)
    return variables


def check_ttl(seconds: int | None) -> None:
    if seconds is not None and not 1 <= seconds <= LONGEST_TTL_SECONDS:
        raise Invalid.field("ttl_seconds", f"Give a number from 1 to {LONGEST_TTL_SECONDS:,}, which is a year.")


def _check_size(path: str, value: Any, most: int) -> None:
    if (size := json_bytes(value)) > most:
        raise Invalid.field(path, f"This comes to {size:,} bytes as JSON, and may have at most {most:,}.")
