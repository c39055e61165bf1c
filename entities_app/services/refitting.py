"""Carrying a type's records over to its new definition, or refusing the change if a value would be lost."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from django.db.models import QuerySet

from entities_app.models import Entity, EntityType, EntityValue
from entities_app.services.editing import set_values
from entities_app.services.lookups import add_lookups, drop_lookups
from entities_app.services.saving import BATCH, Write, save
from entities_app.values.comparing import slot, value_digest
from entities_app.values.converting import refit
from entities_app.values.fields import Field, items_of
from rollbook_core.audit.trail import Cause
from rollbook_core.base.errors import Conflict, Invalid
from rollbook_core.tenants.actors import Actor

_EXAMPLES = 3
_CAUSE = Cause(reason="The type of a field changed.")


def refit_records(actor: Actor, entity_type: EntityType, old: Mapping[str, Field]) -> None:
    """Runs under the type's lock, with its new definition saved."""
    records = Entity.objects.filter(type=entity_type, survivor=None)
    new = entity_type.fields
    for name in old.keys() - new.keys():
        _refuse_if_any(entity_type, name, records.filter(id__in=_holders(entity_type, name)), "has a value in it")
    reshaped = []
    for name, field in new.items():
        before = old.get(name, replace(field, required=False))
        if field.required and not before.required:
            _refuse_if_any(entity_type, name, records.exclude(id__in=_holders(entity_type, name)), "has no value in it")
        if field.target and field.target != before.target:
            astray = _holders(entity_type, name).exclude(target=None).exclude(target__type__name=field.target)
            _refuse_if_any(entity_type, name, records.filter(id__in=astray), "refers to another type")
        if _shape(field) != _shape(before) or not set(before.choices) <= set(field.choices):
            _require_fit(entity_type, records, field)
            reshaped.append(field)
    if reshaped:
        _convert(actor, entity_type, records, reshaped)


def _shape(field: Field) -> tuple[str, bool, bool]:
    return field.type, field.many, field.unique


def _holders(entity_type: EntityType, name: str) -> QuerySet[EntityValue, tuple[int]]:
    return EntityValue.objects.filter(slot=slot(entity_type.id, name)).values_list("entity")


def _batches(entity_type: EntityType, records: QuerySet[Entity], names: list[str]) -> Iterator[list[Entity]]:
    holding = records.filter(attributes__has_any_keys=names).select_related("owner").order_by("id")
    last = 0
    while batch := list(holding.filter(id__gt=last)[:BATCH]):
        for entity in batch:
            entity.type = entity_type
        last = batch[-1].id
        yield batch


def _require_fit(entity_type: EntityType, records: QuerySet[Entity], field: Field) -> None:
    unfit, sharing = set(), set()
    holders: dict[int, int] = {}
    for batch in _batches(entity_type, records, [field.name]):
        for entity in batch:
            try:
                value = refit(field, entity.attributes[field.name])
            except Invalid:
                unfit.add(entity.id)
                continue
            for item in items_of(value) if field.unique else ():
                first = holders.setdefault(value_digest(entity_type.id, field, item), entity.id)
                if first != entity.id:
                    sharing |= {first, entity.id}
    _refuse_if_any(entity_type, field.name, records.filter(id__in=unfit), "has a value that would not fit")
    _refuse_if_any(entity_type, field.name, records.filter(id__in=sharing), "shares its value with another")


def _refuse_if_any(entity_type: EntityType, name: str, records: QuerySet[Entity], why: str) -> None:
    if not (count := records.count()):
        return
    examples = [f"{entity_type.name}/{key}" for key in records.order_by("id").values_list("key", flat=True)[:_EXAMPLES]]
    some = "1 record is in the way: it" if count == 1 else f"{count:,} records are in the way: each"
    raise Conflict(
        f"The field {name} cannot be changed like this. {some} {why}. Change {', '.join(examples)}"
        f"{' and the others' if count > _EXAMPLES else ''} first.",
        code="records_in_the_way",
        extra={"count": count, "field": name, "examples": examples},
        target=entity_type.public_id,
    )


def _convert(actor: Actor, entity_type: EntityType, records: QuerySet[Entity], fields: list[Field]) -> None:
    for batch in _batches(entity_type, records, [field.name for field in fields]):
        writes = [Write(entity, "entity.converted", _CAUSE, housekeeping=True) for entity in batch]
        for entity in batch:
            set_values(entity, {field.path: refit(field, entity.attributes.get(field.name)) for field in fields})
        # A value that stays the same may still sort and match differently under its new type.
        same = [write.entity for write in writes if not write.changed()]
        drop_lookups([entity.id for entity in batch])
        add_lookups(same)
        save(actor, writes)
