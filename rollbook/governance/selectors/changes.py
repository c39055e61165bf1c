"""An event's before and after, read from the versions of its target."""

from dataclasses import dataclass
from typing import Any

from django.apps import apps
from django.db.models import QuerySet

from entities_app.models import EntityVersion
from entities_app.selectors.history import show_versions
from memory_app.models import MemoryVersion
from memory_app.selectors.about import references_of
from rollbook.governance.selectors.targets import require_private_reader
from rollbook_core.audit.differences import Difference
from rollbook_core.audit.models import Event, Version
from rollbook_core.tenants.actors import Actor


@dataclass(frozen=True)
class Changed:
    version: Version
    differences: list[Difference]


def changed_by(reader: Actor, event: Event) -> Changed | None:
    """None if the event wrote no version, or its target is gone."""
    require_private_reader(reader)
    versions = _versions_of(event.target)
    if versions is None or event.version is None:
        return None
    pair = versions.filter(version__in=[event.version - 1, event.version]).select_related("proposer")
    found = list(pair.order_by("version"))
    if not found or found[-1].version != event.version:
        return None
    version, states = found[-1], [each.state for each in found]
    if isinstance(version, EntityVersion):
        [shown] = show_versions(reader, version.entity, [version])
        return Changed(version, [Difference(each.field, each.before, each.after) for each in shown.differences])
    if isinstance(version, MemoryVersion):
        if version.memory.expired:
            return None
        references = references_of(reader, [state["entities"] for state in states])
        states = [state | {"entities": about} for state, about in zip(states, references, strict=True)]
    before, after = states[0] if len(states) == 2 else {}, states[-1]
    names = [name for name, now in after.items() if (now != before.get(name) if before else now)]
    return Changed(version, [Difference(name.replace("_", " "), before.get(name), after[name]) for name in names])


def _versions_of(target: str) -> QuerySet[Any] | None:
    """Each versioned model calls its versions `versions`, so a new one needs no entry here."""
    for model in apps.get_models():
        if issubclass(model, Version):
            for link in model._meta.fields:
                if link.remote_field and link.remote_field.related_name == "versions":
                    owner: Any = link.related_model
                    if target.startswith(f"{owner.id_prefix}_"):
                        return model._default_manager.filter(**{f"{link.name}__public_id": target})
    return None
