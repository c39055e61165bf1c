"""The one place that writes memories: the row, its version, its audit event and its index entry together."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from memory_app.items import content_of, indexed_text
from memory_app.models import Memory, MemoryVersion, Pair
from memory_app.privacy import private_to
from memory_app.selectors.memories import with_links
from memory_app.selectors.past import past_partition
from memory_app.services.fields import COLUMNS, clean_categories, fingerprint, write_links
from memory_app.services.succession import put_in_line
from memory_app.services.writes import ITEM, WORKED_OUT, Write, state_of
from rollbook_core.audit.trail import Change, new_version, record
from rollbook_core.base.ids import new_id
from rollbook_core.base.sql import insert_all, overlapping
from rollbook_core.search.indexing import Record, update_index
from rollbook_core.search.postings import name_labels, value_labels
from rollbook_core.search.ranges import value_keys
from rollbook_core.search.vectors import NO_EMBEDDINGS, Embeddings
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.quotas import Resource, charge
from rollbook_core.tenants.transactions import lock_names

MOST_TIMES = 50
_ANALYSIS = ["analysis", "left_out", "narrowed", "compared"]
_KEPT_HERE = ["about", "status", "superseded_by", "holds_despite", "fingerprint", "version", "updated_at"]
_CHANGING = [*COLUMNS, *_ANALYSIS, *ITEM, *WORKED_OUT, *_KEPT_HERE]
_DECIDE_NEIGHBOURS = {"content", "scope", "entities", "private", "thread", "speaker", "status"}


def lock_scopes(scopes: Iterable[str]) -> None:
    """Writers of one scope take turns, which settles repeats and the order of a thread. Lock before reading."""
    lock_names(Memory.KIND, scopes)


def save(actor: Actor, writes: Sequence[Write], embeddings: Embeddings = NO_EMBEDDINGS) -> None:
    """The caller has checked access and locked the scopes. Each memory appears once."""
    writes = put_in_line(writes)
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
    _write_rows(memories)
    if relinked := [w.memory for w in writes if w.memory.about != (w.before["entities"] if w.before else [])]:
        write_links(relinked)
    versions = [
        new_version(
            MemoryVersion,
            actor,
            replace(write.cause, derived_from=(write.taken_from.public_id,)) if write.taken_from else write.cause,
            memory=write.memory,
            version=write.memory.version,
            action=write.action,
            state=state_of(write.memory),
            fields=write.changed(),
            at=now,
        )
        for write in writes
    ]
    with overlapping():
        record(actor, *(Change(v.action, v.memory.public_id, v.version, v.fields) for v in versions))
        insert_all(versions, keys=False)
        put = [index_record(memory) for memory in memories if is_searchable(memory)]
        hidden = {memory.id for memory in memories} - {each.item for each in put}
        fresh = all(write.before is None for write in writes)
        update_index(actor, Memory.KIND, put=put, remove=list(hidden), embeddings=embeddings, fresh=fresh)


def _write_rows(memories: Sequence[Memory]) -> None:
    # A new successor has no key to link to until it is inserted.
    waiting = [(each, each.superseded_by) for each in memories if each.superseded_by and not each.superseded_by.pk]
    for memory, _ in waiting:
        memory.superseded_by = None
    # One that is changed may give up the fingerprint that another takes.
    stored = sorted((each for each in memories if each.pk), key=lambda each: each.fingerprint is not None)
    new = [each for each in memories if not each.pk]
    Memory.objects.bulk_create(stored, update_conflicts=True, unique_fields=["id"], update_fields=_CHANGING)
    insert_all(new)
    for memory, successor in waiting:
        memory.superseded_by = successor
    linked = [memory for memory, _ in waiting]
    Memory.objects.bulk_create(linked, update_conflicts=True, unique_fields=["id"], update_fields=["superseded_by"])


def is_searchable(memory: Memory) -> bool:
    if memory.status == Memory.Status.SUPERSEDED:
        return not memory.is_item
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


def add_times(memory: Memory, times: Iterable[datetime]) -> None:
    first, *later = sorted({*memory.times, *times})
    *memory.observed_before, memory.observed_at = [first, *later[1 - MOST_TIMES :]]


def absorb(kept: Memory, repeat: Memory) -> None:
    """Give a memory what its repeat adds: the later times, the higher importance and all the categories."""
    add_times(kept, repeat.times)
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
        partition=memory.scope if memory.status == Memory.Status.ACTIVE else past_partition(memory.scope),
        private_to=private_to(memory),
        thread=memory.thread,
        speaker=memory.speaker,
        observed_at=memory.observed_at,
        importance=memory.importance,
        labels=[*name_labels(memory.categories), *value_labels(memory.metadata)],
        keys=list(value_keys(memory.metadata)),
    )
