"""Acting on the rows that are ticked in a list."""

from dataclasses import replace
from typing import Any

from django import forms
from django.http import HttpResponse, QueryDict
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from entities_app.models import EntityType
from entities_app.selectors.listing import Selection, selected_records
from entities_app.selectors.records import access_type
from entities_app.services.bulk import Outcome, edit_records, transfer_records
from entities_app.values.edits import Edit
from entities_app.values.fields import Field
from entities_app.views.actions import ChangeForm, owner_choices
from entities_app.views.addresses import reload_or_go_to
from entities_app.views.filters import listed_selection
from entities_app.views.inputs import ValueField
from entities_app.views.wording import refusals_on
from rollbook_core.base.errors import Invalid
from rollbook_core.pages.access import FORM, PageRequest, page
from rollbook_core.pages.responses import show
from rollbook_core.pages.sentences import said
from rollbook_core.tenants.models import Role

_WAYS = {
    "append": gettext_lazy("Add these values"),
    "remove": gettext_lazy("Remove these values"),
    "attributes": gettext_lazy("Replace the whole list"),
}


def chosen_selection(request: PageRequest, query: QueryDict, entity_type: EntityType) -> Selection:
    """The list that the query describes, narrowed to its ticked rows, each a `record`, unless it has `all`."""
    selection = listed_selection(request.actor, query, entity_type)
    return (
        replace(selection, public_ids=query.getlist("record"))
        if "record" in query and not query.get("all")
        else selection
    )


@page(Role.EDITOR, "entity.updated", methods=FORM, transaction=False)
def change_many(request: PageRequest, type: str) -> HttpResponse:
    """`?do=` is `archive`, `restore`, `transfer`, or a field's path."""
    actor, deed = request.actor, request.GET.get("do", "")
    form = ChangeForm(request, 0)
    with actor.transaction():
        entity_type = access_type(actor, type)
        field = _add_inputs(request, form, entity_type, deed)
    if "record" not in request.GET and not request.GET.get("all"):
        raise Invalid("Tick at least one record first.")
    selection = chosen_selection(request, request.GET, entity_type)
    with actor.transaction():
        ids = list(selected_records(actor, selection).order_by("id").values_list("id", flat=True))
    if form.is_valid():
        names = {f"{way}.{field.name}": "value" for way in _WAYS} if field else {}
        with refusals_on(request, form, names):
            given = form.cleaned_data
            if deed == "transfer":
                outcome = transfer_records(actor=actor, type_name=type, ids=ids, owner=given["owner"], cause=form.cause)
            else:
                edit = _edit(field, given) if field else Edit(archived=deed == "archive")
                outcome = edit_records(
                    actor=actor, type_name=type, ids=ids, edit=edit, override=form.override, cause=form.cause
                )
            return reload_or_go_to(request, "entities", type, toast=_told(outcome))
    return show(request, "entities/bulk.html", {"form": form, "deed": deed, "field": field, "count": len(ids)})


def _add_inputs(request: PageRequest, form: ChangeForm, entity_type: EntityType, deed: str) -> Field | None:
    if deed == "transfer":
        form.fields["owner"] = forms.ChoiceField(
            label=_("New owner"), choices=owner_choices(blank=_("Choose an agent or a member"))
        )
    if deed in ("archive", "restore", "transfer"):
        return None
    field = entity_type.field(deed.partition(".")[2], part="do")
    if field.many:
        form.fields["way"] = forms.ChoiceField(label=_("Change"), choices=list(_WAYS.items()))
    form.fields["value"] = ValueField(request, field)
    form.fields["value"].widget.attrs["autofocus"] = True
    return field


def _edit(field: Field, given: dict[str, Any]) -> Edit:
    way = given.get("way", "attributes")
    if way != "attributes" and given["value"] is None:
        raise Invalid.field("value", "Give at least one value.")
    change: dict[str, Any] = {way: {field.name: given["value"]}}
    return Edit(**change)


def _told(outcome: Outcome) -> str:
    changed = ngettext("Changed %(number)s record.", "Changed %(number)s records.", outcome.changed)
    parts = [changed % {"number": f"{outcome.changed:,}"}]
    if outcome.proposed:
        parts.append(_("Proposed the change for %(proposed)s that others own.") % {"proposed": f"{outcome.proposed:,}"})
    if outcome.refused:
        parts += [_("Left %(number)s as before.") % {"number": f"{len(outcome.refused):,}"}, said(outcome.refused[0])]
    return " ".join(parts)
