"""What a memory's fields may hold, and which records it is about, whichever way they come in."""

import hashlib
import json
import unicodedata
from collections.abc import Sequence
from datetime import datetime
from typing import Any, TypedDict
from uuid import UUID

import regex

from entities_app.models import Entity
from entities_app.selectors.records import records_by_public_id, require_type_write, resolve_records
from memory_app.models import Memory, MemoryLink
from memory_app.selectors.about import own_subjects
from rollbook_core.base.errors import Invalid
from rollbook_core.base.limits import limits
from rollbook_core.base.text import NAME_CHARACTERS, UNSTORABLE_MESSAGE, json_bytes, storable
from rollbook_core.tenants.actors import Actor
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
    fact: str
    entities: list[str]


COLUMNS = tuple(name for name in Fields.__annotations__ if name != "entities")
"""The fields that are stored as they are given. `entities` are stored as ids, in `about`."""

FIXED_IN_ITEMS = ("content", "scope", "private", "expires_at", "thread", "speaker", "fact")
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
    if "fact" in fields:
        fields["fact"] = " ".join(unicodedata.normalize("NFC", fields["fact"].casefold()).split())
        _check_text("fact", fields["fact"], NAME_CHARACTERS)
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


def fingerprint(memory: Memory, *, unnamed: bool = False) -> UUID | None:
    """Only equal text counts as a repeat. "Alice owes Bob" and "Bob owes Alice" have almost the same vector.

    `unnamed` gives the fingerprint that it would have without its `fact`.
    """
    if memory.thread or memory.status != Memory.Status.ACTIVE:
        return None
    if memory.is_item:
        return _hashed([memory.scope, memory.key])
    words = unicodedata.normalize("NFC", memory.content.casefold()).split()
    text = _SPACE_IN_UNSPACED_SCRIPT.sub("", " ".join(words))
    same = [memory.scope, memory.author_id if memory.private else None, sorted(memory.about), memory.metadata, text]
    return _hashed([*same, memory.fact] if memory.fact and not unnamed else same)


def _hashed(same: list[Any]) -> UUID:
    return UUID(bytes=hashlib.sha256(json.dumps(same, sort_keys=True).encode()).digest()[:16])


def new_links(actor: Actor, references: Sequence[Sequence[str]]) -> list[list[str]]:
    """Each list of `type/key` as record ids. Linking needs a write grant on the type."""
    named = {each for some in references for each in some}
    records = resolve_records(actor, named, link=True) if named else {}
    return [list(dict.fromkeys(records[each].public_id for each in some)) for some in references]


def own_links(actor: Actor) -> list[str]:
    """The record ids that a new memory links to if its writer names none."""
    if not actor.grants.records:
        return []
    with actor.transaction():
        return [record.public_id for record in own_subjects(actor)]


def replaced_links(actor: Actor, old: Sequence[str], new: Sequence[str]) -> list[str]:
    """The ids that a memory links to once the actor has asked for `new` in place of `old`.

    Links that the actor cannot see are neither dropped nor added. Adding or dropping one needs a write grant.
    """
    records = records_by_public_id(actor, {*old, *new})
    before, after = ({records[id] for id in ids if id in records} for ids in (old, new))
    for record in before ^ after:
        require_type_write(actor, record.type.name, target=record.public_id)
    kept = [id for id in old if id not in records or records[id] in after]
    return [*kept, *(id for id in dict.fromkeys(new) if id in records and records[id] not in before)]


def write_links(memories: Sequence[Memory]) -> None:
    """Make the link rows of these saved memories agree with their `about`."""
    wanted = {id for memory in memories for id in memory.about}
    keys = dict(Entity.objects.filter(public_id__in=wanted).values_list("public_id", "id"))
    if len(keys) < len(wanted):
        raise Invalid.field("entities", "One of these records has just been erased.")
    if earlier := [memory for memory in memories if memory.version > 1]:
        MemoryLink.objects.filter(memory__in=earlier).delete()
    MemoryLink.objects.bulk_create(MemoryLink(memory=m, entity_id=keys[id]) for m in memories for id in m.about)
