"""Creating a record, and editing one value in place."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django_htmx.http import trigger_client_event

from entities_app.models import Entity, EntityType
from entities_app.selectors.records import access_type
from entities_app.services.records import create_entity
from entities_app.values.edits import Edit
from entities_app.values.fields import Field
from entities_app.views.actions import ChangeForm, other_owners, require_unmerged, submit
from entities_app.views.addresses import go_to_record
from entities_app.views.inputs import ValueField
from entities_app.views.record import OWN_PARTS, Fact, access_fact
from entities_app.views.wording import label_of, refusals_on
from rollbook_core.base.errors import StaleVersion
from rollbook_core.pages.access import FORM, PageRequest, page
from rollbook_core.pages.responses import show
from rollbook_core.tenants.actors import Actor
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


class RecordForm(forms.Form):
    """A type's fields go by their paths, and get ids by their place, since a name may hold any character."""

    name = forms.CharField(widget=forms.TextInput({"autofocus": True, "autocomplete": "off", "dir": "auto"}))

    def __init__(self, request: PageRequest, fields: list[Field]) -> None:
        super().__init__(request.POST if request.method == "POST" else None, initial={"name": request.GET.get("name")})
        for place, field in enumerate(fields):
            self.fields[field.path] = ValueField(request, field, label=label_of(field.name) + " *" * field.required)
            self.fields[field.path].widget.attrs["id"] = f"field-{place}"
        self.fields["aliases"] = ValueField(request, OWN_PARTS["aliases"])
        self.fields["key"] = forms.CharField(
            required=False, help_text="What agents call it. Made from the name if you leave it blank, and then fixed."
        )


@page(Role.EDITOR, "entity.created", methods=FORM)
def add_record(request: PageRequest, type: str) -> HttpResponse:
    actor = request.actor
    with actor.transaction():
        entity_type = access_type(actor, type)
    fields = [field for field in entity_type.fields.values() if actor.admin or field.owner in (None, actor.name)]
    form = RecordForm(request, fields)
    if form.is_valid():
        given = form.cleaned_data
        attributes = {field.name: given[field.path] for field in fields if given[field.path] is not None}
        edit = Edit(name=given["name"], aliases=given["aliases"], attributes=attributes)
        with refusals_on(request, form):
            entity = create_entity(actor=actor, type_name=type, edit=edit, key=given["key"] or None)
            return go_to_record(request, entity, "Created.")
    context = {
        "type": entity_type,
        "form": form,
        "allowed": may_create(actor, entity_type),
        "left_out": [field for field in entity_type.fields.values() if field not in fields],
    }
    return show(request, "entities/new.html", context)


def may_create(actor: Actor, entity_type: EntityType) -> bool:
    writes = actor.grants.can_write_type(entity_type.name)
    return actor.admin or (writes and entity_type.default_owner_id in (None, actor.identity.id))
