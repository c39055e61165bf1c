"""Finding store items: the active memories that have a key."""

from collections.abc import Sequence
from itertools import takewhile

from django.db.models import QuerySet

from memory_app.items.namespaces import WILDCARD, Namespace, begins_with, namespace_of, scope_of
from memory_app.models import Memory
from memory_app.selectors.memories import memories_in
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.scopes import ROOT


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
