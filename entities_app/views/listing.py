"""The list or board of one type's records, its saved views, and the search that finds one by its name."""

from dataclasses import dataclass, replace
from typing import Any

from django.db.models import Subquery
from django.http import HttpResponse, QueryDict
from django.utils.translation import gettext

from entities_app.models import Entity, EntityType, EntityValue
from entities_app.selectors.listing import Order, Selection, list_records, selected_records
from entities_app.selectors.naming import exact_matches, names_beginning
from entities_app.selectors.records import access_type, loaded, types_named
from entities_app.selectors.showing import load_links
from entities_app.services.saved_views import delete_view, save_view
from entities_app.values.comparing import folded, slot
from entities_app.values.fields import Field
from entities_app.views.addresses import reload_or_go_to
from entities_app.views.editing import may_create
from entities_app.views.filters import filters_in, listed_selection, order_in, without_cursor
from rollbook_core.base.errors import Invalid
from rollbook_core.base.filters import Comparison
from rollbook_core.pages.access import POST, PageRequest, page
from rollbook_core.pages.responses import show
from rollbook_core.pages.tables import Table
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Identity, Role

FORMATS = {"csv": "CSV", "xlsx": "Excel", "tsv": "TSV", "json": "JSON"}
MOST_COLUMNS = 20
MOST_OPTIONS = 8
MOST_LANES = 30
CARDS_A_LANE = 30
CARD_FIELDS = 3
RECENT = 2000
"""While a name is typed into a picker, only this many of the latest records are read for its middle."""


@dataclass(frozen=True)
class Lane:
    """One column of a board."""

    choice: str
    records: list[Entity]
    count: int
    query: str
    """Of the list that holds them all."""


@page(Role.VIEWER, "entity.listed", transaction=False)
def record_list(request: PageRequest, type: str) -> HttpResponse:
    """With `?board=`, a board with a lane for each choice of that field."""
    actor, query = request.actor, without_cursor(request.GET)
    with actor.transaction():
        entity_type = access_type(actor, type)
    selection, order = listed_selection(actor, query, entity_type), order_in(request, query)
    boards = [field for field in entity_type.fields.values() if _is_board(field)]
    context: dict[str, Any] = {"type": entity_type, "boards": boards}
    with actor.transaction():
        columns = [entity_type.field(name, part="column") for name in query.getlist("column") if name != "name"]
        columns = columns if "column" in query else _columns(entity_type)
        if name := query.get("board"):
            if (board := entity_type.field(name, part="board")) not in boards:
                raise Invalid.field("board", f"A board shows a field that holds one of up to {MOST_LANES} choices.")
            lanes = [_lane(actor, selection, order, board, choice, query) for choice in (*board.choices, "")]
            records, count = [each for lane in lanes for each in lane.records], sum(lane.count for lane in lanes)
            on_cards = [field for field in columns if field != board][:CARD_FIELDS]
            context |= {"board": board, "lanes": [(lane, _cells(lane.records, on_cards)) for lane in lanes]}
        else:
            found = list_records(actor, selection, **vars(order), cursor=request.GET.get("cursor"))
            records, count = found.rows, selected_records(actor, selection).count()
            context |= {"table": Table(records, found.cursor, order.sort), "rows": _cells(records, columns)}
        links = load_links(actor, (value for entity in records for value in entity.attributes.values()))
    context |= {
        "columns": columns,
        "links": links,
        "count": count,
        "words": selection.search,
        "nearest": selection.ranked is not None,
        "formats": FORMATS,
        "filters": filters_in(query, entity_type),
        "query": query.urlencode(),
        "but_board": _without(query, "board").urlencode(),
        "parameters": [(name, each) for name, values in query.lists() for each in values],
        "chosen_columns": query.getlist("column"),
        "views": entity_type.views.order_by("name"),
        "narrowed": bool(selection.search or selection.filter or selection.owner),
        "owners": Identity.objects.exclude(kind=Identity.Kind.SYSTEM).order_by("name").values_list("name", flat=True),
        "may_create": may_create(actor, entity_type),
    }
    return show(request, "entities/list.html", context)


def _is_board(field: Field) -> bool:
    return not field.many and 0 < len(field.choices) <= MOST_LANES


def _lane(actor: Actor, selection: Selection, order: Order, field: Field, choice: str, query: QueryDict) -> Lane:
    selection = replace(selection, filter=[*selection.filter, Comparison((field.name,), "$eq", choice or None)])
    found = list_records(actor, selection, **vars(order), limit=CARDS_A_LANE)
    whole = _without(query, "board")
    whole.appendlist(f"{'is' if choice else 'empty'}.{field.name}", choice or "yes")
    return Lane(choice, found.rows, selected_records(actor, selection).count(), whole.urlencode())


def _cells(records: list[Entity], fields: list[Field]) -> list[tuple[Entity, list[tuple[Field, Any]]]]:
    return [(entity, [(field, entity.attributes.get(field.name)) for field in fields]) for entity in records]


def _without(query: QueryDict, name: str) -> QueryDict:
    rest = query.copy()
    rest.pop(name, None)
    return rest


@page(Role.EDITOR, "entity_type.view_saved", methods=POST)
def add_view(request: PageRequest, type: str) -> HttpResponse:
    """`list` is the query string to save."""
    query = without_cursor(QueryDict(request.POST.get("list")))
    pairs = [(name, value) for name, values in query.lists() for value in values if value]
    view = save_view(actor=request.actor, type_name=type, name=request.POST.get("name", ""), query=pairs)
    return reload_or_go_to(
        request, "entities", type, toast=gettext("Saved %(name)s for the whole team.") % {"name": view.name}
    )


@page(Role.EDITOR, "entity_type.view_deleted", methods=POST)
def remove_view(request: PageRequest, type: str) -> HttpResponse:
    delete_view(actor=request.actor, type_name=type, name=request.POST.get("name", ""))
    return reload_or_go_to(request, "entities", type, toast=gettext("Deleted the view."))


def _columns(entity_type: EntityType) -> list[Field]:
    """The fields that some record has a value in come first, so that empty columns do not push them out of sight."""
    fields = list(entity_type.fields.values())
    values = EntityValue.objects.order_by("rank").values("rank")
    least = [Subquery(values.filter(slot=slot(entity_type.id, field.name))[:1]) for field in fields]
    _, *found = EntityType.objects.values_list("id", *least).get(id=entity_type.id)
    unused = {field for field, value in zip(fields, found, strict=True) if value is None}
    return sorted(fields, key=lambda field: field in unused)[:MOST_COLUMNS]


def _named(actor: Actor, selection: Selection, words: str, limit: int) -> list[Entity]:
    """The records that the words name outright, and then those whose name begins with them or holds them."""
    types = types_named(actor, selection.type)
    records = selected_records(actor, selection).filter(type__in=types)
    found = [entity for _, entity in exact_matches(actor, types, records, words, limit)]
    if folded(words):
        found += names_beginning(records, words)[:limit]
        recent = Entity.objects.filter(id__in=records.order_by("-updated_at", "-id").values("id")[:RECENT])
        found += loaded(recent.filter(sort_name__contains=folded(words))).order_by("sort_name")[:limit]
    return list(dict.fromkeys(found))[:limit]


@page(Role.VIEWER, "entity.listed")
def options(request: PageRequest) -> HttpResponse:
    """Records to choose from for a reference."""
    selection, words = Selection(type=request.GET.get("type") or None), request.GET.get("q", "").strip()
    if words:
        found = _named(request.actor, selection, words, MOST_OPTIONS)
    else:
        found = list(loaded(selected_records(request.actor, selection)).order_by("-id")[:MOST_OPTIONS])
    return show(request, "entities/options.html", {"records": found})
