"""Storing those records. One that is here already is written again only if it has changed there since it did here."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from typing import Any, cast

from django.db.models import Max
from django.utils import timezone
from rest_framework.exceptions import ValidationError

from memory_app.adopting.sources import Mem0Memory, StoreItem, understood
from memory_app.items import indexed_text
from memory_app.mem0.scopes import IDS, IMPORTED, SHARED_ROOT, scope_of
from memory_app.models import Memory, MemoryVersion
from memory_app.services.edit import update_memory
from memory_app.services.fields import Fields, clean_fields, fingerprint
from memory_app.services.remember import Draft, remember_many
from memory_app.services.store import ItemPath
from memory_app.services.store_writes import Put, put_items
from rollbook_core.api.fields import Until
from rollbook_core.base.errors import Conflict, Invalid
from rollbook_core.base.limits import limits
from rollbook_core.base.masking import Masker
from rollbook_core.search.vectors import embed_texts
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.scopes import SHARED, within

STORE_ROOT = f"{SHARED}/langgraph"
BATCH = 200


@dataclass
class Outcome:
    counts: Counter[str] = field(default_factory=Counter)
    """Of the records that were added, updated, unchanged, repeated and expired."""
    failures: dict[int, str] = field(default_factory=dict)
    """By the record's place, from 1."""
    roots: set[str] = field(default_factory=set)


class Adoption:
    def __init__(self, actor: Actor, root: str | None = None) -> None:
        self.actor, self.outcome = actor, Outcome()
        self.memory_root, self.store_root = root or SHARED_ROOT, root or STORE_ROOT
        self._seen: set[Any] = set()
        self._memories: list[tuple[Mem0Memory, Fields]] = []
        self._items: list[tuple[StoreItem, Put]] = []
        with actor.transaction():
            # Versions keep the source of a memory that was since edited, moved or forgotten, or that repeated another.
            versions = MemoryVersion.objects.filter(
                source__startswith=IMPORTED, state__scope__startswith=self.memory_root
            )
            rows = versions.values_list("source", "memory__public_id", "memory__status", "memory__updated_at")
            self._known_memories = {row[0]: row[1:] for row in rows}
            items = Memory.objects.filter(within("scope", [self.store_root]), key__isnull=False)
            self._known_items = {
                ItemPath(scope, key): at
                for scope, key, at in items.values_list("scope", "key").annotate(Max("updated_at"))
            }

    def bring_in(self, records: Iterable[Any]) -> Outcome:
        """Each batch commits by itself, so a run that is cut off carries on when it is run again."""
        numbered = enumerate(records, 1)
        while batch := list(islice(numbered, min(BATCH, limits().batch_items))):
            for place, given in batch:
                try:
                    record = self._masked(understood(given))
                    fate = self._take_item(record) if isinstance(record, StoreItem) else self._take_memory(record)
                    self.outcome.counts[fate] += 1
                except (Invalid, Conflict) as problem:
                    self.outcome.failures[place] = problem.detail
            self._store()
        return self.outcome

    def _masked(self, record: Mem0Memory | StoreItem) -> Mem0Memory | StoreItem:
        if not self.actor.tenant.masking:
            return record
        said = record.model_dump(include={"memory", "metadata", "categories", "value"})
        return record.model_copy(update=Masker(self.actor.tenant.masking).request(said))

    def _take_memory(self, record: Mem0Memory) -> str:
        fields = _fields(record, self.memory_root)
        self.outcome.roots.add(self.memory_root)
        if _has_passed(fields["expires_at"]):
            return "expired"
        same = fingerprint(Memory(scope=fields["scope"], content=fields["content"], metadata=fields["metadata"]))
        if self._repeats(record.id, same):
            return "repeated"
        if fields["source"] not in self._known_memories:
            self._memories.append((record, fields))
            return "added"
        id, status, changed_at = self._known_memories[fields["source"]]
        if status != Memory.Status.ACTIVE or not _is_newer(record, changed_at):
            return "unchanged"
        memory = update_memory(actor=self.actor, memory_id=id, fields=fields)
        with self.actor.transaction():
            _keep_dates([(record, memory)])
        return "updated"

    def _take_item(self, record: StoreItem) -> str:
        put = Put(
            ItemPath.of(record.namespace, record.key, self.store_root),
            record.value,
            None,
            record.ttl_minutes,
            record.updated_at,
        )
        self.outcome.roots.add(self.store_root)
        if _has_passed(record.expires_at):
            return "expired"
        if self._repeats(put.address):
            return "repeated"
        changed_at = self._known_items.get(put.address)
        if changed_at and not _is_newer(record, changed_at):
            return "unchanged"
        self._items.append((record, put))
        return "updated" if changed_at else "added"

    def _repeats(self, *marks: Any) -> bool:
        seen = not self._seen.isdisjoint(marks)
        self._seen.update(marks)
        return seen

    def _store(self) -> None:
        memories, items, self._memories, self._items = self._memories, self._items, [], []
        if not (memories or items):
            return
        texts = [fields["content"] for _, fields in memories] + [indexed_text(item.value, None) for item, _ in items]
        embeddings = embed_texts(self.actor, filter(None, texts))
        with self.actor.transaction():
            if memories:
                drafts = [Draft(fields) for _, fields in memories]
                stored = zip(
                    memories, remember_many(actor=self.actor, drafts=drafts, embeddings=embeddings), strict=True
                )
                _keep_dates([(record, each.memory) for (record, _), each in stored if each.created])
            if items:
                written = put_items(actor=self.actor, puts=[put for _, put in items], embeddings=embeddings)
                _keep_dates([(record, item) for (record, _), item in zip(items, written, strict=True)])


def _fields(record: Mem0Memory, root: str) -> Fields:
    ids = {name: value for name in IDS if (value := getattr(record, name))}
    if not ids:
        raise Invalid(f"It has none of {', '.join(IDS)}, so no client could find it.")
    try:
        expires_at = Until().run_validation(record.expiration_date) if record.expiration_date else None
    except ValidationError:
        raise Invalid("expiration_date: Give a date such as 2026-03-01.") from None
    fields = {
        "content": record.memory,
        "scope": scope_of(root, ids),
        "metadata": record.metadata or {},
        "source": IMPORTED + record.id,
        "expires_at": expires_at,
    }
    given = {"categories": record.categories, "observed_at": record.created_at}
    return clean_fields(cast(Fields, fields | {name: value for name, value in given.items() if value}))


def _has_passed(moment: datetime | None) -> bool:
    return moment is not None and moment <= timezone.now()


def _is_newer(record: Mem0Memory | StoreItem, than: datetime) -> bool:
    return record.updated_at is not None and record.updated_at > than


def _keep_dates(pairs: Sequence[tuple[Mem0Memory | StoreItem, Memory]]) -> None:
    """Its versions still say when it came here."""
    for record, memory in pairs:
        memory.created_at = record.created_at or memory.created_at
        memory.updated_at = record.updated_at or record.created_at or memory.updated_at
    Memory.objects.bulk_update([memory for _, memory in pairs], ["created_at", "updated_at"])
