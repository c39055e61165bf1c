"""The `filter` argument, answered from the indexed values of fields."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from django.db.models import Q

from entities_app.models import EntityType, EntityValue
from entities_app.selectors.records import family_ids, find_records
from entities_app.values.cleaning import clean_item, field_error
from entities_app.values.comparing import rank, slot, value_digest
from entities_app.values.fields import Field, FieldType
from rollbook_core.base.errors import Invalid
from rollbook_core.base.filters import MOST_COMPARISONS, Comparison
from rollbook_core.tenants.actors import Actor

NOTHING = Q(pk__in=[])


def meeting(actor: Actor, types: Sequence[EntityType], comparisons: Iterable[Comparison]) -> Q:
    """Records that meet every comparison. A list meets one if any of its values does; null stands for no value."""
    return Q(*(_condition(actor, types, comparison) for comparison in comparisons))


def _condition(actor: Actor, types: Sequence[EntityType], comparison: Comparison) -> Q:
    name, operator, value = ".".join(comparison.path), comparison.operator, comparison.value
    fields = {each.id: each.fields[name] for each in types if name in each.fields}
    if not fields:
        known = ", ".join(dict.fromkeys(field for each in types for field in each.fields)) or "none"
        raise field_error(name, f"There is no such field. The fields are: {known}.", part="filter")
    if operator == "$ne":
        return ~_condition(actor, types, replace(comparison, operator="$eq"))
    if operator == "$eq" and isinstance(value, list) and value:
        if len(value) > MOST_COMPARISONS:
            raise field_error(
                name, f"A list that must be held whole has at most {MOST_COMPARISONS} values.", part="filter"
            )
        return meeting(actor, types, (replace(comparison, value=each) for each in value))
    given = value if operator == "$in" or value == [] else [value]
    held = _holding(_in_any_field(actor, fields, operator, [each for each in given if each is not None]))
    if None in given or (operator == "$eq" and not given):
        return held | ~_holding(Q(slot__in=[slot(type_id, name) for type_id in fields]))
    return held


def _holding(values: Q) -> Q:
    return Q(id__in=EntityValue.objects.filter(values).values("entity"))


def _in_any_field(actor: Actor, fields: dict[int, Field], operator: str, given: list[Any]) -> Q:
    """Types may give one name to different kinds of field. A value is refused only if it fits none of them."""
    matches, refusals = NOTHING, []
    for type_id, field in fields.items():
        try:
            matches |= _in_field(actor, type_id, field, operator, given)
        except Invalid as refusal:
            refusals.append(refusal)
    if len(refusals) == len(fields):
        raise refusals[0]
    return matches


def _in_field(actor: Actor, type_id: int, field: Field, operator: str, given: list[Any]) -> Q:
    ordered = operator not in ("$eq", "$in")
    if ordered and field.type in (FieldType.BOOLEAN, FieldType.REFERENCE):
        raise field_error(field.name, f"A {field.type} has no order. Use $eq, $ne or $in.", part="filter")
    if ordered and field.type in (FieldType.EMAIL, FieldType.URL, FieldType.CHOICE):
        field = replace(field, type=FieldType.TEXT)
    if ordered and field.type == FieldType.DATE:
        # A program that asks for the last three months has a time at hand, not a date.
        given = [clean_item(replace(field, type=FieldType.DATETIME), given[0], part="filter")[:10]]
    items = [clean_item(field, each, part="filter") for each in given]
    in_slot = Q(slot=slot(type_id, field.name))
    if ordered:
        return in_slot & Q(**{f"rank__{operator[1:]}": rank(field, items[0])})
    if field.type == FieldType.REFERENCE:
        return in_slot & Q(target__in=list(family_ids(entity.id for entity in find_records(actor, items).values())))
    # The digest alone: beside its slot and rank, PostgreSQL would take a common value for a rare one.
    return Q(digest__in=[value_digest(type_id, field, item) for item in items])
