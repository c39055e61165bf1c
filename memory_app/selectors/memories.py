"""The memories that an actor may read. Every other query of memories starts from these."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Q, QuerySet
from django.utils import timezone

from entities_app.selectors.records import families
from memory_app.models import Memory, MemoryVersion
from memory_app.selectors.about import about_references, within_reach
from rollbook_core.base.errors import NotFound
from rollbook_core.base.filters import Comparison, matching
from rollbook_core.base.prepared import numbers, select, select_models
from rollbook_core.search.labels import AnyOf, name_labels, required_labels
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Identity
from rollbook_core.tenants.scopes import covers, overlap, within

NEWEST_FIRST = ("-observed_at", "-id")

_WITH_AUTHORS = """
    memory_app_memory memory, LATERAL (SELECT * FROM tenants_identity WHERE id = author_id OFFSET 0) identity
    WHERE memory.id = ANY(%(ids)s::bigint[]) ORDER BY memory.id
"""


@dataclass(frozen=True)
class Criteria:
    """A memory must meet all that are given, and have any one of the `categories`."""

    categories: Sequence[str] = ()
    filter: Sequence[Comparison] = ()
    since: datetime | None = None
    until: datetime | None = None

    def condition(self) -> Q:
        found = matching("metadata", self.filter)
        if self.categories:
            found &= Q(categories__overlap=list(self.categories))
        if self.since:
            found &= Q(observed_at__gte=self.since)
        if self.until:
            found &= Q(observed_at__lte=self.until)
        return found

    def labels(self) -> list[AnyOf]:
        return [*required_labels(self.filter), *([name_labels(self.categories)] if self.categories else [])]


def memories_in(actor: Actor, scopes: Sequence[str]) -> QuerySet[Memory]:
    """Unexpired memories of any status in scopes that the caller has checked, without others' private ones."""
    found = Memory.objects.filter(within("scope", scopes), Q(expires_at=None) | Q(expires_at__gt=timezone.now()))
    found = found.filter(within_reach(actor))
    return found if actor.reads_private else found.filter(Q(private=False) | Q(author=actor.identity))


def expired_ids(now: datetime) -> list[int]:
    """The memories that the sweep has yet to remove. Call inside `by_index`."""
    rows = select("SELECT id FROM memory_app_memory WHERE expires_at <= %s ORDER BY expires_at", [now])
    return [id for (id,) in rows]


def active_among(actor: Actor, scopes: Sequence[str], ids: Sequence[int]) -> dict[int, Memory]:
    """The active ones of `memories_in` with these ids, ready to show. Call inside `by_index`.

    Every recall ends with this, so it applies the same rule without building a query.
    """
    if actor.narrowed:
        return with_links(memories_in(actor, scopes).filter(status=Memory.Status.ACTIVE)).in_bulk(ids)
    found = {}
    for memory, author in select_models([Memory, Identity], _WITH_AUTHORS, {"ids": numbers(ids)}):
        own = actor.reads_private or not memory.private or author.id == actor.identity.id
        active = memory.status == Memory.Status.ACTIVE and not memory.expired
        if own and active and any(covers(scope, memory.scope) for scope in scopes):
            memory.author = author
            found[memory.id] = memory
    return found


def with_links(memories: QuerySet[Memory]) -> QuerySet[Memory]:
    """Load what showing a memory needs."""
    return memories.select_related("author").prefetch_related("superseded_by")


def list_memories(
    actor: Actor,
    *,
    scope: str | None = None,
    category: str | None = None,
    entity: str | None = None,
    author: str | None = None,
    status: str = Memory.Status.ACTIVE,
) -> QuerySet[Memory]:
    scopes = actor.grants.readable_within(None if scope is None else [scope])
    if status == Memory.Status.FORGOTTEN:
        scopes = overlap(scopes, actor.grants.writable)
    found = memories_in(actor, scopes).filter(status=status)
    if category is not None:
        found = found.filter(categories__contains=[category])
    if entity is not None:
        found = found.filter(about_references(actor, [entity], field="entity"))
    if author is not None:
        found = found.filter(author__name=author)
    return with_links(found)


def access_memory(actor: Actor, memory_id: str, *, forgotten: bool = False) -> Memory:
    """With `forgotten`, a forgotten memory is found too, for the writers of its scope."""
    memory = with_links(memories_in(actor, actor.grants.readable)).filter(public_id=memory_id).first()
    if memory and (memory.status != Memory.Status.FORGOTTEN or (forgotten and actor.grants.can_write(memory.scope))):
        return memory
    raise NotFound("There is no memory with this id that you may read.")


def history(actor: Actor, memory: Memory) -> QuerySet[MemoryVersion]:
    """Its versions, without those from a time when it was private, or otherwise out of the actor's reach."""
    versions = memory.versions.select_related("actor", "proposer")
    if not actor.reads_private and memory.author_id != actor.identity.id:
        versions = versions.filter(state__private=False)
    if actor.grants.records is not None:
        reached = list(families(actor.grants.records).values_list("public_id", flat=True))
        versions = versions.filter(state__entities__contained_by=reached)
    scopes = versions.values_list("state__scope", flat=True).distinct()
    return versions.filter(state__scope__in=[scope for scope in scopes if actor.grants.can_read(scope)])
