"""Which types and records an actor may read, and finding a record by reference through merges."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import TypeVar

from django.db.models import Count, Q, QuerySet
from django.db.models.functions import Coalesce

from entities_app.models import Entity, EntityType
from rollbook_core.base.errors import Forbidden, Invalid, NotFound
from rollbook_core.base.text import storable
from rollbook_core.tenants.actors import Actor

Name = TypeVar("Name")


def readable_records(actor: Actor) -> QuerySet[Entity]:
    """The one check of what may be read. Archived and merged records are among these."""
    records = Entity.objects.all() if actor.grants.records is None else families(actor.grants.records)
    return records.filter(actor.grants.of_readable_types("type__name"))


def families(public_ids: Collection[str]) -> QuerySet[Entity]:
    """These records, and all that have been made one with them."""
    ends = Entity.objects.filter(public_id__in=public_ids).values_list(Coalesce("survivor", "id"))
    # A union, where OR would read every record.
    return Entity.objects.filter(id__in=ends.union(Entity.objects.filter(survivor__in=ends).values_list("id")))


def current_records(actor: Actor) -> QuerySet[Entity]:
    """The readable records that have not been merged into another."""
    return readable_records(actor).filter(survivor=None)


def loaded(records: QuerySet[Entity]) -> QuerySet[Entity]:
    """With owner and type. Records of one type share its object, so its fields are read once."""
    return records.select_related("owner").prefetch_related("type")


def require_type_write(actor: Actor, type_name: str, *, target: str = "") -> None:
    if not actor.grants.can_write_type(type_name):
        raise Forbidden(f"You have no write grant on the type {type_name}. An admin can grant it.", target=target)


def access_entity(actor: Actor, reference: str, *, follow: bool = True) -> Entity:
    """The record that `type/key` leads to. Without `follow`, a merged record itself."""
    for entity in find_records(actor, [reference], follow=follow).values():
        return entity
    raise NotFound("There is no record with this type and key.")


def find_records(actor: Actor, references: Iterable[str], *, follow: bool = True) -> dict[str, Entity]:
    """The readable record for each `type/key` that has one."""
    given = {reference: unicodedata.normalize("NFC", reference) for reference in references if storable(reference)}
    keys = defaultdict(list)
    for reference in given.values():
        type_name, _, key = reference.partition("/")
        keys[type_name].append(key)
    found: dict[str, Entity] = {}
    if types := {each.id: each for each in EntityType.objects.filter(name__in=keys)}:
        wanted = Q(*(Q(type=each, key__in=keys[each.name]) for each in types.values()), _connector=Q.OR)
        for entity in readable_records(actor).filter(wanted).select_related("owner"):
            entity.type = types[entity.type_id]
            found[entity.reference] = entity
    if follow:
        found = _followed(actor, found)
    return {reference: found[normal] for reference, normal in given.items() if normal in found}


def resolve_records(
    actor: Actor, references: Collection[str], *, link: bool = False, field: str = "entities"
) -> dict[str, Entity]:
    """A record for every reference, or a refusal that is the same for a missing one and an unreadable one.

    With `link`, the actor also needs a write grant on each type.
    """
    found = find_records(actor, references)
    for reference in references:
        if reference not in found:
            raise Invalid.field(field, no_such_record(reference))
        if link:
            require_type_write(actor, found[reference].type.name, target=found[reference].public_id)
    return found


def no_such_record(reference: str) -> str:
    return f"There is no record {reference} that you may read. Name one as type/key."


def survivors(actor: Actor, ids: Iterable[int]) -> dict[int, Entity]:
    """For each of these internal ids, the record that it leads to now. Unreadable ones are left out."""
    return _followed(actor, loaded(readable_records(actor)).in_bulk(set(ids)))


def records_by_public_id(actor: Actor, public_ids: Collection[str]) -> dict[str, Entity]:
    """The same as `survivors`, for the ids that callers see and that references hold."""
    records = loaded(readable_records(actor).filter(public_id__in=public_ids))
    return _followed(actor, {entity.public_id: entity for entity in records})


def family_ids(ids: Iterable[int]) -> dict[int, int]:
    """These surviving records and all that were merged into them, each mapped to its survivor's id."""
    family = {each: each for each in ids}
    merged = Entity.objects.filter(survivor__in=list(family)).values_list("id", "survivor")
    return family | {each: survivor for each, survivor in merged if survivor}


def family_of(entity: Entity) -> QuerySet[Entity]:
    """A surviving record, and those merged into it."""
    return Entity.objects.filter(Q(id=entity.id) | Q(survivor=entity))


def _followed(actor: Actor, found: dict[Name, Entity]) -> dict[Name, Entity]:
    ends = loaded(readable_records(actor)).in_bulk({entity.survivor_id for entity in found.values()} - {None})
    followed = {name: ends.get(e.survivor_id) if e.survivor_id else e for name, e in found.items()}
    return {name: entity for name, entity in followed.items() if entity}


def readable_types(actor: Actor) -> QuerySet[EntityType]:
    types = EntityType.objects.select_related("default_owner").order_by("name")
    return types.filter(actor.grants.of_readable_types("name"))


def access_type(actor: Actor, name: str) -> EntityType:
    if not actor.grants.can_read_type(name):
        raise Forbidden(f"You have no grant on the type {name}. An admin can grant it.")
    found = readable_types(actor).filter(name=name).first()
    if found is None:
        known = ", ".join(readable_types(actor).values_list("name", flat=True)) or "none"
        raise Invalid.field("type", f"There is no type {name}. The types are: {known}. An admin can define more.")
    return found


def types_named(actor: Actor, name: str | None) -> list[EntityType]:
    """One type or, without a name, all that the actor may read."""
    return list(readable_types(actor)) if name is None else [access_type(actor, name)]


def record_counts(actor: Actor) -> dict[int, int]:
    """How many unarchived records the actor may read, by the id of their type."""
    return dict(current_records(actor).filter(archived=False).values_list("type").annotate(Count("id")))
