"""The one place that writes records: the row, its version, its audit event and its index entries together."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db import connection
from django.utils import timezone

from entities_app.models import Entity, EntityHandle, EntityType, EntityValue, EntityVersion
from entities_app.selectors.past import UNDONE, pasts_of
from entities_app.selectors.records import loaded, readable_records
from entities_app.services.ownership import reroute_proposals
from entities_app.values.comparing import (
    beyond_rank,
    contact_digest,
    folded,
    former_digests,
    likeness_digest,
    rank,
    slot,
    value_digest,
)
from entities_app.values.fields import ATTRIBUTE, Field, FieldType, items_of, linked_ids, searchable_text
from rollbook_core.audit.trail import NO_CAUSE, Cause, Change, new_version, record
from rollbook_core.base.errors import Conflict
from rollbook_core.base.ids import new_id
from rollbook_core.base.sql import as_json, bigints, by_index, insert_all, numbers, overlapping, select, send
from rollbook_core.search.indexing import Record, update_index
from rollbook_core.search.names import name_key
from rollbook_core.search.vectors import NO_EMBEDDINGS, Embeddings, embed_texts
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.quotas import Resource, charge
from rollbook_core.tenants.transactions import current_tenant_id

# Keeping the rows by which records are filtered, sorted and named in step with them.


_INSERT_VALUES = """
    INSERT INTO entities_app_entityvalue
        (tenant_id, entity_id, slot, position, digest, rank, whole, "unique", target_id)
    SELECT %s, entity, slot, position, digest, rank, whole, is_unique = 1, nullif(target, 0) FROM ROWS FROM (
        unnest(%b::bigint[]), unnest(%b::bigint[]), unnest(%b::bigint[]), unnest(%b::bigint[]), unnest(%b::bigint[]),
        unnest(%b::bigint[]), json_array_elements_text(%s::json), json_array_elements_text(%s::json)
    ) given (entity, slot, position, digest, is_unique, target, rank, whole)
"""
_INSERT_HANDLES = """
    INSERT INTO entities_app_entityhandle (tenant_id, entity_id, digest, kind)
    SELECT %s, * FROM unnest(%b::bigint[], %b::bigint[], %b::bigint[])
"""
_UNIQUE_HOLDERS = """
    SELECT asked, held.entity_id FROM unnest(%s::bigint[]) asked, LATERAL (
        SELECT entity_id FROM entities_app_entityvalue WHERE "unique" AND digest = asked ORDER BY digest LIMIT 1
    ) held
"""


def unique_values(entity_type: EntityType, attributes: Mapping[str, Any]) -> dict[int, Field]:
    """The digests of the values that no other record may hold."""
    return {
        value_digest(entity_type.id, field, item): field
        for field in entity_type.fields.values()
        if field.unique
        for item in items_of(attributes.get(field.name))
    }


def unique_holders(digests: Iterable[int]) -> dict[int, int]:
    """The id of the record that holds each of these unique values, where one does."""
    if not (digests := sorted(digests)):
        return {}
    with by_index():
        return dict(select(_UNIQUE_HOLDERS, [numbers(digests)]))


def drop_lookups(ids: Sequence[int]) -> None:
    if not ids:
        return
    EntityValue.objects.filter(entity__in=ids).delete()
    EntityHandle.objects.filter(entity__in=ids).exclude(kind=EntityHandle.Kind.FORMER).delete()


def add_lookups(entities: Sequence[Entity]) -> None:
    linked = linked_ids(value for entity in entities for value in entity.attributes.values())
    targets = dict(Entity.objects.filter(public_id__in=linked).values_list("public_id", "id"))
    if values := [row for entity in entities for row in _values(entity, targets)]:
        *columns, ranks, wholes = zip(*values, strict=True)
        send(_INSERT_VALUES, [current_tenant_id(), *map(bigints, columns), as_json(ranks), as_json(wholes)])
    _insert_handles([(e.id, digest, kind) for e in entities for digest, kind in _handles(e).items()])


def add_former_values(entities: Sequence[Entity]) -> None:
    """Work these handles out from the records' history. Later saves add to them."""
    pasts = pasts_of(entities).values()
    _note_former((p.entity, {name: list(p.held(f.path)) for name, f in p.entity.type.fields.items()}) for p in pasts)


def _note_former(earlier: Iterable[tuple[Entity, Mapping[str, Any]]]) -> None:
    rows = [
        (entity.id, digest, EntityHandle.Kind.FORMER.value)
        for entity, old in earlier
        for digest in former_digests(
            entity.type_id, entity.type.fields, old, {} if entity.merged_into_id else entity.attributes
        )
    ]
    _insert_handles(rows, " ON CONFLICT DO NOTHING")


def _insert_handles(rows: Sequence[tuple[int, int, int]], ending: str = "") -> None:
    if rows:
        send(_INSERT_HANDLES + ending, [current_tenant_id(), *map(bigints, zip(*rows, strict=True))])


def _values(entity: Entity, targets: dict[str, int]) -> Iterator[tuple[Any, ...]]:
    fields, type_id = entity.type.fields, entity.type_id
    for name, value in entity.attributes.items():
        field, place = fields[name], slot(type_id, name)
        # Two spellings of one phone number are one value.
        distinct = {value_digest(type_id, field, item): item for item in items_of(value)}
        for position, (digest, item) in enumerate(distinct.items()):
            target = targets.get(item["ref"], 0) if isinstance(item, dict) else 0
            ranked = rank(field, item)
            yield entity.id, place, position, digest, int(field.unique), target, ranked, beyond_rank(item, ranked)


def _handles(entity: Entity) -> dict[int, int]:
    handles = {}
    for name in (entity.name, *entity.aliases):
        handles[name_key(name)] = EntityHandle.Kind.NAME.value
        handles[likeness_digest(name)] = EntityHandle.Kind.LIKENESS.value
    for name, value in entity.attributes.items():
        if (field_type := entity.type.fields[name].type) in (FieldType.EMAIL, FieldType.PHONE):
            handles |= {contact_digest(field_type, item): EntityHandle.Kind.CONTACT.value for item in items_of(value)}
    return handles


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
    always: bool = False
    """It gets a version even if it changes no value, since history must show it."""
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
        return _is_content(self.changed())


def _is_content(paths: Iterable[str]) -> bool:
    return any(path not in ("owner", "archived") for path in paths)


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


def embed_ahead(actor: Actor, plan: Plan) -> Embeddings:
    """Embed what a plan would write, before any lock is taken. If the record changes meanwhile, a job catches up."""
    if connection.in_atomic_block:
        return NO_EMBEDDINGS
    with actor.transaction():
        entities = [write.entity for write in plan() if write.changes_content() and not write.entity.merged_into]
    return embed_texts(actor, map(text_of, entities)) if entities else NO_EMBEDDINGS


def commit(actor: Actor, reference: str, plan: Plan) -> Sequence[Write]:
    """Carry out a plan under the lock of the type that `reference` begins with."""
    embeddings = embed_ahead(actor, plan)
    with actor.transaction():
        lock_type(reference.partition("/")[0])
        writes = plan()
        save(actor, writes, embeddings)
    return writes


def save(actor: Actor, writes: Sequence[Write], embeddings: Embeddings = NO_EMBEDDINGS) -> None:
    """The caller has locked the type and checked ownership. A write that changes nothing adds no version."""
    changes = [(write, paths) for write in writes if (paths := write.changed()) or write.always]
    if not changes:
        return
    rewritten = [write.entity for write, paths in changes if _is_content(paths)]
    standing = [entity for entity in rewritten if not entity.merged_into]
    outdated = [entity.id for entity in rewritten if entity.pk]
    _require_unique(actor, standing, set(outdated))
    charge(actor, Resource.ENTITIES, sum(write.growth() for write, _ in changes))
    fresh = not any(write.entity.pk for write, _ in changes)
    versions = _save_rows(actor, changes)
    with overlapping():
        record(actor, *(event for version in versions for event in _events(version)))
        insert_all(versions, keys=False)
        drop_lookups(outdated)
        add_lookups(standing)
        # What an undo or a parting takes away was never the record's own.
        kept = [w for w, _ in changes if w.before is not _BLANK and w.action not in (UNDONE, "entity.parted")]
        _note_former((write.entity, write.before["attributes"]) for write in kept)
        reroute_proposals([v.entity.id for v in versions if v.version > 1 and {"owner", "merged_into"} & {*v.fields}])
        update_index(
            actor,
            Entity.KIND,
            put=[Record(entity.id, text_of(entity), partition=entity.type.name) for entity in standing],
            remove=[entity.id for entity in rewritten if entity.merged_into],
            embeddings=embeddings,
            fresh=fresh,
        )


def reindex(actor: Actor, entities: Sequence[Entity]) -> None:
    """For records whose values are spelt anew without a version."""
    drop_lookups([entity.id for entity in entities])
    add_lookups(entities)
    update_index(actor, Entity.KIND, put=[Record(each.id, text_of(each), each.type.name) for each in entities])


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


def taken_values(entity: Entity, values: Mapping[str, Any]) -> dict[Field, int]:
    """The unique fields in which these values, by path, are another record's, each with that record's id."""
    wanted = unique_values(entity.type, {name: values.get(field.path) for name, field in entity.type.fields.items()})
    return {wanted[digest]: holder for digest, holder in unique_holders(wanted).items() if holder != entity.id}


def _require_unique(actor: Actor, entities: Sequence[Entity], rewritten_ids: set[int]) -> None:
    claims = [(digest, field, e) for e in entities for digest, field in unique_values(e.type, e.attributes).items()]
    holders = unique_holders(digest for digest, _, _ in claims)
    holders = {digest: holder for digest, holder in holders.items() if holder not in rewritten_ids}
    for digest, unique, entity in claims:
        if holders.setdefault(digest, entity.id) != entity.id:
            raise value_taken(actor, unique, holders[digest], target=entity.public_id)


def _save_rows(actor: Actor, changes: Sequence[tuple[Write, list[str]]]) -> list[EntityVersion]:
    """Gives their versions, which are not saved yet."""
    now = timezone.now()
    for write, paths in changes:
        entity = write.entity
        entity.version += 1
        entity.sort_name = folded(entity.name)
        entity.written_in = entity.written_in | dict.fromkeys(paths, entity.version)
        if not write.housekeeping:
            entity.updated_at = now
        if not entity.pk:
            entity.created_at, entity.public_id = now, new_id(Entity.id_prefix)
    entities = [write.entity for write, _ in changes]
    known = [entity for entity in entities if entity.pk]
    insert_all([entity for entity in entities if not entity.pk])
    Entity.objects.bulk_create(known, update_conflicts=True, unique_fields=["id"], update_fields=_CHANGING)
    return [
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
    ]


def _events(version: EntityVersion) -> list[Change]:
    """The names of a type's fields are users' text, so an event says only `attributes`."""
    parts = list(dict.fromkeys(path.partition(".")[0] for path in version.fields))
    actions = [version.action, "entity.overridden"] if version.override else [version.action]
    return [Change(action, version.entity.public_id, version.version, parts) for action in actions]
