"""The scope tree, counted over the active memories that an actor may read."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import Count, F, Func, Max, Min, TextField

from memory_app.models import Memory
from memory_app.selectors.memories import memories_in
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.scopes import ROOT, lineage, segments


@dataclass
class Branch:
    """A scope. Its count, categories and times take in everything below it, however deep."""

    path: str
    count: int = 0
    categories: list[str] = field(default_factory=list)
    oldest: datetime | None = None
    newest: datetime | None = None
    children: list["Branch"] = field(default_factory=list)


def scope_tree(actor: Actor, *, path: str = ROOT, depth: int = 3) -> Branch:
    scopes = actor.grants.readable_within(None if path == ROOT else [path])
    active = memories_in(actor, scopes).filter(status=Memory.Status.ACTIVE)
    top = len(segments(path))
    branches = {path: Branch(path)}

    def above(scope: str) -> Iterator[Branch]:
        parent = branches[path]
        yield parent
        for ancestor in lineage(scope)[top + 1 : top + 1 + depth]:
            if ancestor not in branches:
                branches[ancestor] = Branch(ancestor)
                parent.children.append(branches[ancestor])
            parent = branches[ancestor]
            yield parent

    totals = active.values_list("scope").annotate(Count("id"), Min("observed_at"), Max("observed_at"))
    for scope, count, oldest, newest in totals:
        for branch in above(scope):
            branch.count += count
            branch.oldest = min(branch.oldest or oldest, oldest)
            branch.newest = max(branch.newest or newest, newest)
    labelled = active.annotate(category=Func(F("categories"), function="unnest", output_field=TextField()))
    for scope, category in labelled.values_list("scope", "category").distinct():
        for branch in above(scope):
            branch.categories.append(category)
    for branch in branches.values():
        branch.categories = sorted(set(branch.categories))
        branch.children.sort(key=lambda child: child.path)
    return branches[path]
