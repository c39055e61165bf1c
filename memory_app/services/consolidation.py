"""Making one memory of two, in versions that a restore reverses. The caller has checked access and locked the scope."""

from dataclasses import replace

from django.utils import timezone

from memory_app.language.details import content_words, figures, negated
from memory_app.models import Memory
from memory_app.models.analysis import Pair
from memory_app.services.fields import clean_fields, fingerprint
from memory_app.services.saving import Write, absorb, repeats_of, save
from rollbook_core.audit.trail import Cause, Change, record
from rollbook_core.base.errors import Conflict
from rollbook_core.search.vectors import Embeddings
from rollbook_core.tenants.actors import Actor

MERGED = "memory.merged"
REWORDING = 0.9


def supersede(actor: Actor, memory: Memory, successor: Memory, cause: Cause) -> None:
    write = Write(memory, "memory.superseded", replace(cause, derived_from=(successor.public_id,)))
    memory.status, memory.superseded_by = Memory.Status.SUPERSEDED, successor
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
    supersede(actor, other, kept, cause)
    save(actor, [write], embeddings)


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
