from django import forms
from django.http import HttpResponse

from entities_app.models import EntityType
from entities_app.selectors.types import access_type
from entities_app.services.records import create_entity
from entities_app.values.edits import Edit
from entities_app.values.fields import Field
from entities_app.views.addresses import go_to_record
from entities_app.views.inputs import ValueField
from entities_app.views.labels import label_of
from entities_app.views.record import OWN_PARTS
from entities_app.views.refusals import refusals_on
from rollbook_core.pages.access import FORM, PageRequest, page
from rollbook_core.pages.responses import show
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Role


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
