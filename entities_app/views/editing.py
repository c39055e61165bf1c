"""Editing one value in place."""

from typing import Any

from django.http import HttpResponse
from django_htmx.http import trigger_client_event

from entities_app.models import Entity
from entities_app.values.edits import Edit
from entities_app.views.addresses import go_to_record
from entities_app.views.inputs import ValueField
from entities_app.views.record import Fact, access_fact
from entities_app.views.refusals import refusals_on
from entities_app.views.writing import ChangeForm, other_owners, require_unmerged, submit
from rollbook_core.base.errors import StaleVersion
from rollbook_core.pages.access import FORM, PageRequest, page
from rollbook_core.pages.responses import show
from rollbook_core.tenants.models import Role

ATTEMPTS = 5


@page(Role.EDITOR, "entity.updated", methods=FORM)
def edit_value(request: PageRequest, type: str, key: str) -> HttpResponse:
    """`?field=` is the value's path."""
    entity, fact = access_fact(request, f"{type}/{key}")
    # Several editors may be open at once, and each needs ids of its own.
    form = ChangeForm(request, entity.version, auto_id=f"edit-{fact.path.encode().hex()}-%s")
    form.fields["value"] = ValueField(request, fact.field, fact.links.shown(fact.stored))
    form.fields["value"].widget.attrs["autofocus"] = True
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        seen = form.cleaned_data["version"]
        with refusals_on(request, form, {fact.path: "value"}):
            return _saved(request, entity, _save(request, entity.reference, form))
        entity, fact = access_fact(request, entity.reference)
        if isinstance(request.refusal, StaleVersion):
            context["conflict"] = _written_since(fact, seen)
            form.move_to(entity.version)
    context |= {"entity": entity, "fact": fact, "owners": other_owners(request.actor, entity, [fact.path])}
    return show(request, "entities/edit.html", context)


def _save(request: PageRequest, reference: str, form: ChangeForm) -> str:
    """Only a change to this very value is a conflict. After one to another, the save goes ahead."""
    attempts = ATTEMPTS
    while True:
        entity, fact = access_fact(request, reference)
        require_unmerged(entity)
        value = form.cleaned_data["value"]
        if value == (None if fact.empty else fact.links.shown(fact.stored)):
            return "Nothing was changed."
        if _written_since(fact, form.cleaned_data["version"]):
            raise StaleVersion("This value has changed.", target=entity.public_id)
        try:
            return submit(request.actor, entity, _setting(fact, value), form, if_match=entity.version, done="Saved.")
        except StaleVersion:
            if not (attempts := attempts - 1):
                raise


def _written_since(fact: Fact, version: int) -> bool:
    return fact.written_in is not None and fact.written_in.version > version


def _setting(fact: Fact, value: Any) -> Edit:
    if fact.path == "name":
        return Edit(name=value)
    return Edit(aliases=value or []) if fact.path == "aliases" else Edit(attributes={fact.field.name: value})


def _saved(request: PageRequest, before: Entity, toast: str) -> HttpResponse:
    entity, fact = access_fact(request, before.reference)
    if not request.htmx or entity.name != before.name:
        return go_to_record(request, entity, toast)
    response = show(request, "entities/fact.html", {"entity": entity, "fact": fact, "focus": True}, toast=toast)
    return trigger_client_event(response, "record-changed", {"target": "body"})
