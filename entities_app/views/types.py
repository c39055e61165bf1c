"""The list of types, and the editor of one."""

from typing import Any

from django.http import HttpResponse

from entities_app.models import EntityType
from entities_app.selectors.records import find_records
from entities_app.selectors.types import access_type, readable_types, record_counts
from entities_app.services.types import define_type, delete_type
from entities_app.views.refusals import refusals_on
from entities_app.views.type_forms import TypeForm
from rollbook_core.base.errors import Invalid, StaleVersion
from rollbook_core.pages.access import FORM, POST, PageRequest, page
from rollbook_core.pages.responses import go_to, show
from rollbook_core.tenants.models import Role


@page(Role.VIEWER, "entity_type.listed")
def type_list(request: PageRequest) -> HttpResponse:
    counts = record_counts(request.actor)
    rows = [(each, counts.get(each.id, 0)) for each in readable_types(request.actor)]
    return show(request, "entities/types.html", {"rows": rows})


@page(Role.ADMIN, "entity_type.created", methods=FORM)
def add_type(request: PageRequest) -> HttpResponse:
    return _editor(request, None)


@page(Role.ADMIN, "entity_type.updated", methods=FORM)
def edit_type(request: PageRequest, type: str) -> HttpResponse:
    with request.actor.transaction():
        entity_type = access_type(request.actor, type)
    return _editor(request, entity_type)


@page(Role.ADMIN, "entity_type.deleted", methods=POST)
def remove_type(request: PageRequest, type: str) -> HttpResponse:
    delete_type(actor=request.actor, name=type)
    return go_to(request, "entity-types", toast=f"Deleted the type {type}.")


def _editor(request: PageRequest, entity_type: EntityType | None) -> HttpResponse:
    with request.actor.transaction():
        form = TypeForm(request, entity_type)
    context: dict[str, Any] = {"type": entity_type, "form": form}
    if form.is_valid():
        with refusals_on(request, form, {"type": "name"}):
            saved = _define(request, form, new=entity_type is None)
            return go_to(request, "entities", saved.name, toast=f"Saved the type {saved.name}.")
        if refusal := request.refusal:
            form.mark_rows(refusal.errors)
            with request.actor.transaction():
                context["in_the_way"] = find_records(request.actor, refusal.extra.get("examples", ())).values()
        if entity_type and isinstance(refusal, StaleVersion):
            context["conflict"] = True
            form.data["version"] = str(entity_type.version)
    return show(request, "entities/type.html", context)


def _define(request: PageRequest, form: TypeForm, *, new: bool) -> EntityType:
    name, version = form.cleaned_data["name"], 0 if new else form.cleaned_data["version"]
    try:
        return define_type(actor=request.actor, name=name, settings=form.as_settings(), if_match=version)
    except StaleVersion:
        if new:
            raise Invalid.field("name", "There is a type with this name already.") from None
        raise
