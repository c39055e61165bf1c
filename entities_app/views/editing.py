"""Creating a record, and editing one value in place."""

from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from django import forms
from django.http import HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext
from django_htmx.http import trigger_client_event

from entities_app.models import Entity, EntityType
from entities_app.selectors import showing
from entities_app.selectors.naming import named_records
from entities_app.selectors.records import access_type, loaded
from entities_app.services.proposals import propose_change
from entities_app.services.records import create_entity
from entities_app.values.edits import Edit
from entities_app.values.fields import Field
from entities_app.views.actions import PROPOSE, SAVE, ChangeForm, other_owners, require_unmerged, submit
from entities_app.views.addresses import go_to_record
from entities_app.views.inputs import ValueField
from entities_app.views.record import OWN_PARTS, Fact, access_fact
from entities_app.views.wording import label_of, refusals_on, worded
from rollbook_core.base.errors import Conflict, Invalid, StaleVersion
from rollbook_core.pages.access import FORM, POST, PageRequest, page
from rollbook_core.pages.responses import show
from rollbook_core.search.names import name_key
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Role

ATTEMPTS = 5
NAMESAKES_SHOWN = 5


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


@page(Role.EDITOR, "entity.updated", methods=POST)
def move_card(request: PageRequest, type: str, key: str) -> HttpResponse:
    """A card that is put in another lane of a board: an edit by the value's owner, and a proposal by anyone else."""
    entity, fact = access_fact(request, f"{type}/{key}")
    form = ChangeForm(request, entity.version)
    form.data["intent"] = PROPOSE if other_owners(request.actor, entity, [fact.path]) else SAVE  # type: ignore[index]
    form.fields["value"] = ValueField(request, fact.field)
    if not form.is_valid():
        raise Invalid(" ".join(str(error) for errors in form.errors.values() for error in errors))
    with worded():
        toast = _save(request, entity.reference, form)
    return trigger_client_event(HttpResponse(status=204), "toast", {"text": toast, "target": "body"})


def _save(request: PageRequest, reference: str, form: ChangeForm) -> str:
    """Only a change to this very value is a conflict. After one to another, the save goes ahead."""
    attempts = ATTEMPTS
    while True:
        entity, fact = access_fact(request, reference)
        require_unmerged(entity)
        value = form.cleaned_data["value"]
        if value == (None if fact.empty else fact.links.shown(fact.stored)):
            return _("Nothing was changed.")
        if _written_since(fact, form.cleaned_data["version"]):
            raise StaleVersion("This value has changed.", target=entity.public_id)
        try:
            return submit(request.actor, entity, _setting(fact, value), form, if_match=entity.version, done=_("Saved."))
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

    name = forms.CharField(
        label=gettext_lazy("Name"), widget=forms.TextInput({"autofocus": True, "autocomplete": "off", "dir": "auto"})
    )

    def __init__(self, request: PageRequest, fields: list[Field]) -> None:
        super().__init__(request.POST if request.method == "POST" else None, initial={"name": request.GET.get("name")})
        for place, field in enumerate(fields):
            self.fields[field.path] = ValueField(request, field, label=label_of(field.name) + " *" * field.required)
            self.fields[field.path].widget.attrs["id"] = f"field-{place}"
        self.fields["aliases"] = ValueField(request, OWN_PARTS["aliases"])
        self.fields["key"] = forms.CharField(
            label=pgettext("of a record", "Key"),
            required=False,
            help_text=_("What agents call it. Made from the name if you leave it blank, and then fixed."),
        )


@page(Role.EDITOR, "entity.created", methods=FORM)
def add_record(request: PageRequest, type: str) -> HttpResponse:
    """Records of the same name are shown first. What belongs to a field's owner is proposed to them."""
    actor = request.actor
    with actor.transaction():
        entity_type = access_type(actor, type)
    fields = list(entity_type.fields.values())
    theirs = [field for field in fields if not actor.admin and field.owner not in (None, actor.name)]
    form = RecordForm(request, [replace(field, required=False) if field in theirs else field for field in fields])
    for field in theirs:
        form.fields[field.path].help_text = _("%(owner)s owns this, and gets your value as a proposal.") % {
            "owner": field.owner
        }
    context: dict[str, Any] = {"type": entity_type, "form": form, "allowed": may_create(actor, entity_type)}
    if form.is_valid():
        given = form.cleaned_data
        is_namesake = request.POST.get("namesake") == given["name"]
        namesakes = context["namesakes"] = (
            [] if is_namesake or given["key"] else _namesakes(actor, entity_type, given["name"])
        )
        with refusals_on(request, form):
            if namesakes:
                existing = namesakes[0].entity.reference
                raise Conflict(f"{existing} exists already. If it is the same, open it. If not, create this one too.")
            return _create(request, entity_type, given, theirs)
    return show(request, "entities/new.html", context)


def _namesakes(actor: Actor, entity_type: EntityType, name: str) -> list[showing.Shown]:
    with actor.transaction():
        named = loaded(named_records(actor, [name_key(name)]).filter(type=entity_type)).order_by("id")
        return showing.show(actor, list(named[:NAMESAKES_SHOWN]))


def _create(request: PageRequest, entity_type: EntityType, given: dict[str, Any], theirs: list[Field]) -> HttpResponse:
    actor = request.actor
    values = {name: given[field.path] for name, field in entity_type.fields.items() if given[field.path] is not None}
    proposed = {field.name: values.pop(field.name) for field in theirs if field.name in values}
    edit = Edit(name=given["name"], aliases=given["aliases"], attributes=values)
    # If the proposal is refused, the form comes back with nothing made.
    with actor.transaction() if proposed else nullcontext():
        entity = create_entity(
            actor=actor, type_name=entity_type.name, edit=edit, key=given["key"] or None, namesake=True
        )
        for name, value in proposed.items():
            propose_change(actor=actor, reference=entity.reference, edit=Edit(attributes={name: value}))
    return go_to_record(request, entity, _("Created, and the rest is proposed.") if proposed else _("Created."))


def may_create(actor: Actor, entity_type: EntityType) -> bool:
    writes = actor.grants.can_write_type(entity_type.name)
    return actor.admin or (writes and entity_type.default_owner_id in (None, actor.identity.id))
