"""The one place that writes records: the row, its version, its audit event and its index entries together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db import connection
from django.utils import timezone

from entities_app.models import Entity, EntityType, EntityVersion
from entities_app.selectors.records import loaded, readable_records
from entities_app.services.lookups import add_lookups, drop_lookups, unique_holders, unique_values
from entities_app.services.ownership import reroute_proposals
from entities_app.values.comparing import folded
from entities_app.values.fields import ATTRIBUTE, Field
from entities_app.values.text import searchable_text
from rollbook_core.audit.trail import NO_CAUSE, Cause, Change, new_version, record
from rollbook_core.base.errors import Conflict
from rollbook_core.search.indexing import Record, update_index
from rollbook_core.search.vectors import NO_EMBEDDINGS, Embeddings, embed_texts
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.quotas import Resource, charge

BATCH = 500
"""How many records a long task saves at once."""

_BLANK: dict[str, Any] = {
    "name": None,
    "aliases": [],
    "archived": False,
    "owner": None,
    "merged_into": None,
    "attributes": {},
}
_CHANGING = [*_BLANK, "survivor", "sort_name", "written_in", "version", "updated_at"]


@dataclass
class Write:
    """Make one before you change its record; it notes the state to compare with."""

    entity: Entity
    action: str
    cause: Cause = NO_CAUSE
    override: bool = False
    housekeeping: bool = False
    """Such a write does not count as the record's last change."""
    before: dict[str, Any] = field(init=False)

    def __post_init__(self) -> None:
        self.before = state_of(self.entity) if self.entity.pk else _BLANK

    def changed(self) -> list[str]:
        """The paths that differ."""
        now = state_of(self.entity)
        old, new = self.before["attributes"], now.pop("attributes")
        fields = [ATTRIBUTE + name for name in new | old if old.get(name) != new.get(name)]
        return [*(part for part, value in now.items() if value != self.before[part]), *fields]

    def growth(self) -> int:
        """How the number of records that are neither archived nor merged changes."""
        was_live = self.before is not _BLANK and not (self.before["archived"] or self.before["merged_into"])
        return (not (self.entity.archived or self.entity.merged_into)) - was_live

    def changes_content(self) -> bool:
        return any(path not in ("owner", "archived") for path in self.changed())


Plan = Callable[[], Sequence[Write]]
"""Reads records, checks access and changes them in memory. It writes nothing, so it can run twice."""


def state_of(entity: Entity) -> dict[str, Any]:
    """What a version keeps. Lists in it are shared with the record, so they are replaced and never changed."""
    return {
        "name": entity.name,
        "aliases": entity.aliases,
        "archived": entity.archived,
        "owner": entity.owner.name,
        "merged_into": entity.merged_into.public_id if entity.merged_into else None,
        "attributes": dict(entity.attributes),
    }


def lock_type(name: str) -> None:
    """Writers of one type take turns, which settles owners, keys, unique values and merges. Lock before reading."""
    list(EntityType.objects.filter(name=name).select_for_update(no_key=True).values_list("id"))


def rehearse(actor: Actor, plan: Plan) -> Embeddings:
    """Embed what a plan would write, before any lock is taken. If the record changes meanwhile, a job catches up."""
    if connection.in_atomic_block:
        return NO_EMBEDDINGS
    with actor.transaction():
        entities = [write.entity for write in plan() if write.changes_content() and not write.entity.merged_into]
    return embed_texts(actor, map(text_of, entities)) if entities else NO_EMBEDDINGS


def commit(actor: Actor, reference: str, plan: Plan) -> Sequence[Write]:
    """Carry out a plan under the lock of the type that `reference` begins with."""
    embeddings = rehearse(actor, plan)
    with actor.transaction():
        lock_type(reference.partition("/")[0])
        writes = plan()
        save(actor, writes, embeddings)
    return writes


def save(actor: Actor, writes: Sequence[Write], embeddings: Embeddings = NO_EMBEDDINGS) -> None:
    """The caller has locked the type and checked ownership. A write that changes nothing adds no version."""
    changes = [(write, paths) for write in writes if (paths := write.changed())]
    if not changes:
        return
    rewritten = [write.entity for write, _ in changes if write.changes_content()]
    standing = [entity for entity in rewritten if not entity.merged_into]
    outdated = [entity.id for entity in rewritten if entity.pk]
    _require_unique(actor, standing, set(outdated))
    charge(actor, Resource.ENTITIES, sum(write.growth() for write, _ in changes))
    versions = _save_rows(actor, changes)
    record(actor, *(event for version in versions for event in _events(version)))
    drop_lookups(outdated)
    add_lookups(standing)
    reroute_proposals([v.entity.id for v in versions if v.version > 1 and {"owner", "merged_into"} & set(v.fields)])
    update_index(
        actor,
        Entity.KIND,
        put=[Record(entity.id, text_of(entity), partition=entity.type.name) for entity in standing],
        remove=[entity.id for entity in rewritten if entity.merged_into],
        embeddings=embeddings,
    )


def text_of(entity: Entity) -> str:
    return searchable_text(entity.name, entity.aliases, entity.attributes)


def value_taken(actor: Actor, unique: Field, holder_id: int, *, target: str = "") -> Conflict:
    holder = loaded(readable_records(actor).filter(id=holder_id)).first()
    message = f"{holder.reference if holder else 'Another record'} has this value already, and it must be unique."
    return Conflict(
        f"{unique.path}: {message} Change that record, or merge the two.",
        code="value_taken",
        errors={unique.path: [message]},
        extra={"existing": holder.reference} if holder else {},
        target=target,
    )


def _require_unique(actor: Actor, entities: Sequence[Entity], rewritten_ids: set[int]) -> None:
    claims = [(digest, field, e) for e in entities for digest, field in unique_values(e.type, e.attributes).items()]
    holders = unique_holders(digest for digest, _, _ in claims)
    holders = {digest: holder for digest, holder in holders.items() if holder not in rewritten_ids}
    for digest, unique, entity in claims:
        if holders.setdefault(digest, entity.id) != entity.id:
            raise value_taken(actor, unique, holders[digest], target=entity.public_id)


def _save_rows(actor: Actor, changes: Sequence[tuple[Write, list[str]]]) -> list[EntityVersion]:
    now = timezone.now()
    for write, paths in changes:
        entity = write.entity
        entity.version += 1
        entity.sort_name = folded(entity.name)
        entity.written_in = entity.written_in | dict.fromkeys(paths, entity.version)
        if not write.housekeeping:
            entity.updated_at = now
        if not entity.pk:
            entity.created_at = now
    entities = [write.entity for write, _ in changes]
    Entity.objects.bulk_create(entities, update_conflicts=True, unique_fields=["id"], update_fields=_CHANGING)
    return EntityVersion.objects.bulk_create(
        new_version(
            EntityVersion,
            actor,
            write.cause,
            entity=write.entity,
            version=write.entity.version,
            action=write.action,
            state=state_of(write.entity) | {"written_in": write.entity.written_in},
            fields=paths,
            override=write.override,
            at=now,
        )
        for write, paths in changes
    )


def _events(version: EntityVersion) -> list[Change]:
    """The names of a type's fields are users' text, so an event says only `attributes`."""
    parts = list(dict.fromkeys(path.partition(".")[0] for path in version.fields))
    actions = [version.action, "entity.overridden"] if version.override else [version.action]
    return [Change(action, version.entity.public_id, version.version, parts) for action in actions]
