"""Forgetting hides a memory and keeps its history. Expiry removes both."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet
from django.utils import timezone

from memory_app.models import Memory
from memory_app.selectors.memories import Criteria, memories_in, with_links
from memory_app.services.edit import lock_memory
from memory_app.services.saving import lock_scopes, remove, save
from memory_app.services.writes import Write
from rollbook_core.audit.trail import NO_CAUSE, Cause
from rollbook_core.base.errors import Forbidden, Invalid
from rollbook_core.base.filters import Comparison
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.grants import WRITE
from rollbook_core.tenants.scopes import clean_scope, within

BATCH = 1_000


@dataclass(frozen=True)
class Selection:
    """Which memories to forget: those that meet every criterion given."""

    ids: Sequence[str] | None = None
    scope: str | None = None
    categories: Sequence[str] | None = None
    filter: Sequence[Comparison] | None = None
    older_than: datetime | None = None


def forget_memory(*, actor: Actor, memory_id: str, if_match: int | None = None, cause: Cause = NO_CAUSE) -> None:
    with actor.transaction():
        _forget(actor, [lock_memory(actor, memory_id, if_match)], cause)


def forget_memories(*, actor: Actor, selection: Selection, dry_run: bool = False, cause: Cause = NO_CAUSE) -> int:
    """Forget all of them or none, and return how many."""
    with actor.transaction():
        selected = _selected(actor, selection)
        if dry_run:
            return selected.count()
        ids = _lock(selected)
        for start in range(0, len(ids), BATCH):
            _forget(actor, list(with_links(Memory.objects.filter(id__in=ids[start : start + BATCH]))), cause)
        return len(ids)


def remove_expired(*, actor: Actor) -> None:
    expired = Memory.objects.filter(expires_at__lte=timezone.now())
    while True:
        with actor.transaction():
            ids = _lock(expired.filter(id__in=expired.values("id")[:BATCH]))
            if not remove(actor, Memory.objects.filter(id__in=ids), "memory.expired"):
                return


def _lock(memories: QuerySet[Memory]) -> list[int]:
    """Lock the scopes that these are in, and return the ids of those that are still there."""
    scopes = set(memories.values_list("scope", flat=True).distinct())
    lock_scopes(scopes)
    return [id for id, scope in memories.order_by("id").values_list("id", "scope") if scope in scopes]


def _forget(actor: Actor, memories: Sequence[Memory], cause: Cause) -> None:
    writes = [Write(memory, "memory.forgotten", cause) for memory in memories]
    for memory in memories:
        memory.status = Memory.Status.FORGOTTEN
    save(actor, writes)


def _selected(actor: Actor, selection: Selection) -> QuerySet[Memory]:
    given = {name: value for name, value in vars(selection).items() if value is not None}
    if not given:
        raise Invalid("Say what to forget: give ids, scope, categories, filter or older_than.")
    for name, value in given.items():
        if not value:
            raise Invalid.field(name, "An empty criterion could match everything. Fill it in or leave it out.")
    scopes = actor.grants.writable
    if selection.scope is not None:
        scopes = [clean_scope(selection.scope)]
        actor.grants.require_write(scopes[0])
    elif not scopes:
        raise Forbidden("You have no write grant, so you cannot forget anything. An admin can grant more.")
    readable = memories_in(actor, actor.grants.readable).exclude(status=Memory.Status.FORGOTTEN)
    if selection.ids is not None:
        readable = readable.filter(public_id__in=selection.ids)
        for public_id, scope in readable.values_list("public_id", "scope"):
            actor.grants.require_write(scope, target=public_id)
    if selection.older_than is not None:
        readable = readable.filter(observed_at__lt=selection.older_than)
    criteria = Criteria(categories=selection.categories or (), filter=selection.filter or ())
    return readable.filter(
        within("scope", scopes), actor.grants.apart_from_exceptions("scope", WRITE), criteria.condition()
    )
