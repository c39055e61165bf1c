"""Putting and deleting store items."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.utils import timezone

from memory_app.items.namespaces import scope_of
from memory_app.items.text import Index, check_index, indexed_text
from memory_app.models import Memory
from memory_app.selectors.memories import with_links
from memory_app.selectors.store import items_below
from memory_app.services.fields import fingerprint
from memory_app.services.linking import own_links
from memory_app.services.saving import Write, lock_scopes, repeats_of, save
from rollbook_core.base.errors import Conflict, Invalid
from rollbook_core.base.limits import limits
from rollbook_core.base.strict_json import json_bytes
from rollbook_core.search.vectors import NO_EMBEDDINGS, embed_texts
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.scopes import ROOT

KEY_BYTES = 1_024
MOST_MINUTES = 100 * 365 * 24 * 60


@dataclass(frozen=True)
class Address:
    scope: str
    key: str

    @classmethod
    def of(cls, namespace: Sequence[str], key: str, root: str = ROOT) -> "Address":
        if not namespace:
            raise Invalid.field("namespace", "A namespace has at least one label.")
        if len(key.encode()) > KEY_BYTES:
            raise Invalid.field("key", f"A key has at most {KEY_BYTES:,} bytes.")
        return cls(scope_of(namespace, root), key)

    @property
    def fingerprint(self) -> UUID | None:
        return fingerprint(Memory(scope=self.scope, key=self.key))


def find_item(actor: Actor, address: Address) -> Memory | None:
    return with_links(items_below(actor, address.scope)).filter(fingerprint=address.fingerprint).first()


def put_item(
    *, actor: Actor, address: Address, value: dict[str, Any], index: Index = None, minutes: float | None = None
) -> Memory:
    """Store a value in place of the one before, which stays in its history. It lives `minutes` after its last use."""
    if json_bytes(value) > limits().value_bytes:
        raise Invalid.field("value", f"A value has at most {limits().value_bytes:,} bytes as JSON. Split it.")
    if minutes is not None and not 0 < minutes <= MOST_MINUTES:
        raise Invalid.field("ttl", f"Give minutes, above 0 and up to {MOST_MINUTES:,}, or leave it out.")
    check_index(index)
    actor.grants.require_write(address.scope)
    text = indexed_text(value, index)
    embeddings = embed_texts(actor, [text]) if text else NO_EMBEDDINGS
    with actor.transaction():
        lock_scopes([address.scope])
        item = find_item(actor, address)
        if item is None and repeats_of(actor, [address.fingerprint]):
            raise Conflict("This key is taken by an item that your API key does not reach. Use another key.")
        item = item or Memory(author=actor.identity, scope=address.scope, key=address.key, about=own_links(actor))
        write = Write(item, "memory.updated" if item.pk else "memory.created")
        item.value, item.index, item.observed_at = value, index, timezone.now()
        item.ttl = None if minutes is None else max(timedelta(minutes=minutes), timedelta.resolution)
        item.expires_at = None if item.ttl is None else item.observed_at + item.ttl
        save(actor, [write], embeddings)
    return item


def delete_item(*, actor: Actor, address: Address) -> None:
    """Forget the item, if there is one."""
    actor.grants.require_write(address.scope)
    with actor.transaction():
        lock_scopes([address.scope])
        if item := find_item(actor, address):
            write = Write(item, "memory.forgotten")
            item.status = Memory.Status.FORGOTTEN
            save(actor, [write])
