"""What an id in the trail stands for now. Only an admin member may be shown this: it includes private memories."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.db.models.functions import Left

from rollbook_core.audit.models import Event, Version
from rollbook_core.audit.selectors import Difference, state_differences
from rollbook_core.base.errors import Forbidden
from rollbook_core.kinds import DataKind, all_kinds, kind_of
from rollbook_core.tenants.actors import Actor

LABEL_CHARACTERS = 160


@dataclass(frozen=True)
class Target:
    label: str
    page: str
    parts: tuple[str, ...]


def require_private_reader(reader: Actor) -> None:
    if not reader.reads_private:
        raise Forbidden("This shows private memories, so it is for admins in the dashboard.")


def targets(reader: Actor, ids: Iterable[str]) -> dict[str, Target]:
    """Ids of what is gone, or has no page, are left out."""
    require_private_reader(reader)
    wanted, found = set(ids), {}
    for kind in all_kinds():
        if (naming := kind.naming) and kind.visible and (some := list(filter(kind.owns, wanted))):
            rows = kind.visible(reader).filter(public_id__in=some)
            for id, label, *parts in rows.values_list("public_id", Left(naming.label, LABEL_CHARACTERS), *naming.parts):
                found[id] = Target(label or id, naming.page, tuple(parts))
    return found


# An event's before and after, read from the versions of its target.


@dataclass(frozen=True)
class Changed:
    version: Version
    differences: list[Difference]


def changed_by(reader: Actor, event: Event) -> Changed | None:
    """None if the event wrote no version, or its target is gone."""
    return changed_in(reader, event.target, event.version)


def changed_in(reader: Actor, public_id: str, version: int | None) -> Changed | None:
    require_private_reader(reader)
    kind = kind_of(public_id)
    if kind is None or version is None or not hasattr(kind.model, "versions"):
        return None
    pair = versions_of(kind, public_id).filter(version__in=[version - 1, version])
    found = list(pair.select_related("proposer").order_by("version"))
    if not found or found[-1].version != version:
        return None
    differences = kind.differences(reader, found) if kind.differences else state_differences([v.state for v in found])
    return None if differences is None else Changed(found[-1], differences)


def versions_of(kind: DataKind, public_id: str) -> QuerySet[Any]:
    """Each versioned model calls its versions `versions`."""
    link = kind.model.versions.field
    versions: QuerySet[Any] = link.model.objects.filter(**{f"{link.name}__public_id": public_id})
    return versions
