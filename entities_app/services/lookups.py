"""Keeping the rows by which records are filtered, sorted and named in step with them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from django.db import connection

from entities_app.models import Entity, EntityHandle, EntityType, EntityValue
from entities_app.values.comparing import contact_digest, likeness_digest, rank, slot, value_digest
from entities_app.values.fields import Field, FieldType, items_of, linked_ids
from rollbook_core.search.names import name_key
from rollbook_core.tenants.transactions import current_tenant_id

_INSERT_VALUES = """
    INSERT INTO entities_app_entityvalue (tenant_id, entity_id, slot, position, digest, rank, "unique", target_id)
    SELECT %s, * FROM unnest(%s::bigint[], %s::bigint[], %s::int[], %s::bigint[], %s::text[], %s::bool[], %s::bigint[])
"""
_INSERT_HANDLES = """
    INSERT INTO entities_app_entityhandle (tenant_id, entity_id, digest, kind)
    SELECT %s, * FROM unnest(%s::bigint[], %s::bigint[], %s::smallint[])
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
    return dict(EntityValue.objects.filter(unique=True, digest__in=list(digests)).values_list("digest", "entity"))


def drop_lookups(ids: Sequence[int]) -> None:
    EntityValue.objects.filter(entity__in=ids).delete()
    EntityHandle.objects.filter(entity__in=ids).delete()


def add_lookups(entities: Sequence[Entity]) -> None:
    linked = linked_ids(value for entity in entities for value in entity.attributes.values())
    targets = dict(Entity.objects.filter(public_id__in=linked).values_list("public_id", "id"))
    _insert(_INSERT_VALUES, [row for entity in entities for row in _values(entity, targets)])
    _insert(_INSERT_HANDLES, [(e.id, digest, kind) for e in entities for digest, kind in _handles(e).items()])


def _insert(sql: str, rows: Sequence[tuple[Any, ...]]) -> None:
    if rows:
        with connection.cursor() as cursor:
            cursor.execute(sql, [current_tenant_id(), *map(list, zip(*rows, strict=True))])


def _values(entity: Entity, targets: dict[str, int]) -> Iterator[tuple[Any, ...]]:
    for name, value in entity.attributes.items():
        field, place = entity.type.fields[name], slot(entity.type_id, name)
        # Two spellings of one phone number are one value.
        distinct = {value_digest(entity.type_id, field, item): item for item in items_of(value)}
        for position, (digest, item) in enumerate(distinct.items()):
            target = targets.get(item["ref"]) if isinstance(item, dict) else None
            yield entity.id, place, position, digest, rank(field, item), field.unique, target


def _handles(entity: Entity) -> dict[int, int]:
    handles = {}
    for name in (entity.name, *entity.aliases):
        handles[name_key(name)] = EntityHandle.Kind.NAME.value
        handles[likeness_digest(name)] = EntityHandle.Kind.LIKENESS.value
    for name, value in entity.attributes.items():
        if (field_type := entity.type.fields[name].type) in (FieldType.EMAIL, FieldType.PHONE):
            handles |= {contact_digest(field_type, item): EntityHandle.Kind.CONTACT.value for item in items_of(value)}
    return handles
