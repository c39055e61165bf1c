"""Putting and deleting store items."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone

from memory_app.items import Index, check_index, indexed_text
from memory_app.models import Memory
from memory_app.selectors.memories import items_below, with_links
from memory_app.services.fields import own_links
from memory_app.services.saving import lock_scopes, repeats_of, save
from memory_app.services.store import ItemPath
from memory_app.services.writes import Write
from rollbook_core.base.errors import Conflict, Invalid
from rollbook_core.base.limits import limits
from rollbook_core.base.text import json_bytes
from rollbook_core.search.vectors import NO_EMBEDDINGS, Embeddings, embed_texts
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.scopes import ROOT

MOST_MINUTES = 100 * 365 * 24 * 60


@dataclass(frozen=True)
class Put:
    address: ItemPath
    value: dict[str, Any] | None
    """None forgets the item, if there is one."""
    index: Index = None
    minutes: float | None = None
    """How long it lives after its last use."""
    observed_at: datetime | None = None

    def __post_init__(self) -> None:
        if json_bytes(self.value) > limits().value_bytes:
            raise Invalid.field("value", f"A value has at most {limits().value_bytes:,} bytes as JSON. Split it.")
        if self.minutes is not None and not 0 < self.minutes <= MOST_MINUTES:
            raise Invalid.field("ttl", f"Give minutes, above 0 and up to {MOST_MINUTES:,}, or leave it out.")
        check_index(self.index)


def put_items(*, actor: Actor, puts: Sequence[Put], embeddings: Embeddings | None = None) -> list[Memory]:
    """Store all of the values or none, each in place of the one before. The last put of a key wins.

    Given `embeddings`, it calls no embedder and may run in a transaction.
    """
    latest = {put.address.fingerprint: put for put in puts}
    for put in latest.values():
        actor.grants.require_write(put.address.scope)
    if embeddings is None:
        texts = [
            text for put in latest.values() if put.value is not None and (text := indexed_text(put.value, put.index))
        ]
        embeddings = embed_texts(actor, texts) if texts else NO_EMBEDDINGS
    with actor.transaction():
        lock_scopes(put.address.scope for put in latest.values())
        held = {item.fingerprint: item for item in with_links(items_below(actor, ROOT)).filter(fingerprint__in=latest)}
        new = [same for same, put in latest.items() if same not in held and put.value is not None]
        if new and repeats_of(actor, new):
            raise Conflict("This key is taken by an item that your API key does not reach. Use another key.")
        about = own_links(actor) if new else []
        for same in new:
            held[same] = Memory(author=actor.identity, about=about, **vars(latest[same].address))
        writes = [_write(held[same], put) for same, put in latest.items() if same in held]
        if writes:
            save(actor, writes, embeddings)
    return [write.memory for write in writes]


def _write(item: Memory, put: Put) -> Write:
    if put.value is None:
        write = Write(item, "memory.forgotten")
        item.status = Memory.Status.FORGOTTEN
        return write
    write, now = Write(item, "memory.updated" if item.pk else "memory.created"), timezone.now()
    item.value, item.index, item.observed_at = put.value, put.index, put.observed_at or now
    item.ttl = None if put.minutes is None else max(timedelta(minutes=put.minutes), timedelta.resolution)
    item.expires_at = None if item.ttl is None else now + item.ttl
    return write
