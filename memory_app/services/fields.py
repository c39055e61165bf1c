"""What a memory's fields may hold, whichever way they come in."""

import hashlib
import json
import unicodedata
from datetime import datetime
from typing import Any, TypedDict
from uuid import UUID

import regex

from memory_app.models import Memory
from rollbook_core.base.errors import Invalid
from rollbook_core.base.limits import limits
from rollbook_core.base.strict_json import json_bytes
from rollbook_core.base.text import NAME_CHARACTERS, UNSTORABLE_MESSAGE, storable
from rollbook_core.tenants.scopes import clean_scope

SOURCE_CHARACTERS = 2_000
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}，。！？；：、]"
_SPACE_IN_UNSPACED_SCRIPT = regex.compile(f"(?<={_UNSPACED}) | (?={_UNSPACED})")


class Fields(TypedDict, total=False):
    """What a writer may set. A missing key was left out, which is not the same as None."""

    content: str
    scope: str
    categories: list[str]
    importance: float
    metadata: dict[str, Any]
    source: str
    private: bool
    observed_at: datetime
    expires_at: datetime | None
    thread: str
    speaker: str
    entities: list[str]


COLUMNS = tuple(name for name in Fields.__annotations__ if name != "entities")
"""The fields that are stored as they are given. `entities` are stored as ids, in `about`."""

FIXED_IN_ITEMS = ("content", "scope", "private", "expires_at", "thread", "speaker")
"""What only the store may set on its items."""


def clean_fields(given: Fields) -> Fields:
    fields = given.copy()
    if "content" in fields:
        _check_text("content", fields["content"], limits().content_characters)
        if not fields["content"].strip():
            raise Invalid.field("content", "A memory cannot be blank.")
    if "scope" in fields:
        fields["scope"] = clean_scope(fields["scope"])
    if "categories" in fields:
        fields["categories"] = clean_categories(fields["categories"])
    if len(fields.get("entities", ())) > limits().links:
        raise Invalid.field("entities", f"A memory is about at most {limits().links} records.")
    if not 0 <= fields.get("importance", 0) <= 1:
        raise Invalid.field("importance", "Give a number from 0 to 1.")
    if json_bytes(fields.get("metadata", {})) > limits().metadata_bytes:
        raise Invalid.field("metadata", f"Metadata has at most {limits().metadata_bytes:,} bytes as JSON.")
    _check_text("source", fields.get("source", ""), SOURCE_CHARACTERS)
    _check_text("thread", fields.get("thread", ""), NAME_CHARACTERS)
    _check_text("speaker", fields.get("speaker", ""), NAME_CHARACTERS)
    return fields


def clean_categories(given: list[str]) -> list[str]:
    categories = list(dict.fromkeys(unicodedata.normalize("NFC", category).strip() for category in given))
    if len(categories) > limits().categories:
        raise Invalid.field("categories", f"Give at most {limits().categories} categories.")
    if "" in categories:
        raise Invalid.field("categories", "A category cannot be blank.")
    for category in categories:
        _check_text("categories", category, NAME_CHARACTERS)
    return categories


def _check_text(field: str, text: str, most: int) -> None:
    if len(text) > most:
        raise Invalid.field(field, f"This has {len(text):,} characters, and may have at most {most:,}.")
    if not storable(text):
        raise Invalid.field(field, UNSTORABLE_MESSAGE)


def fingerprint(memory: Memory) -> UUID | None:
    """Only equal text counts as a repeat. "Alice owes Bob" and "Bob owes Alice" have almost the same vector."""
    if memory.thread or memory.status != Memory.Status.ACTIVE:
        return None
    if memory.is_item:
        return _hashed([memory.scope, memory.key])
    words = unicodedata.normalize("NFC", memory.content.casefold()).split()
    text = _SPACE_IN_UNSPACED_SCRIPT.sub("", " ".join(words))
    same = [memory.scope, memory.author_id if memory.private else None, sorted(memory.about), memory.metadata, text]
    return _hashed(same)


def _hashed(same: list[Any]) -> UUID:
    return UUID(bytes=hashlib.sha256(json.dumps(same, sort_keys=True).encode()).digest()[:16])
