"""Lists of records: which ones, and in what order."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Exists, OuterRef, QuerySet

from entities_app.models import Entity, EntityType, EntityValue
from entities_app.selectors.filtering import meeting
from entities_app.selectors.owners import identity_name
from entities_app.selectors.records import current_records, loaded
from entities_app.selectors.types import access_type, types_named
from entities_app.values.comparing import slot
from entities_app.values.fields import ATTRIBUTE, FieldType
from rollbook_core.base.errors import Invalid
from rollbook_core.base.filters import Comparison
from rollbook_core.base.paging import DEFAULT_LIMIT, Page, paginate
from rollbook_core.tenants.actors import Actor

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
