"""The one place that writes memories: the row, its version, its audit event and its index entry together."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, cast
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from memory_app.items import content_of, indexed_text
from memory_app.models import Memory, MemoryVersion, Pair
from memory_app.privacy import private_to
from memory_app.selectors.memories import with_links
from memory_app.services.fields import COLUMNS, Fields, clean_categories, fingerprint, write_links
from rollbook_core.audit.trail import NO_CAUSE, Cause, Change, new_version, record
from rollbook_core.base.ids import new_id
from rollbook_core.base.sql import insert_all
from rollbook_core.search.indexing import Record, update_index
from rollbook_core.search.postings import name_labels, value_labels
from rollbook_core.search.vectors import NO_EMBEDDINGS, Embeddings
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.quotas import Resource, charge
from rollbook_core.tenants.transactions import lock_names

TIMES = ("observed_at", "expires_at")
_ANALYSIS = ["analysis", "left_out", "narrowed", "compared"]
_ITEM = ["key", "value", "index", "ttl"]
_KEPT_HERE = ["about", "status", "superseded_by", "fingerprint", "version", "updated_at"]
_CHANGING = [*COLUMNS, *_ANALYSIS, *_ITEM, *_KEPT_HERE]
_DECIDE_NEIGHBOURS = {"content", "scope", "entities", "private", "thread", "speaker", "status"}


@dataclass
class Write:
    """Make one before you change its memory; it notes the state to compare with."""

    memory: Memory
    action: str
    cause: Cause = NO_CAUSE
    before: dict[str, Any] | None = field(init=False)

    def __post_init__(self) -> None:
        self.before = state_of(self.memory) if self.memory.pk else None

    def growth(self) -> int:
        """How the number of active memories changes."""
        was_active = self.before is not None and self.before["status"] == Memory.Status.ACTIVE
        return (self.memory.status == Memory.Status.ACTIVE) - was_active

    def changed(self) -> list[str]:
        if self.before is None:
            return []
        return [name for name, value in state_of(self.memory).items() if value != self.before[name]]


def lock_scopes(scopes: Iterable[str]) -> None:
    """Writers of one scope take turns, which settles repeats and the order of a thread. Lock before reading."""
    lock_names(Memory.KIND, scopes)


def state_of(memory: Memory) -> dict[str, Any]:
    """What a version keeps."""
    state = {name: getattr(memory, name) for name in COLUMNS}
    times = {name: state[name] and state[name].astimezone(UTC).isoformat() for name in TIMES}
    if memory.is_item:
        state |= {name: getattr(memory, name) for name in _ITEM} | {"ttl": memory.ttl and memory.ttl.total_seconds()}
    successor = memory.superseded_by.public_id if memory.superseded_by else None
    return state | times | {"entities": list(memory.about), "status": str(memory.status), "superseded_by": successor}


def fields_of(version: MemoryVersion) -> Fields:
    """All but `entities`, which a version keeps as record ids. Those of a store item include its value."""
    state = {name: version.state[name] for name in (*COLUMNS, *_ITEM) if name in version.state}
    if state.get("ttl"):
        state["ttl"] = timedelta(seconds=state["ttl"])
    return cast(Fields, state | {name: state[name] and datetime.fromisoformat(state[name]) for name in TIMES})


def save(actor: Actor, writes: Sequence[Write], embeddings: Embeddings = NO_EMBEDDINGS) -> None:
    """The caller has checked access and locked the scopes. Each memory appears once."""
    charge(actor, Resource.MEMORIES, sum(write.growth() for write in writes))
    now = timezone.now()
    memories = [write.memory for write in writes]
    for memory in memories:
        memory.version += 1
        memory.updated_at = now
        memory.narrowed |= actor.narrowed
        memory.fingerprint = fingerprint(memory)
        if memory.value is not None:
            memory.content = content_of(memory.value, memory.index)
        if not memory.pk:
            memory.public_id, memory.created_at = new_id(Memory.id_prefix), now
    _reopen_comparison(writes)
    # One that is changed may give up the fingerprint that a new one takes.
    stored, new = [each for each in memories if each.pk], [each for each in memories if not each.pk]
    Memory.objects.bulk_create(stored, update_conflicts=True, unique_fields=["id"], update_fields=_CHANGING)
    insert_all(new)
    if relinked := [w.memory for w in writes if w.memory.about != (w.before["entities"] if w.before else [])]:
        write_links(relinked)
    versions = [
        new_version(
            MemoryVersion,
            actor,
            write.cause,
            memory=write.memory,
            version=write.memory.version,
            action=write.action,
            state=state_of(write.memory),
            fields=write.changed(),
            at=now,
        )
        for write in writes
    ]
    insert_all(versions)
    record(actor, *(Change(v.action, v.memory.public_id, v.version, v.fields) for v in versions))
    put = [index_record(memory) for memory in memories if is_searchable(memory)]
    hidden = {memory.id for memory in memories} - {each.item for each in put}
    update_index(actor, Memory.KIND, put=put, remove=list(hidden), embeddings=embeddings)


def is_searchable(memory: Memory) -> bool:
    active = memory.status == Memory.Status.ACTIVE
    return active and (memory.value is None or bool(indexed_text(memory.value, memory.index)))


def _reopen_comparison(writes: Sequence[Write]) -> None:
    """The open pairs of a memory that has changed are void, so it and its partners are compared afresh."""
    changed = [each.memory for each in writes if each.before is None or _DECIDE_NEIGHBOURS & set(each.changed())]
    for memory in changed:
        memory.compared = memory.status != Memory.Status.ACTIVE or bool(memory.thread) or memory.is_item
    if ids := [memory.id for memory in changed if memory.pk]:
        void = Pair.objects.filter(Q(first__in=ids) | Q(second__in=ids), status=Pair.Status.OPEN)
        if paired := {id for pair in void.values_list("first", "second") for id in pair}:
            Memory.objects.filter(id__in=paired).update(compared=False)
            void.delete()


def absorb(kept: Memory, repeat: Memory) -> None:
    """Give a memory what its repeat adds: the later times, the higher importance and all the categories."""
    kept.observed_at = max(kept.observed_at, repeat.observed_at)
    kept.expires_at = kept.expires_at and repeat.expires_at and max(kept.expires_at, repeat.expires_at)
    kept.importance = max(kept.importance, repeat.importance)
    kept.categories = clean_categories([*kept.categories, *repeat.categories])
    kept.left_out = [name for name in kept.left_out if name in repeat.left_out]


def remove(actor: Actor, memories: QuerySet[Memory], action: str) -> int:
    """Delete memories with their history, for good. The caller has locked their scopes."""
    gone = dict(memories.values_list("id", "public_id"))
    if gone:
        charge(actor, Resource.MEMORIES, -Memory.objects.filter(id__in=gone, status=Memory.Status.ACTIVE).count())
        Memory.objects.filter(id__in=gone).only("id").delete()
        record(actor, *(Change(action, public_id) for public_id in gone.values()))
        update_index(actor, Memory.KIND, remove=list(gone))
    return len(gone)


def repeats_of(actor: Actor, fingerprints: Iterable[UUID | None]) -> dict[UUID | None, Memory]:
    """The active memories with these fingerprints. One that has expired, and is not swept yet, makes way."""
    found = list(with_links(Memory.objects.filter(fingerprint__in=[each for each in fingerprints if each])))
    expired = {memory.id for memory in found if memory.expired}
    if expired:
        remove(actor, Memory.objects.filter(id__in=expired), "memory.expired")
    return {memory.fingerprint: memory for memory in found if memory.id not in expired}


def index_record(memory: Memory) -> Record:
    return Record(
        item=memory.id,
        text=memory.content,
        partition=memory.scope,
        private_to=private_to(memory),
        thread=memory.thread,
        speaker=memory.speaker,
        observed_at=memory.observed_at,
        importance=memory.importance,
        labels=[*name_labels(memory.categories), *value_labels(memory.metadata)],
    )
