"""Likely duplicates and conflicts: finding them without a model, and settling them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from django.db.models import Q
from django.utils import timezone

from memory_app.language.details import content_words, figures, negated, other_subjects
from memory_app.models import Memory, Pair
from memory_app.selectors.about import subjects_of
from memory_app.selectors.changes import likely_outdated
from memory_app.selectors.memories import access_memory
from memory_app.selectors.neighbours import Reading, comparable, find_neighbours
from memory_app.selectors.tidying import access_pair, list_pairs, uncompared
from memory_app.services.edit import lock_memory
from memory_app.services.fields import clean_fields, fingerprint
from memory_app.services.saving import absorb, index_record, is_searchable, lock_scopes, repeats_of, save
from memory_app.services.succession import hand_over
from memory_app.services.writes import SUPERSEDED, Write
from rollbook_core.audit.trail import NO_CAUSE, Cause, Change, record
from rollbook_core.base.errors import Conflict, Invalid
from rollbook_core.providers.calibration import calibration_of
from rollbook_core.providers.embedders import embedder_for
from rollbook_core.providers.embedding import EmbedderUnavailable
from rollbook_core.search.indexing import update_index
from rollbook_core.search.vectors import NO_EMBEDDINGS, Embeddings, embed_texts
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.queueing import enqueue

# Making one memory of two, in versions that a restore reverses. The caller has checked access and locked the scope.


MERGED = "memory.merged"
REWORDING = 0.85


def supersede(actor: Actor, memory: Memory, successor: Memory, cause: Cause) -> None:
    write = Write(memory, SUPERSEDED, replace(cause, derived_from=(successor.public_id,)))
    hand_over(memory, successor)
    save(actor, [write])


def merge(actor: Actor, kept: Memory, other: Memory, content: str, embeddings: Embeddings, cause: Cause) -> None:
    """`kept` takes this content and supersedes `other`. A refusal comes before anything has changed."""
    fields = clean_fields(
        {
            "content": content,
            "metadata": other.metadata | kept.metadata,
            "categories": [*kept.categories, *other.categories],
        }
    )
    write = Write(kept, MERGED, replace(cause, derived_from=(kept.public_id, other.public_id)))
    before = kept.content, kept.metadata
    kept.content, kept.metadata = content, fields["metadata"]
    same = fingerprint(kept)
    if (twin := repeats_of(actor, [same]).get(same)) and twin.id not in (kept.id, other.id):
        kept.content, kept.metadata = before
        raise Conflict("A third memory in this scope says just that already.", code="duplicate", target=kept.public_id)
    absorb(kept, other)
    kept.fact = kept.fact or other.fact
    replaced = Write(other, SUPERSEDED, replace(cause, derived_from=(kept.public_id,)))
    hand_over(other, kept)
    # What it said lives on in `kept`, so it keeps no spell and no place in a fact's line.
    other.valid_until, other.fact = other.times[0], ""
    save(actor, [replaced, write], embeddings)


def new_pair(one: Memory, other: Memory, likeness: float) -> Pair:
    """An unsaved pair, with a guess at its kind."""
    first, second = sorted((one, other), key=lambda memory: memory.id)
    words, other_words = content_words(one.content), content_words(other.content)
    numbers, other_numbers = figures(one.content), figures(other.content)
    clash = negated(one.content) != negated(other.content) or (numbers - other_numbers and other_numbers - numbers)
    repeats = words <= other_words or other_words <= words or likeness >= REWORDING
    kind = Pair.Kind.DUPLICATE if repeats and not clash else Pair.Kind.CONFLICT
    return Pair(first=first, second=second, kind=kind, likeness=likeness)


def save_pair(actor: Actor, pair: Pair, status: Pair.Status) -> None:
    """Write a pair over any earlier row for its two memories."""
    pair.status = status
    if status != Pair.Status.OPEN:
        pair.settled_by, pair.settled_at = actor.identity, timezone.now()
    if earlier := Pair.objects.filter(first=pair.first, second=pair.second).first():
        pair.id, pair.public_id, pair.created_at = earlier.id, earlier.public_id, earlier.created_at
    pair.save()
    if status != Pair.Status.OPEN:
        record(actor, Change(f"pair.{status}", pair.public_id))


COMPARE = "memory.compare"
BATCH = 100
LISTED_LIKENESS = 0.5


class Choice(StrEnum):
    KEEP_BOTH = "keep_both"
    KEEP_OLDER = "keep_older"
    KEEP_NEWER = "keep_newer"
    MERGE = "merge"


@dataclass(frozen=True)
class Settlement:
    choice: Choice
    content: str | None = None
    """The text of a merge."""
    older_version: int | None = None
    newer_version: int | None = None
    """The versions that were judged, if the settlement should fail on any other."""


def settle_pair(*, actor: Actor, pair_id: str, settlement: Settlement, cause: Cause = NO_CAUSE) -> Pair:
    if (settlement.choice == Choice.MERGE) != (settlement.content is not None):
        raise Invalid.field("content", "Give the merged text with a merge, and with no other choice.")
    content = None if settlement.content is None else clean_fields({"content": settlement.content})["content"]
    embeddings = NO_EMBEDDINGS if content is None else embed_texts(actor, [content])
    with actor.transaction():
        pair = access_pair(actor, pair_id)
        older = lock_memory(actor, pair.older.public_id, settlement.older_version)
        newer = lock_memory(actor, pair.newer.public_id, settlement.newer_version)
        subjects = subjects_of([older.id, newer.id])
        if not list_pairs(actor).filter(id=pair.id).exists() or subjects[older.id] != subjects[newer.id]:
            detail = "This pair is no longer open: it has been settled, or one of its memories has changed."
            raise Conflict(detail, code="pair_closed", target=pair.public_id)
        if content is not None:
            merge(actor, newer, older, content, embeddings, cause)
        elif settlement.choice == Choice.KEEP_NEWER:
            supersede(actor, older, newer, cause)
        elif settlement.choice == Choice.KEEP_OLDER:
            supersede(actor, newer, older, cause)
        elif pair.kind == Pair.Kind.CONFLICT:
            _uphold(actor, older, newer, cause)
        statuses = {Choice.KEEP_BOTH: Pair.Status.KEPT, Choice.MERGE: Pair.Status.MERGED}
        save_pair(actor, pair, statuses.get(settlement.choice, Pair.Status.SUPERSEDED))
        return access_pair(actor, pair_id)


def judge_change(*, actor: Actor, memory_id: str, later_id: str, outdated: bool, cause: Cause = NO_CAUSE) -> Memory:
    """Confirm that a later memory outdates this one, which supersedes it, or reject that guess for good."""
    with actor.transaction():
        memory = lock_memory(actor, memory_id, None)
        later = access_memory(actor, later_id)
        if later.id == memory.id:
            raise Invalid.field("by", "A memory cannot outdate itself.")
        if outdated and memory.superseded_by == later:
            return memory
        for each in (memory, later):
            if each.status != Memory.Status.ACTIVE or each.is_item:
                why = "a store item" if each.is_item else f"{each.status} by now"
                raise Conflict(f"The memory {each.public_id} is {why}.", code="pair_closed", target=each.public_id)
        first, second = sorted((memory, later), key=lambda each: each.id)
        listed = Pair.objects.filter(first=first, second=second).first()
        (supersede if outdated else _uphold)(actor, memory, later, cause)
        if listed:
            save_pair(actor, listed, Pair.Status.SUPERSEDED if outdated else Pair.Status.KEPT)
        return memory


def _uphold(actor: Actor, memory: Memory, later: Memory, cause: Cause) -> None:
    if later.public_id not in memory.holds_despite:
        write = Write(memory, "memory.upheld", cause)
        memory.holds_despite = [*memory.holds_despite, later.public_id]
        save(actor, [write])


def date_superseded(*, actor: Actor) -> int:
    """Give a batch of those superseded before `valid_until` existed their end, and their place in the index."""
    with actor.transaction():
        undated = Memory.objects.filter(status=Memory.Status.SUPERSEDED, valid_until=None)
        scopes = set(undated.values_list("scope", flat=True)[:BATCH])
        if not scopes:
            return 0
        lock_scopes(scopes)
        memories = list(undated.filter(scope__in=scopes).prefetch_related("superseded_by")[:BATCH])
        for memory in memories:
            memory.valid_until = memory.superseded_by.observed_at if memory.superseded_by else memory.updated_at
        Memory.objects.bulk_update(memories, ["valid_until"])
        update_index(actor, Memory.KIND, put=[index_record(memory) for memory in memories if is_searchable(memory)])
        return len(memories)


def queue_comparing(*, actor: Actor) -> bool:
    """Whether any memory waits to be compared. If so, a job is on its way."""
    with actor.transaction():
        if waiting := uncompared().exists():
            enqueue(actor=actor, kind=COMPARE, key="all")
        return waiting


def compare_batch(*, actor: Actor) -> int:
    """Compare some memories of one scope and privacy with their neighbours. Returns how many, or 0 if none waits."""
    with actor.transaction():
        waiting = uncompared().order_by("id")
        if (head := waiting.first()) is None:
            return 0
        privacy = Q(private=True, author=head.author_id) if head.private else Q(private=False)
        memories = list(waiting.filter(privacy, scope=head.scope)[:BATCH])
    reading, guesses = embedders_reading(actor, memories), likely_outdated(actor, memories)
    with actor.transaction():
        neighbours = find_neighbours(actor, memories, [head.scope], reading, LISTED_LIKENESS)
        pairs = {}
        for memory in memories:
            # Only the nearest, or a scope of look-alike records would list every one against every other.
            rivals = [n for n in neighbours.get(memory.id, ()) if not other_subjects(memory.content, n.memory.content)]
            if rivals:
                pairs[memory.id] = new_pair(memory, rivals[0].memory, rivals[0].likeness)
            elif (guess := guesses.get(memory.id)) and comparable(guess.earlier):
                pairs[memory.id] = new_pair(memory, guess.earlier, min(max(guess.likeness, 0), 1))
                pairs[memory.id].note = "The newer one has probably outdated the older."
        lock_scopes([head.scope])
        versions = dict(Memory.objects.filter(id__in=[each.id for each in memories]).values_list("id", "version"))
        current = {memory.id for memory in memories if versions.get(memory.id) == memory.version}
        Pair.objects.bulk_create([pairs[id] for id in sorted(current & pairs.keys())], ignore_conflicts=True)
        Memory.objects.filter(id__in=current).update(compared=True)
    return len(memories)


def embedders_reading(actor: Actor, memories: Sequence[Memory]) -> Reading:
    """It may load or call a model, so call it outside a transaction."""
    try:
        embedder = embedder_for(actor)
        return Reading(calibration_of(embedder), {memory.id: embedder.trust(memory.content) for memory in memories})
    except EmbedderUnavailable:
        return Reading(None, {})
