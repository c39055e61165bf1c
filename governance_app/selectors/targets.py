"""What an id in the trail stands for now. Only an admin member may be shown this: it includes private memories."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.apps import apps
from django.db.models import Q, QuerySet
from django.db.models.functions import Left, Now

from entities_app.models import Entity, EntityType, EntityVersion, Proposal
from entities_app.selectors.history import show_versions
from knowledge_app.models import Chunk, Collection, Document
from memory_app.models import ArchiveRule, Memory, MemoryVersion, Message, Session
from memory_app.selectors.about import references_of
from rollbook_core.audit.models import Event, Version
from rollbook_core.audit.selectors import Difference
from rollbook_core.base.errors import Forbidden
from rollbook_core.providers.models import Provider
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Agent, ApiKey, Member, PublicModel

LABEL_CHARACTERS = 160


@dataclass(frozen=True)
class Target:
    label: str
    page: str
    parts: tuple[str, ...]


@dataclass(frozen=True)
class _Naming:
    label: str
    page: str
    parts: tuple[str, ...] = ("public_id",)
    alive: Q | None = None


_NAMINGS: dict[type[PublicModel], _Naming] = {
    Memory: _Naming("content", "memory", alive=Q(expires_at=None) | Q(expires_at__gt=Now())),
    Session: _Naming("name", "session", alive=Q(expires_at__gt=Now())),
    Message: _Naming("content", "session", ("session__public_id",), Q(session__expires_at__gt=Now())),
    ArchiveRule: _Naming("scope", "archive-rule"),
    Entity: _Naming("name", "entity", ("type__name", "key")),
    EntityType: _Naming("name", "entities", ("name",)),
    Proposal: _Naming("entity__name", "entity", ("entity__type__name", "entity__key")),
    Collection: _Naming("name", "collection", ("name",)),
    Document: _Naming("title", "document"),
    Chunk: _Naming("version__document__title", "document", ("version__document__public_id",)),
    Provider: _Naming("name", "providers", ()),
    Agent: _Naming("identity__name", "agent"),
    ApiKey: _Naming("agent__identity__name", "agent-keys", ("agent__public_id",)),
    Member: _Naming("identity__name", "members", ()),
}


def require_private_reader(reader: Actor) -> None:
    if not reader.reads_private:
        raise Forbidden("This shows private memories, so it is for admins in the dashboard.")


def targets(reader: Actor, ids: Iterable[str]) -> dict[str, Target]:
    """Ids of what is gone, or has no page, are left out."""
    require_private_reader(reader)
    wanted, found = set(ids), {}
    for model, naming in _NAMINGS.items():
        if some := [id for id in wanted if id.startswith(f"{model.id_prefix}_")]:
            rows = model._default_manager.filter(naming.alive or Q(), public_id__in=some)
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
