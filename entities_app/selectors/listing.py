"""Lists of records: which ones, and in what order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache, reduce
from operator import or_
from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.db.models import BigIntegerField, Case, Exists, F, Func, IntegerField, OuterRef, Q, QuerySet, Value, When
from django.db.models.functions import Cast, Collate
from django.utils.translation.trans_real import parse_accept_lang_header

from entities_app.models import Entity, EntityType, EntityValue
from entities_app.selectors.naming import exact_matches
from entities_app.selectors.records import access_type, current_records, family_ids, find_records, loaded, types_named
from entities_app.values.cleaning import PHONE, clean_item, field_error
from entities_app.values.comparing import folded, folded_whole, phone_digits, rank, slot, value_digest
from entities_app.values.fields import ATTRIBUTE, Field, FieldType
from entities_app.values.money import split_money
from rollbook_core.base.errors import Invalid
from rollbook_core.base.filters import MOST_COMPARISONS, Comparison, as_condition
from rollbook_core.base.paging import DEFAULT_LIMIT, Page, paginate
from rollbook_core.base.sql import numbers, select
from rollbook_core.tenants.actors import Actor, identity_name

# The `filter` argument, answered from the indexed values of fields.


NOTHING = Q(pk__in=[])
CONTAINS = "$contains"
TEXT_TYPES = (FieldType.TEXT, FieldType.EMAIL, FieldType.URL, FieldType.CHOICE)
MOST_WORDS = 8
MOST_NAMED = 200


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
    if operator == CONTAINS:
        if field.type not in (*TEXT_TYPES, FieldType.PHONE):
            raise field_error(field.name, f"A {field.type} is no text. Use another operator.", part="filter")
        part = clean_item(replace(field, type=FieldType.TEXT), given[0] if given else None, part="filter")
        return _containing(type_id, [field], part)
    ordered = operator not in ("$eq", "$in")
    if ordered and field.type in (FieldType.BOOLEAN, FieldType.REFERENCE):
        raise field_error(field.name, f"A {field.type} has no order. Use $eq, $ne or $in.", part="filter")
    if ordered and field.type in (FieldType.EMAIL, FieldType.URL, FieldType.CHOICE):
        field = replace(field, type=FieldType.TEXT)
    if ordered and field.type == FieldType.DATE:
        # A program that asks for the last three months has a time at hand, not a date.
        given = [clean_item(replace(field, type=FieldType.DATETIME), given[0], part="filter")[:10]]
    if field.type == FieldType.CHOICE:
        choices = {folded(choice): choice for choice in field.choices}
        given = [
            choices.get(folded(each), each) if isinstance(each, str) and each not in field.choices else each
            for each in given
        ]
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
    if field.type == FieldType.TEXT and not field.unique:
        texts = [folded_whole(item) for item in items]
        return in_slot & Q(rank__in=list(map(folded, items))) & (Q(whole=None) | Q(whole__in=texts))
    # The digest alone: beside its slot and rank, PostgreSQL would take a common value for a rare one.
    return Q(digest__in=[value_digest(type_id, field, item) for item in items])


def _containing(type_id: int, fields: Iterable[Field], part: str) -> Q:
    """Values that hold this text, letter case and accents aside. No index finds a middle, so a field's are all read."""
    fields, text = list(fields), folded_whole(part)
    texts = Q(slot__in=[slot(type_id, each.name) for each in fields if each.type in TEXT_TYPES])
    found = texts & (Q(rank__contains=text) | Q(whole__contains=text))
    if PHONE.fullmatch(text) and (digits := phone_digits(text)):
        found |= Q(slot__in=[slot(type_id, f.name) for f in fields if f.type == FieldType.PHONE], rank__contains=digits)
    return found


def _searched(actor: Actor, types: Sequence[EntityType], records: QuerySet[Entity], text: str) -> QuerySet[Entity]:
    """Those that the text names outright, and those that have each of its words in their name or their values."""
    named = {entity.id for _, entity in exact_matches(actor, types, records, text, MOST_NAMED)}
    holding = Q()
    # The groups of a phone number are one word.
    for word in [text] if PHONE.fullmatch(text) else folded_whole(text).split(maxsplit=MOST_WORDS - 1):
        values = reduce(or_, (_containing(each.id, each.fields.values(), word) for each in types), NOTHING)
        holding &= Q(sort_name__contains=word) | _holding(values)
    is_named = Case(When(id__in=named, then=0), When(sort_name__contains=folded(text), then=1), default=2)
    return records.filter(Q(id__in=named) | holding).annotate(nearness=is_named)


NEWEST_FIRST, OLDEST_FIRST = "-created_at", "created_at"
BEST_FIRST = "match"
"""For a selection with a search: outright matches, then those by name, then the rest."""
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
    search: str | None = None
    public_ids: Sequence[str] | None = None
    ranked: Sequence[int] | None = None
    """Only the records with these ids, whose order is `BEST_FIRST`."""


@dataclass(frozen=True)
class Order:
    sort: str = OLDEST_FIRST
    language: str = ""
    """The reader's, as `Accept-Language` gives it."""


def selected_records(actor: Actor, selection: Selection) -> QuerySet[Entity]:
    records = current_records(actor)
    if selection.type is not None or selection.filter:
        types = types_named(actor, selection.type)
        records = records.filter(meeting(actor, types, selection.filter), type__in=types)
    if selection.public_ids is not None:
        records = records.filter(public_id__in=selection.public_ids)
    if selection.since:
        records = records.filter(updated_at__gte=selection.since)
    if selection.owner is not None:
        records = records.filter(owner__name=identity_name(selection.owner))
    if not selection.include_archived:
        records = records.filter(archived=False)
    if selection.ranked is not None:
        ids = Cast(Value(numbers(selection.ranked)), ArrayField(BigIntegerField()))
        place = Func(ids, F("id"), function="array_position", output_field=IntegerField())
        return records.filter(id__in=selection.ranked).annotate(nearness=place)
    if text := (selection.search or "").strip():
        return _searched(actor, types_named(actor, selection.type), records, text)
    return records


def list_records(
    actor: Actor,
    selection: Selection,
    *,
    sort: str = NEWEST_FIRST,
    language: str = "",
    cursor: str | None = None,
    limit: int = DEFAULT_LIMIT,
) -> Page[Entity]:
    """`sort` is name, key, created_at, updated_at or a field of the type, with `-` in front to reverse it."""
    records, columns = _by_columns(selected_records(actor, selection), Order(sort, language))
    if columns:
        return paginate(loaded(records), columns, cursor=cursor, limit=limit)
    return _by_value(records, _first_values(actor, selection, sort), "-" * sort.startswith("-"), cursor or "", limit)


def ordered_ids(actor: Actor, selection: Selection, order: Order) -> list[int]:
    """All that the pages of `list_records` would give."""
    records, columns = _by_columns(selected_records(actor, selection), order)
    if columns:
        return list(records.order_by(*columns).values_list("id", flat=True))
    sign, values = "-" * order.sort.startswith("-"), _first_values(actor, selection, order.sort)
    ids = values.filter(entity__in=records).order_by(f"{sign}rank", f"{sign}entity_id").values_list("entity", flat=True)
    return list(dict.fromkeys([*ids, *records.order_by("id").values_list("id", flat=True)]))


def _by_columns(records: QuerySet[Entity], order: Order) -> tuple[QuerySet[Entity], list[str]]:
    """The columns to sort by, or none if the sort is by a field."""
    name = order.sort.removeprefix("-")
    by_match = name == BEST_FIRST and "nearness" in records.query.annotations
    columns = ["nearness", *_COLUMNS["name"]] if by_match else _COLUMNS.get(name, [])
    if "sort_name" in columns and (language := _alphabet(order.language)):
        records = records.annotate(**{f"name_in_{language}": Collate("name", f"{language}-x-icu")})
        columns = [f"name_in_{language}" if column == "sort_name" else column for column in columns]
    return records, ["-" * order.sort.startswith("-") + column for column in columns]


def _alphabet(languages: str) -> str | None:
    """The reader's first language, if PostgreSQL knows its order. English needs none: `sort_name` is indexed for it."""
    language = next((tag.partition("-")[0] for tag, _ in parse_accept_lang_header(languages)), "en")
    return language if language != "en" and language in _alphabets() else None


@cache
def _alphabets() -> frozenset[str]:
    names = select("SELECT collname::text FROM pg_collation WHERE collname ~ '^[a-z]+-x-icu$'", [], prepare=False)
    return frozenset(name.partition("-")[0] for (name,) in names)


def _first_values(actor: Actor, selection: Selection, sort: str) -> QuerySet[EntityValue]:
    if selection.type is None:
        raise Invalid.field("sort", f"Sort by {', '.join(_COLUMNS)}, or name a `type` to sort by one of its fields.")
    entity_type, name = access_type(actor, selection.type), sort.removeprefix("-").removeprefix(ATTRIBUTE)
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
