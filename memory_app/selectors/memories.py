"""The memories that an actor may read. Every other query of memories starts from these."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import takewhile

from django.db.models import Func, Q, QuerySet, TextField
from django.utils import timezone

from entities_app.selectors.records import families
from memory_app.items import WILDCARD, Namespace, begins_with, namespace_of, scope_of
from memory_app.models import Memory, MemoryVersion
from memory_app.privacy import clearance_of
from memory_app.selectors.about import about_references, within_reach
from rollbook_core.base.errors import NotFound
from rollbook_core.base.filters import Comparison, matching
from rollbook_core.base.sql import numbers, select, select_models
from rollbook_core.search.postings import AnyOf, name_labels, required_labels
from rollbook_core.search.ranges import Range, required_ranges
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.grants import WRITE
from rollbook_core.tenants.models import Identity
from rollbook_core.tenants.scopes import ROOT, covers, overlap, within

NEWEST_FIRST = ("-observed_at", "-id")
_ACTIVE = Memory.Status.ACTIVE.value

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
    also: Q = field(default_factory=Q)
    """A condition of Rollbook's own, beside what a caller asks for."""

    def condition(self) -> Q:
        found = matching("metadata", self.filter) & self.also
        if self.categories:
            found &= Q(categories__overlap=list(self.categories))
        if self.since:
            found &= Q(observed_at__gte=self.since)
        if self.until:
            found &= Q(observed_at__lte=self.until)
        return found

    def labels(self) -> list[AnyOf | Range]:
        categories = [name_labels(self.categories)] if self.categories else []
        return [*required_labels(self.filter), *required_ranges(self.filter), *categories]


class Plain(Func):
    """Text in lower case and without accents, as people type it in a hurry."""

    template = (
        r"lower(translate(regexp_replace(normalize(%(expressions)s, NFKD), '[\u0300-\u036f]', '', 'g'), 'Đđ', 'dd'))"
    )
    output_field = TextField()


def memories_in(actor: Actor, scopes: Sequence[str]) -> QuerySet[Memory]:
    """Unexpired memories of any status in scopes that the caller has checked, without others' private ones."""
    found = Memory.objects.filter(within("scope", scopes), Q(expires_at=None) | Q(expires_at__gt=timezone.now()))
    return found.filter(
        actor.grants.apart_from_exceptions("scope"), within_reach(actor), clearance_of(actor).memories()
    )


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
    found, clearance = {}, clearance_of(actor)
    rows = select_models([Memory, Identity], _WITH_AUTHORS, {"ids": numbers(ids)})
    held = {memory.scope for memory, _ in rows}
    granted = {each for each in held if any(covers(scope, each) for scope in scopes) and actor.grants.can_read(each)}
    for memory, author in rows:
        if memory.scope in granted and memory.status == _ACTIVE and not memory.expired and clearance.allows(memory):
            memory._state.fields_cache = {"author": author, "superseded_by": None}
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
    if status == Memory.Status.FORGOTTEN:
        found = found.filter(actor.grants.apart_from_exceptions("scope", WRITE))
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
    if not clearance_of(actor).opens(memory.author_id):
        versions = versions.filter(state__private=False)
    if actor.grants.records is not None:
        reached = list(families(actor.grants.records).values_list("public_id", flat=True))
        versions = versions.filter(state__entities__contained_by=reached)
    scopes = versions.values_list("state__scope", flat=True).distinct()
    return versions.filter(state__scope__in=[scope for scope in scopes if actor.grants.can_read(scope)])


# Finding store items: the active memories that have a key.


def readable_below(actor: Actor, scope: str) -> list[str]:
    return actor.grants.readable_within(None if scope == ROOT else [scope])


def items_below(actor: Actor, scope: str) -> QuerySet[Memory]:
    return memories_in(actor, readable_below(actor, scope)).filter(key__isnull=False, status=Memory.Status.ACTIVE)


def list_namespaces(
    actor: Actor,
    *,
    root: str = ROOT,
    prefix: Sequence[str] = (),
    suffix: Sequence[str] = (),
    max_depth: int | None = None,
) -> list[Namespace]:
    """Those that hold an item, sorted. In `prefix` and `suffix`, `*` stands for any one label."""
    fixed = scope_of(list(takewhile(lambda label: label != WILDCARD, prefix)), root, field="prefix")
    scopes = items_below(actor, fixed).exclude(scope=root).values_list("scope", flat=True).distinct()
    held = (namespace_of(scope, root) for scope in scopes)
    matching = (each for each in held if begins_with(each, prefix) and begins_with(each[::-1], suffix[::-1]))
    return sorted({each[:max_depth] for each in matching})
