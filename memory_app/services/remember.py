"""Storing new memories."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from memory_app.models import Memory
from memory_app.services.analysis.states import PENDING, left_out, queue_analysis
from memory_app.services.fields import Fields, clean_fields, fingerprint, new_links, own_links
from memory_app.services.saving import Write, absorb, lock_scopes, repeats_of, save
from rollbook_core.audit.trail import NO_CAUSE, Cause
from rollbook_core.base.errors import Invalid
from rollbook_core.base.limits import limits
from rollbook_core.providers.chat import has_chat_model
from rollbook_core.search.vectors import embed_texts
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.scopes import clean_scope


@dataclass(frozen=True)
class Draft:
    fields: Fields
    root: str | None = None
    """Where it lands if `fields` name no scope. The default is the actor's home scope."""


@dataclass(frozen=True)
class Remembered:
    memory: Memory
    created: bool
    """False if it repeated a memory that was there already."""


def remember(*, actor: Actor, draft: Draft, cause: Cause = NO_CAUSE) -> Remembered:
    """Store a memory. It can be recalled as soon as this returns."""
    return _store(actor, [_unsaved(actor, draft, own_links(actor))], cause)[0]


def remember_many(*, actor: Actor, drafts: Sequence[Draft], cause: Cause = NO_CAUSE) -> list[Remembered]:
    """Store all of them, in order, or none."""
    if not 0 < len(drafts) <= limits().batch_items:
        raise Invalid.field("memories", f"A batch has 1 to {limits().batch_items:,} memories.")
    memories, own = [], own_links(actor)
    for position, draft in enumerate(drafts):
        try:
            memories.append(_unsaved(actor, draft, own))
        except Invalid as problem:
            field, messages = next(iter(problem.errors.items()))
            raise Invalid.field(f"memories.{position}.{field}", messages[0]) from None
    return _store(actor, memories, cause)


def _unsaved(actor: Actor, draft: Draft, own: Sequence[str]) -> Memory:
    fields = clean_fields(draft.fields)
    root = None if draft.root is None else clean_scope(draft.root, field="root")
    fields["scope"] = actor.scope_or_home(fields.get("scope") or root)
    actor.grants.require_write(fields["scope"])
    entities = fields.pop("entities", None)
    memory = Memory(tenant=actor.tenant, author=actor.identity, **fields)
    memory.entities = entities or []
    if entities is None:
        memory.about = list(own)
    memory.left_out = left_out(draft.fields)
    return memory


def _store(actor: Actor, memories: Sequence[Memory], cause: Cause) -> list[Remembered]:
    embeddings = embed_texts(actor, [memory.content for memory in memories])
    results, writes = [], {}
    with actor.transaction():
        for memory, about in zip(memories, new_links(actor, [m.entities for m in memories]), strict=True):
            memory.about = about or memory.about
        if has_chat_model(actor):
            for memory in memories:
                memory.analysis = PENDING
        fingerprints = [fingerprint(memory) for memory in memories]
        lock_scopes(memory.scope for memory in memories)
        known = repeats_of(actor, fingerprints)
        for memory, same in zip(memories, fingerprints, strict=True):
            kept = known.setdefault(same, memory) if same else memory
            if id(kept) not in writes:
                action = "memory.created" if kept is memory else "memory.confirmed"
                writes[id(kept)] = Write(kept, action, replace(cause, source=cause.source or memory.source))
            if kept is not memory:
                absorb(kept, memory)
            results.append(Remembered(kept, kept is memory))
        save(actor, list(writes.values()), embeddings)
        if any(each.created and each.memory.analysis == PENDING for each in results):
            queue_analysis(actor=actor)
    return results
