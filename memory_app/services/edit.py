"""Changing one memory, and bringing back what it was."""

from dataclasses import replace
from datetime import datetime, timedelta

from django.utils import timezone

from entities_app.selectors.records import resolve_records
from memory_app.models import Memory, MemoryVersion
from memory_app.selectors.memories import access_memory, history
from memory_app.services.analysis.states import left_out
from memory_app.services.fields import FIXED_IN_ITEMS, Fields, clean_fields, fingerprint, replaced_links
from memory_app.services.saving import add_times, lock_scopes, repeats_of, save
from memory_app.services.succession import activate
from memory_app.services.writes import Write, fields_of
from rollbook_core.audit.trail import NO_CAUSE, Cause, require_version
from rollbook_core.base.errors import Conflict, Forbidden, NotFound
from rollbook_core.search.vectors import NO_EMBEDDINGS, Embeddings, embed_texts
from rollbook_core.tenants.actors import Actor


def update_memory(
    *, actor: Actor, memory_id: str, fields: Fields, if_match: int | None = None, cause: Cause = NO_CAUSE
) -> Memory:
    """Replace the given fields. A change that changes nothing adds no version."""
    fields = clean_fields(fields)
    embeddings = embed_texts(actor, [fields["content"]]) if "content" in fields else NO_EMBEDDINGS
    with actor.transaction():
        memory = lock_memory(actor, memory_id, if_match, moving_to=fields.get("scope"))
        if memory.is_item:
            _require_item_intact(memory, fields)
        write = Write(memory, "memory.updated", replace(cause, source=cause.source or fields.get("source", "")))
        if "entities" in fields:
            references = fields.pop("entities")
            records = resolve_records(actor, references)
            memory.about = replaced_links(actor, memory.about, [records[each].public_id for each in references])
        return _apply(actor, write, fields, embeddings)


def restore_memory(
    *, actor: Actor, memory_id: str, version: int | None = None, if_match: int | None = None, cause: Cause = NO_CAUSE
) -> Memory:
    """Make a memory active again, as it is or as it was at `version`. This too is a new version."""
    with actor.transaction():
        memory = access_memory(actor, memory_id, forgotten=True)
        earlier = None if version is None else _earlier(actor, memory, version)
    fields = _restorable(earlier) if earlier else Fields()
    unsearched = fields.get("index", memory.index) is False
    embeddings = NO_EMBEDDINGS if unsearched else embed_texts(actor, [fields.get("content", memory.content)])
    with actor.transaction():
        memory = lock_memory(actor, memory_id, if_match, moving_to=fields.get("scope"), forgotten=True)
        write = Write(memory, "memory.restored", cause)
        activate(memory)
        if earlier:
            memory.about = replaced_links(actor, memory.about, earlier.state["entities"])
        _apply(actor, write, fields, embeddings)
        if memory.superseded_by:
            later = memory.superseded_by.public_id
            detail = f"The memory {later} gives this fact a later value. Forget it first, or store this one anew."
            raise Conflict(detail, code="later_value", extra={"existing": later}, target=memory.public_id)
        return memory


def confirm_memory(*, actor: Actor, memory_id: str, said_at: datetime, cause: Cause = NO_CAUSE) -> Memory:
    """Note that what a memory says was said again."""
    with actor.transaction():
        memory = lock_memory(actor, memory_id, None)
        write = Write(memory, "memory.confirmed", cause)
        add_times(memory, [said_at])
        save(actor, [write])
        return memory


def lock_memory(
    actor: Actor, memory_id: str, if_match: int | None, *, moving_to: str | None = None, forgotten: bool = False
) -> Memory:
    """A memory that the actor may change, and that nobody else can until the commit."""
    locked: set[str] = set()
    while (memory := access_memory(actor, memory_id, forgotten=forgotten)).scope not in locked:
        locked = {memory.scope, moving_to or memory.scope}
        for scope in locked:
            actor.grants.require_write(scope, target=memory.public_id)
        lock_scopes(locked)
    require_version(memory.version, if_match, target=memory.public_id)
    return memory


def _require_item_intact(item: Memory, fields: Fields) -> None:
    for name in FIXED_IN_ITEMS:
        if fields.get(name, getattr(item, name)) != getattr(item, name):
            detail = f"This memory is a store item, so its {name} cannot be set here. Use PUT /store/items."
            raise Conflict(detail, code="store_item", errors={name: [detail]}, target=item.public_id)


def _earlier(actor: Actor, memory: Memory, number: int) -> MemoryVersion:
    version = history(actor, memory).filter(version=number).first()
    if version is None:
        raise NotFound(f"This memory has no version {number}. Its history lists them.", target=memory.public_id)
    return version


def _restorable(version: MemoryVersion) -> Fields:
    fields = fields_of(version)
    if isinstance(ttl := fields.get("ttl"), timedelta):
        fields["expires_at"] = timezone.now() + ttl
    if Memory(expires_at=fields["expires_at"]).expired:
        # Bringing back a lifetime that has run out would delete the memory, history and all.
        del fields["expires_at"]
    return fields


def _apply(actor: Actor, write: Write, fields: Fields, embeddings: Embeddings) -> Memory:
    memory = write.memory
    for name, value in fields.items():
        setattr(memory, name, value)
    changed = write.changed()
    if "observed_at" in changed:
        memory.observed_before = []
    if "private" in changed and memory.author_id != actor.identity.id:
        raise Forbidden("Only its author decides whether a memory is private.", target=memory.public_id)
    # Whoever sets a field has decided it, even if the value is the one that it had.
    undecided = [name for name in left_out(fields) if name in memory.left_out]
    if undecided != memory.left_out:
        memory.left_out = undecided
        memory.save(update_fields=["left_out"])
    if not changed:
        return memory
    same = fingerprint(memory)
    if same != memory.fingerprint and (twin := repeats_of(actor, [same]).get(same)):
        clash = "has the same key" if memory.is_item else "says the same"
        raise Conflict(
            f"The memory {twin.public_id} {clash} in this scope. Change or forget one of the two.",
            code="duplicate",
            extra={"existing": twin.public_id},
            target=memory.public_id,
        )
    save(actor, [write], embeddings)
    return memory
