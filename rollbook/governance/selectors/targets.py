"""What an id in the trail stands for now. Only an admin member may be shown this: it includes private memories."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Q
from django.db.models.functions import Left, Now

from entities_app.models import Entity, EntityType, Proposal
from knowledge_app.models import Chunk, Collection, Document
from memory_app.models import Memory
from memory_app.models.analysis import ArchiveRule
from memory_app.models.sessions import Message, Session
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
