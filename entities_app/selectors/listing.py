"""Lists of records: which ones, and in what order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from entities_app.models import Entity, EntityType, EntityValue
from entities_app.selectors.records import access_type, current_records, family_ids, find_records, loaded, types_named
from entities_app.values.cleaning import clean_item, field_error
from entities_app.values.comparing import rank, slot, value_digest
from entities_app.values.fields import ATTRIBUTE, Field, FieldType
from entities_app.values.money import split_money
from rollbook_core.base.errors import Invalid
from rollbook_core.base.filters import MOST_COMPARISONS, Comparison, as_condition
from rollbook_core.base.paging import DEFAULT_LIMIT, Page, paginate
from rollbook_core.tenants.actors import Actor, identity_name

# The `filter` argument, answered from the indexed values of fields.


NOTHING = Q(pk__in=[])


def meeting(actor: Actor, types: Sequence[EntityType], comparisons: Iterable[Comparison]) -> Q:
    """Records that meet every comparison. A list meets one if any of its values does; null stands for no value."""
    return as_condition(comparisons, lambda comparison: _condition(actor, types, comparison))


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
    if ordered and field.type == FieldType.MONEY:
        # Amounts compare only within their currency, with which each rank begins.
        currency = split_money(items[0])[1]
        in_slot &= Q(rank__range=(f"{currency} ", f"{currency}!"))
    if ordered:
        return in_slot & Q(**{f"rank__{operator[1:]}": rank(field, items[0])})
    if field.type == FieldType.REFERENCE:
        return in_slot & Q(target__in=list(family_ids(entity.id for entity in find_records(actor, items).values())))
    # The digest alone: beside its slot and rank, PostgreSQL would take a common value for a rare one.
    return Q(digest__in=[value_digest(type_id, field, item) for item in items])


NEWEST_FIRST = "-created_at"
_COLUMNS = {"name": ["sort_name", "id"], "key": ["key", "id"], "created_at": ["id"], "updated_at": ["updated_at", "id"]}
_WITHOUT_VALUE = "rest:"


@dataclass(frozen=True)
class Selection:
    type: str | None = None
    filter: Sequence[Comparison] = ()
    since: datetime | None = None
    """Of the record's last change."""
    owner: str | None = None
    include_archived: bool = False


def selected_records(actor: Actor, selection: Selection) -> QuerySet[Entity]:
    records = current_records(actor)
    if selection.type is not None or selection.filter:
        types = types_named(actor, selection.type)
        records = records.filter(meeting(actor, types, selection.filter), type__in=types)
    if selection.since:
        records = records.filter(updated_at__gte=selection.since)
    if selection.owner is not None:
        records = records.filter(owner__name=identity_name(selection.owner))
    return records if selection.include_archived else records.filter(archived=False)


def list_records(
    actor: Actor,
    selection: Selection,
    *,
    sort: str = NEWEST_FIRST,
    cursor: str | None = None,
    limit: int = DEFAULT_LIMIT,
) -> Page[Entity]:
    """`sort` is name, key, created_at, updated_at or a field of the type, with `-` in front to reverse it."""
    records = selected_records(actor, selection)
    sign, name = ("-", sort[1:]) if sort.startswith("-") else ("", sort)
    if name in _COLUMNS:
        return paginate(loaded(records), [sign + column for column in _COLUMNS[name]], cursor=cursor, limit=limit)
    if selection.type is None:
        raise Invalid.field("sort", f"Sort by {', '.join(_COLUMNS)}, or name a `type` to sort by one of its fields.")
    values = _first_values(access_type(actor, selection.type), name.removeprefix(ATTRIBUTE))
    return _by_value(records, values, sign, cursor or "", limit)


def _first_values(entity_type: EntityType, name: str) -> QuerySet[EntityValue]:
    if entity_type.field(name, part="sort").type == FieldType.REFERENCE:
        raise Invalid.field("sort", "A reference has no order. Sort by another field.")
    return EntityValue.objects.filter(slot=slot(entity_type.id, name), position=0)


def _by_value(
    records: QuerySet[Entity], values: QuerySet[EntityValue], sign: str, cursor: str, limit: int
) -> Page[Entity]:
    """Walk the field's index, and then the records that have no value, which come last in either direction."""
    rows: list[Entity] = []
    if not cursor.startswith(_WITHOUT_VALUE):
        order = [f"{sign}rank", f"{sign}entity_id"]
        page = paginate(values.filter(entity__in=records), order, cursor=cursor, limit=limit)
        found = loaded(Entity.objects.all()).in_bulk([value.entity_id for value in page.rows])
        rows, cursor = [found[value.entity_id] for value in page.rows if value.entity_id in found], ""
        if page.cursor:
            return Page(rows, page.cursor)
    without = records.filter(~Exists(values.filter(entity=OuterRef("id"))))
    if len(rows) == limit:
        return Page(rows, _WITHOUT_VALUE if without.exists() else None)
    rest = paginate(loaded(without), ["id"], cursor=cursor.removeprefix(_WITHOUT_VALUE), limit=limit - len(rows))
    return Page([*rows, *rest.rows], rest.cursor and _WITHOUT_VALUE + rest.cursor)
