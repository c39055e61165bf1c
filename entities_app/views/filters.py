"""A list's filters. Each lives in the URL as `<test>.<field>=<value>`, such as `is.tier=gold`."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import cast

from django import forms
from django.http import HttpResponse, QueryDict
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django_htmx.http import HttpResponseClientRedirect
from django_stubs_ext import StrOrPromise

from entities_app.models import EntityType
from entities_app.selectors.listing import BEST_FIRST, CONTAINS, Order, Selection, selected_records
from entities_app.selectors.records import access_type
from entities_app.services.search import Search, find_entities, granted_partitions
from entities_app.values.fields import Field, FieldType
from entities_app.views.inputs import ValueField, read_typed
from entities_app.views.wording import label_of, refusals_on
from rollbook_core.base.errors import Invalid
from rollbook_core.base.filters import MOST_COMPARISONS, Comparison
from rollbook_core.pages.access import PageRequest, page
from rollbook_core.pages.responses import page_url, show
from rollbook_core.pages.templatetags.values import as_text
from rollbook_core.search.queries import prepare_query
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Role, User

MOST_NEAREST = 100
LEAST_RELEVANCE = 0.3
"""Meaning ranks every record somewhere. A list leaves out those that it barely relates to the words."""


@dataclass(frozen=True)
class Test:
    wording: StrOrPromise
    operator: str
    takes_value: bool = True
    types: tuple[str, ...] = tuple(FieldType)


ORDERED_TYPES = (FieldType.NUMBER, FieldType.MONEY, FieldType.DATE, FieldType.DATETIME)
TESTS = {
    "is": Test(gettext_lazy("is"), "$eq"),
    "not": Test(gettext_lazy("is not"), "$ne"),
    "contains": Test(
        gettext_lazy("contains"), CONTAINS, types=(FieldType.TEXT, FieldType.EMAIL, FieldType.URL, FieldType.PHONE)
    ),
    "from": Test(gettext_lazy("is at least"), "$gte", types=ORDERED_TYPES),
    "to": Test(gettext_lazy("is at most"), "$lte", types=ORDERED_TYPES),
    "empty": Test(gettext_lazy("is empty"), "$eq", takes_value=False),
    "filled": Test(gettext_lazy("is not empty"), "$ne", takes_value=False),
}


@dataclass(frozen=True)
class Filter:
    parameter: str
    field: Field
    test: Test
    text: str
    others: str
    """The query string without this filter."""

    @property
    def shown(self) -> str:
        if self.field.type == FieldType.DATETIME:
            with suppress(ValueError):
                if (moment := datetime.fromisoformat(self.text)).tzinfo:
                    return as_text(moment)
        return self.text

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
        search=query.get("q", "").strip() or None,
    )


def order_in(request: PageRequest, query: QueryDict) -> Order:
    is_search = bool(query.get("q", "").strip())
    sort = query.get("sort") or (BEST_FIRST if is_search else "name")
    language = cast(User, request.user).language or request.headers.get("Accept-Language", "")
    return Order("name" if sort == BEST_FIRST and not is_search else sort, language)


def listed_selection(actor: Actor, query: QueryDict, entity_type: EntityType) -> Selection:
    """What a list shows. If no record holds the words of its search, those nearest in keywords and meaning."""
    selection = selection_in(query, entity_type)
    with actor.transaction():
        if not selection.search or selected_records(actor, selection).exists():
            return selection
    prepared = prepare_query(actor, selection.search, granted_partitions(actor, selection.type))
    with actor.transaction():
        request = Search(selection.search, replace(selection, search=None), MOST_NEAREST, LEAST_RELEVANCE)
        return replace(selection, ranked=[hit.entity.id for hit in find_entities(prepared, request)[0]])


def without_cursor(query: QueryDict) -> QueryDict:
    rest = query.copy()
    rest.pop("cursor", None)
    return rest


@page(Role.VIEWER, "entity.listed")
def add_filter(request: PageRequest, type: str) -> HttpResponse:
    """The dialog for a filter on `?field=`. `?list=` is the query string that it adds to."""
    entity_type = access_type(request.actor, type)
    field = entity_type.field(request.GET.get("field", ""), part="filter")
    tests = [(name, test.wording) for name, test in TESTS.items() if field.type in test.types]
    form = forms.Form(request.GET if "test" in request.GET else None)
    form.fields["test"] = forms.ChoiceField(label=label_of(field.name), choices=tests)
    # A part of an address is no address, so the test decides what is a fit value.
    typed_as = FieldType.TEXT if field.type in TESTS["contains"].types else field.type
    form.fields["value"] = ValueField(
        request, replace(field, type=typed_as, many=False, required=False), label=_("Value")
    )
    form.fields["value"].widget.attrs["autofocus"] = True
    if form.is_valid():
        test, query = form.cleaned_data["test"], QueryDict(request.GET.get("list"), mutable=True)
        with refusals_on(request, form, {f"filter.{field.name}": "value"}):
            if TESTS[test].takes_value and form.cleaned_data["value"] is None:
                raise Invalid.field("value", "Give a value to compare with.")
            # A time goes in UTC, so that a link or a saved view means the same to everyone.
            value = form.cleaned_data["value"] if field.type == FieldType.DATETIME else request.GET.get("value")
            query.appendlist(f"{test}.{field.name}", str(value) if TESTS[test].takes_value else "yes")
            # Building the query refuses a value that does not fit, while it can still be corrected.
            selected_records(request.actor, selection_in(query, entity_type))
            return HttpResponseClientRedirect(f"{page_url(request, 'entities', type)}?{query.urlencode()}")
    return show(request, "entities/filter.html", {"type": entity_type, "field": field, "form": form})
