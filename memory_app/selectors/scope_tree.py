"""The scope tree, counted over the active memories that an actor may read. PostgreSQL sums up each level."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.contrib.postgres.aggregates import JSONBAgg
from django.db.models import Count, F, Func, Max, Min, Q, QuerySet, TextField, Value
from django.db.models.functions import Collate
from django.db.models.lookups import Contains

from memory_app.models import Memory
from memory_app.selectors.memories import Plain, memories_in, readable_below
from rollbook_core.base.limits import limits
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.scopes import ROOT, lineage, segments, within

MOST_SIBLINGS = 25
"""In a paged tree, a branch with more children stays closed."""
_MOST_RANGES = 50


@dataclass
class Branch:
    """A scope. Its count, categories and times take in everything below it, however deep."""

    path: str
    count: int = 0
    categories: list[str] = field(default_factory=list)
    oldest: datetime | None = None
    newest: datetime | None = None
    child_count: int = 0
    children: list["Branch"] = field(default_factory=list)
    cursor: str | None = None
    """Leads to the next page of its children, if there is one."""


def scope_tree(
    actor: Actor, *, path: str = ROOT, depth: int = 3, q: str = "", limit: int | None = None, cursor: str = ""
) -> Branch:
    """With `q`, only the scopes whose path holds it. `limit` and `cursor` page the children of `path`."""
    active = memories_in(actor, readable_below(actor, path)).filter(status=Memory.Status.ACTIVE)
    if q:
        active = active.filter(Contains(Plain(Collate("scope", "default")), Plain(Value(q))))
    level = len(segments(path))
    (top,) = _branches(_cut_at(active, level)) or [Branch(path)]
    if not depth or not top.child_count:
        return top
    children = _cut_at(active.exclude(scope=path), level + 1).filter(branch__gt=cursor, scope__gt=cursor)
    if limit is not None and top.child_count > limit:
        page = list(children.values_list("branch", flat=True).distinct().order_by("branch")[: limit + 1])
        top.cursor = page[limit - 1] if len(page) > limit else None
        children = children.filter(branch__in=page[:limit])
    shown = top.children = _branches(children)
    room = limits().page_items
    for below in range(level + 2, level + depth + 1):
        opened = {}
        for branch in shown:
            if branch.child_count and (limit is None or branch.child_count <= min(room, MOST_SIBLINGS)):
                opened[branch.path] = branch
                room -= branch.child_count
        if not opened:
            break
        shown = _branches(_cut_at(_inside(active, list(opened), below - 1), below))
        for branch in shown:
            opened[lineage(branch.path)[-2]].children.append(branch)
    return top


def _prefix(level: int) -> Func:
    template = f"('/' || array_to_string((string_to_array(%(expressions)s, '/'))[2:{level + 1:d}], '/'))"
    return Func(F("scope"), template=template, output_field=TextField())


def _cut_at(memories: QuerySet[Memory], level: int) -> Any:
    """Give each the `branch` of this level that it is in, and the `next_segment` of its scope."""
    following = Func(F("scope"), Value("/"), Value(level + 2), function="split_part", output_field=TextField())
    return memories.annotate(branch=_prefix(level) if level else Value(ROOT, TextField()), next_segment=following)


def _inside(memories: QuerySet[Memory], parents: Sequence[str], level: int) -> QuerySet[Memory]:
    if len(parents) <= _MOST_RANGES:
        return memories.filter(within("scope", parents)).exclude(scope__in=parents)
    return memories.alias(parent=_prefix(level)).filter(parent__in=parents).exclude(scope=F("parent"))


def _branches(memories: Any) -> list[Branch]:
    totals = memories.values_list("branch").annotate(
        total=Count("*"),
        lists=JSONBAgg("categories", distinct=True, filter=~Q(categories=[])),
        oldest=Min("observed_at"),
        newest=Max("observed_at"),
        child_count=Count("next_segment", distinct=True, filter=~Q(next_segment="")),
    )
    found = [
        Branch(path, count, sorted({name for names in lists or () for name in names}), oldest, newest, child_count)
        for path, count, lists, oldest, newest, child_count in totals
        if count
    ]
    return sorted(found, key=lambda branch: branch.path)
