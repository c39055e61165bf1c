"""Storing new memories."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

from entities_app.models import Entity
from memory_app.models import Memory
from memory_app.privacy import private_to
from memory_app.selectors.memories import memories_in, with_links
from memory_app.services.analysis.states import PENDING, left_out, queue_analysis
from memory_app.services.fields import Fields, clean_fields, fingerprint, new_links, own_links
from memory_app.services.proposing import propose_stated_values
from memory_app.services.saving import absorb, lock_scopes, repeats_of, save
from memory_app.services.succession import hand_over
from memory_app.services.writes import SUPERSEDED, Write
from rollbook_core.audit.trail import NO_CAUSE, Cause
from rollbook_core.base.errors import Conflict, Invalid
from rollbook_core.base.limits import limits
from rollbook_core.base.sql import unsaved
from rollbook_core.providers.chat import has_chat_model
from rollbook_core.search.vectors import Embeddings, embed_texts
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.scopes import clean_scope

MOST_SUPERSEDED = 100


@dataclass(frozen=True)
class Draft:
    fields: Fields
    root: str | None = None
    """Where it lands if `fields` name no scope. The default is the actor's home scope."""
    supersedes: Sequence[str] = ()
    """The ids of the memories that it replaces."""
    role: str = ""
    """See `Memory.role`."""
    about: Sequence[Entity] = ()
    """In place of `entities`, records that the caller has found and may link to."""
    derived_from: tuple[str, ...] = ()
    """Where the drafts of one batch come from different items."""


@dataclass(frozen=True)
class Remembered:
    memory: Memory
    created: bool
    """False if it repeated a memory that was there already."""


def remember(*, actor: Actor, draft: Draft, cause: Cause = NO_CAUSE) -> Remembered:
    """Store a memory. It can be recalled as soon as this returns."""
    return _store(actor, [_unsaved(actor, draft, own_links(actor))], {"supersedes": draft.supersedes}, [cause])[0]


def remember_many(
    *, actor: Actor, drafts: Sequence[Draft], cause: Cause = NO_CAUSE, embeddings: Embeddings | None = None
) -> list[Remembered]:
    """Store all of them, in order, or none. Given `embeddings`, it calls no embedder and may run in a transaction."""
    if not 0 < len(drafts) <= limits().batch_items:
        raise Invalid.field("memories", f"A batch has 1 to {limits().batch_items:,} memories.")
    memories, own = [], own_links(actor)
    for position, draft in enumerate(drafts):
        try:
            memories.append(_unsaved(actor, draft, own))
        except Invalid as problem:
            field, messages = next(iter(problem.errors.items()))
            raise Invalid.field(f"memories.{position}.{field}", messages[0]) from None
    replaced = {f"memories.{position}.supersedes": draft.supersedes for position, draft in enumerate(drafts)}
    causes = [replace(cause, derived_from=draft.derived_from or cause.derived_from) for draft in drafts]
    return _store(actor, memories, replaced, causes, embeddings, {r for draft in drafts for r in draft.about})


def _unsaved(actor: Actor, draft: Draft, own: Sequence[str]) -> Memory:
    fields = clean_fields(draft.fields)
    if len(draft.supersedes) > MOST_SUPERSEDED:
        raise Invalid.field("supersedes", f"A memory supersedes at most {MOST_SUPERSEDED} others.")
    root = None if draft.root is None else clean_scope(draft.root, field="root")
    fields["scope"] = actor.scope_or_home(fields.get("scope") or root)
    actor.grants.require_write(fields["scope"])
    entities = fields.pop("entities", None)
    memory = unsaved(Memory, tenant=actor.tenant, author=actor.identity, role=draft.role, **fields)
    memory.entities = entities or []
    if entities is None:
        memory.about = [record.public_id for record in draft.about] or list(own)
    memory.left_out = left_out(draft.fields)
    return memory


def _store(
    actor: Actor,
    memories: Sequence[Memory],
    supersedes: Mapping[str, Sequence[str]],
    causes: Sequence[Cause],
    embeddings: Embeddings | None = None,
    records: Collection[Entity] = (),
) -> list[Remembered]:
    """`supersedes` has an entry for each memory, under the name of the field that an error should blame."""
    if embeddings is None:
        embeddings = embed_texts(actor, [memory.content for memory in memories])
    with actor.transaction():
        for memory, about in zip(memories, new_links(actor, [m.entities for m in memories]), strict=True):
            memory.about = about or memory.about
        # The model reads a session's turns together, when it extracts their facts.
        if (analysed := [memory for memory in memories if not memory.is_turn]) and has_chat_model(actor):
            for memory in analysed:
                memory.analysis = PENDING
        replaced = _lock(actor, memories, supersedes)
        results, writes = _match_repeats(actor, memories, causes)
        for (field, ids), result, cause in zip(supersedes.items(), results, causes, strict=True):
            for id in ids:
                _supersede(writes, replaced[id], result.memory, field, cause)
        save(actor, list(writes.values()), embeddings)
        propose_stated_values(actor, [each.memory for each in results if each.memory.analysis != PENDING], records)
        if any(each.created and each.memory.analysis == PENDING for each in results):
            queue_analysis(actor=actor)
    return results


def _lock(actor: Actor, memories: Sequence[Memory], supersedes: Mapping[str, Sequence[str]]) -> dict[str, Memory]:
    """Lock every scope that will be written, and give the memories to supersede by their ids."""
    wanted = {id for ids in supersedes.values() for id in ids}
    scopes = {memory.scope for memory in memories}
    if not wanted:
        lock_scopes(scopes)
        return {}
    readable = with_links(memories_in(actor, actor.grants.readable).exclude(status=Memory.Status.FORGOTTEN))
    locked: set[str] = set()
    while True:
        found = {memory.public_id: memory for memory in readable.filter(public_id__in=wanted)}
        for field, ids in supersedes.items():
            for id in ids:
                if id not in found:
                    raise Invalid.field(field, f"There is no memory {id} that you may read.")
                actor.grants.require_write(found[id].scope, target=id)
        if (needed := scopes | {memory.scope for memory in found.values()}) <= locked:
            return found
        lock_scopes(locked := needed)


def _match_repeats(
    actor: Actor, memories: Sequence[Memory], causes: Sequence[Cause]
) -> tuple[list[Remembered], dict[Hashable, Write]]:
    """The memory that holds each of these, and the writes by `_key`."""
    fingerprints = [fingerprint(memory) for memory in memories]
    unnamed = [fingerprint(memory, unnamed=True) if memory.fact else None for memory in memories]
    known = repeats_of(actor, [*fingerprints, *unnamed])
    results = []
    writes: dict[Hashable, Write] = {}
    latest: dict[Hashable, Memory] = {}
    for memory, same, plain, cause in zip(memories, fingerprints, unnamed, causes, strict=True):
        kept = known.get(same) or known.pop(plain, memory)
        line = memory.scope, memory.fact, private_to(memory), frozenset(memory.about)
        if memory.fact and latest.get(line, kept) is not kept:
            # The batch gave another value in between, so this one starts afresh.
            kept = memory
        latest[line] = kept
        if same:
            known[same] = kept
        if _key(kept) not in writes:
            action = "memory.created" if kept is memory else "memory.confirmed"
            writes[_key(kept)] = Write(kept, action, replace(cause, source=cause.source or memory.source))
        if kept is not memory:
            absorb(kept, memory)
            kept.fact = memory.fact
        results.append(Remembered(kept, kept is memory))
    return results, writes


def _key(memory: Memory) -> Hashable:
    return ("stored", memory.pk) if memory.pk else ("new", id(memory))


def _supersede(writes: dict[Hashable, Write], old: Memory, new: Memory, field: str, cause: Cause) -> None:
    old = writes[_key(old)].memory if _key(old) in writes else old
    if old is new or old.status == Memory.Status.SUPERSEDED:
        return
    if old.is_item:
        detail = f"{old.public_id} is a store item, which only PUT /store/items replaces."
        raise Conflict(detail, code="store_item", errors={field: [detail]}, target=old.public_id)
    if new.superseded_by is old:
        raise Invalid.field(field, "Two memories cannot supersede each other.")
    same_fact = old.fact and (old.fact, old.scope, old.about) == (new.fact, new.scope, new.about)
    if same_fact and old.observed_at > new.observed_at:
        detail = f"{old.public_id} gives the same fact, and was observed later. Forget it if it is wrong."
        raise Invalid.field(field, detail)
    writes.setdefault(_key(old), Write(old, SUPERSEDED, cause))
    hand_over(old, new)
