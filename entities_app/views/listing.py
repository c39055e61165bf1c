"""The list of one type's records, and the search that finds one while its name is typed."""

from dataclasses import dataclass, replace
from typing import Any

from django import forms
from django.db.models import Subquery
from django.http import HttpResponse, QueryDict
from django_htmx.http import HttpResponseClientRedirect

from entities_app.models import Entity, EntityType, EntityValue
from entities_app.selectors.listing import Selection, list_records, selected_records
from entities_app.selectors.naming import exact_matches, names_beginning
from entities_app.selectors.records import access_type, loaded, types_named
from entities_app.selectors.showing import load_links
from entities_app.services.search import Search, find_entities, granted_partitions
from entities_app.values.comparing import folded, slot
from entities_app.values.fields import Field, FieldType
from entities_app.views.editing import may_create
from entities_app.views.inputs import ValueField, read_typed
from entities_app.views.wording import label_of, refusals_on
from rollbook_core.base.errors import Invalid
from rollbook_core.base.filters import MOST_COMPARISONS, Comparison
from rollbook_core.base.paging import DEFAULT_LIMIT
from rollbook_core.pages.access import PageRequest, page
from rollbook_core.pages.responses import page_url, show
from rollbook_core.pages.tables import Table
from rollbook_core.search.queries import prepare_query
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Identity, Role

# A list's filters. Each lives in the URL as `<test>.<field>=<value>`, such as `is.tier=gold`.


@dataclass(frozen=True)
class Test:
    wording: str
    operator: str
    takes_value: bool = True
    ordered: bool = False


TESTS = {
    "is": Test("is", "$eq"),
    "not": Test("is not", "$ne"),
    "from": Test("is at least", "$gte", ordered=True),
    "to": Test("is at most", "$lte", ordered=True),
    "empty": Test("is empty", "$eq", takes_value=False),
    "filled": Test("is not empty", "$ne", takes_value=False),
}
ORDERED_TYPES = (FieldType.NUMBER, FieldType.MONEY, FieldType.DATE, FieldType.DATETIME)


@dataclass(frozen=True)
class Filter:
    parameter: str
    field: Field
    test: Test
    text: str
    others: str
    """The query string without this filter."""

    @property
    def comparison(self) -> Comparison:
        value = read_typed(self.field, self.text) if self.test.takes_value else None
        return Comparison((self.field.name,), self.test.operator, value)


def filters_in(query: QueryDict, entity_type: EntityType) -> list[Filter]:
    found = []
    for parameter, texts in query.lists():
        test, dot, name = parameter.partition(".")
        if dot and test not in TESTS:
            raise Invalid.field("filter", f"A filter begins with one of: {', '.join(TESTS)}.")
        for text in texts if dot else ():
            others = without_cursor(query)
            others.setlist(parameter, [each for each in texts if each != text])
            found.append(
                Filter(parameter, entity_type.field(name, part="filter"), TESTS[test], text, others.urlencode())
            )
    if len(found) > MOST_COMPARISONS:
        raise Invalid.field("filter", f"A list has at most {MOST_COMPARISONS} filters.")
    return found


def selection_in(query: QueryDict, entity_type: EntityType) -> Selection:
    return Selection(
        type=entity_type.name,
        filter=[each.comparison for each in filters_in(query, entity_type)],
        owner=query.get("owner") or None,
        include_archived=bool(query.get("archived")),
    )


def without_cursor(query: QueryDict) -> QueryDict:
    rest = query.copy()
    rest.pop("cursor", None)
    return rest


@page(Role.VIEWER, "entity.listed")
def add_filter(request: PageRequest, type: str) -> HttpResponse:
    """The dialog for a filter on `?field=`. `?list=` is the query string that it adds to."""
    entity_type = access_type(request.actor, type)
    field = entity_type.field(request.GET.get("field", ""), part="filter")
    tests = [(name, test.wording) for name, test in TESTS.items() if field.type in ORDERED_TYPES or not test.ordered]
    form = forms.Form(request.GET if "test" in request.GET else None)
    form.fields["test"] = forms.ChoiceField(label=label_of(field.name), choices=tests)
    form.fields["value"] = ValueField(request, replace(field, many=False, required=False), label="Value")
    form.fields["value"].widget.attrs["autofocus"] = True
    if form.is_valid():
        test, query = form.cleaned_data["test"], QueryDict(request.GET.get("list"), mutable=True)
        with refusals_on(request, form, {f"filter.{field.name}": "value"}):
            if TESTS[test].takes_value and form.cleaned_data["value"] is None:
                raise Invalid.field("value", "Give a value to compare with.")
            query.appendlist(f"{test}.{field.name}", request.GET["value"] if TESTS[test].takes_value else "yes")
            # Building the query refuses a value that does not fit, while it can still be corrected.
            selected_records(request.actor, selection_in(query, entity_type))
            return HttpResponseClientRedirect(f"{page_url(request, 'entities', type)}?{query.urlencode()}")
    return show(request, "entities/filter.html", {"type": entity_type, "field": field, "form": form})


FORMATS = {"csv": "CSV", "xlsx": "Excel", "tsv": "TSV", "json": "JSON"}
MOST_COLUMNS = 20
MOST_COUNTED = 1000
MOST_OPTIONS = 8
LEAST_RELEVANCE = 0.3
"""Meaning ranks every record somewhere. A list leaves out those that it barely relates to the words."""
RECENT = 2000
"""No index finds the middle of a name, so only this many of the latest records are read for it."""


@page(Role.VIEWER, "entity.listed", transaction=False)
def record_list(request: PageRequest, type: str) -> HttpResponse:
    actor, words = request.actor, request.GET.get("q", "").strip()
    with actor.transaction():
        entity_type = access_type(actor, type)
    selection = selection_in(request.GET, entity_type)
    table = Table(_search(actor, selection, words)) if words else _page(request, selection)
    with actor.transaction():
        links = load_links(actor, (value for entity in table.rows for value in entity.attributes.values()))
        # The order keeps the count on the type's index. Without one, it may read through other tenants' rows.
        counted = selected_records(actor, selection).order_by("sort_name", "id")[: MOST_COUNTED + 1]
        count = len(table.rows) if words else counted.count()
        columns = _columns(entity_type)
    context: dict[str, Any] = {
        "type": entity_type,
        "table": table,
        "columns": columns,
        "rows": [(row, [(field, row.attributes.get(field.name)) for field in columns]) for row in table.rows],
        "links": links,
        "count": min(count, MOST_COUNTED),
        "more": count > MOST_COUNTED,
        "words": words,
        "formats": FORMATS,
        "filters": filters_in(request.GET, entity_type),
        "query": without_cursor(request.GET).urlencode(),
        "narrowed": bool(words or selection.filter or selection.owner),
        "owners": Identity.objects.exclude(kind=Identity.Kind.SYSTEM).order_by("name").values_list("name", flat=True),
        "may_create": may_create(actor, entity_type),
    }
    return show(request, "entities/list.html", context)


def _columns(entity_type: EntityType) -> list[Field]:
    """The fields that some record has a value in come first, so that empty columns do not push them out of sight."""
    fields = list(entity_type.fields.values())
    values = EntityValue.objects.order_by("rank").values("rank")
    least = [Subquery(values.filter(slot=slot(entity_type.id, field.name))[:1]) for field in fields]
    _, *found = EntityType.objects.values_list("id", *least).get(id=entity_type.id)
    unused = {field for field, value in zip(fields, found, strict=True) if value is None}
    return sorted(fields, key=lambda field: field in unused)[:MOST_COLUMNS]


def _page(request: PageRequest, selection: Selection) -> Table[Entity]:
    sort = request.GET.get("sort") or "name"
    with request.actor.transaction():
        found = list_records(request.actor, selection, sort=sort, cursor=request.GET.get("cursor"))
    return Table(found.rows, found.cursor, sort)


def _search(actor: Actor, selection: Selection, words: str) -> list[Entity]:
    query = prepare_query(actor, words, granted_partitions(actor, selection.type))
    with actor.transaction():
        named = _named(actor, selection, words, DEFAULT_LIMIT)
        hits, _ = find_entities(query, Search(words, selection, DEFAULT_LIMIT, LEAST_RELEVANCE))
    return list(dict.fromkeys([*named, *(hit.entity for hit in hits)]))[:DEFAULT_LIMIT]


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
