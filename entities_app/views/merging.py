"""Suggested duplicates, merging two records, and parting them again."""

from dataclasses import dataclass
from typing import Any

from django import forms
from django.http import HttpResponse
from django.utils.translation import gettext as _

from entities_app.models import Entity
from entities_app.selectors.duplicates import duplicates_in
from entities_app.selectors.history import Difference, history
from entities_app.selectors.records import access_entity, access_type, resolve_records
from entities_app.selectors.showing import load_links
from entities_app.services.merging import gains_from, mark_distinct, merge_entities
from entities_app.services.ownership import WHOLE_RECORD
from entities_app.services.records import revert_entity
from entities_app.values.fields import Field, FieldType
from entities_app.views.actions import ChangeForm, other_owners, standing_record
from entities_app.views.addresses import go_to_record, reload_or_go_to
from entities_app.views.inputs import ValueField
from entities_app.views.wording import refusals_on
from rollbook_core.base.errors import Conflict, Invalid
from rollbook_core.pages.access import FORM, POST, PageRequest, page
from rollbook_core.pages.responses import show
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Role

PAIRS_SHOWN = 25


@dataclass(frozen=True)
class Preview:
    survivor: Entity
    gained: list[Difference]
    left_behind: list[Difference]
    """Where both hold a value: `before` is the merged record's, and `after` the survivor's, which stays."""
    owners: list[str]


@page(Role.VIEWER, "entity.read")
def duplicates(request: PageRequest, type: str) -> HttpResponse:
    entity_type = access_type(request.actor, type)
    pairs = duplicates_in(request.actor, entity_type, limit=PAIRS_SHOWN + 1)
    values = (value for pair in pairs for each in (pair.first, pair.second) for value in each.attributes.values())
    compared = [
        (
            pair,
            [
                (field, *held)
                for field in entity_type.fields.values()
                if (held := _held(field, pair.first, pair.second))
            ],
        )
        for pair in pairs[:PAIRS_SHOWN]
    ]
    links, more = load_links(request.actor, values), len(pairs) > PAIRS_SHOWN
    context = {"type": entity_type, "pairs": compared, "links": links, "more": more}
    return show(request, "entities/duplicates.html", context)


def _held(field: Field, *records: Entity) -> list[Any]:
    values = [each.attributes.get(field.name) for each in records]
    return values if any(value is not None for value in values) else []


@page(Role.EDITOR, "entity.marked_distinct", methods=POST)
def dismiss(request: PageRequest, type: str, key: str) -> HttpResponse:
    mark_distinct(actor=request.actor, reference=f"{type}/{key}", other=request.POST.get("other", ""))
    return reload_or_go_to(request, "entity-duplicates", type, toast=_("These two will not be suggested again."))


@page(Role.EDITOR, "entity.merged", methods=FORM)
def merge(request: PageRequest, type: str, key: str) -> HttpResponse:
    """First asks for the survivor, `?into=`, and then shows what it would gain."""
    actor, entity = request.actor, standing_record(request, type, key)
    choice = forms.Form(request.GET if "into" in request.GET else None)
    into = Field("into", FieldType.REFERENCE, required=True, target=type)
    choice.fields["into"] = ValueField(request, into, label=_("The record to keep"))
    preview = None
    if choice.is_valid():
        with refusals_on(request, choice), actor.transaction():
            preview = _preview(actor, entity, choice.cleaned_data["into"])
    if preview is None:
        return show(request, "entities/merge_choice.html", {"entity": entity, "form": choice})
    form = ChangeForm(request, entity.version)
    if form.is_valid():
        with refusals_on(request, form):
            survivor = merge_entities(
                actor=actor,
                reference=entity.reference,
                into=preview.survivor.reference,
                override=form.override,
                if_match=form.cleaned_data["version"],
                cause=form.cause,
            )
            return go_to_record(request, survivor, _("Merged %(name)s into this record.") % {"name": entity.name})
        form.move_to(entity.version)
    context = {"entity": entity, "form": form, "preview": preview, "owners": preview.owners}
    return show(request, "entities/merge.html", context)


def _preview(actor: Actor, entity: Entity, into: str) -> Preview:
    survivor = resolve_records(actor, [into], field="into")[into]
    if survivor == entity or survivor.type_id != entity.type_id:
        raise Invalid.field("into", f"Choose another {entity.type.name}.")
    links = load_links(actor, [*entity.attributes.values(), *survivor.attributes.values()])
    gains = gains_from(actor, survivor, entity.name, entity.aliases, entity.attributes)
    gained = [Difference(path, links.shown(survivor.value_at(path)), links.shown(new)) for path, new in gains.items()]
    both = [
        Difference(field.path, links.shown(entity.value_at(field.path)), links.shown(survivor.value_at(field.path)))
        for field in entity.type.fields.values()
        if not field.many and field.name in entity.attributes and field.name in survivor.attributes
    ]
    owners = [*other_owners(actor, entity, [WHOLE_RECORD]), *other_owners(actor, survivor, [WHOLE_RECORD, *gains])]
    return Preview(survivor, gained, [each for each in both if each.before != each.after], list(dict.fromkeys(owners)))


@page(Role.EDITOR, "entity.reverted", methods=FORM)
def unmerge(request: PageRequest, type: str, key: str) -> HttpResponse:
    actor = request.actor
    with actor.transaction():
        entity, survivor = (access_entity(actor, f"{type}/{key}", follow=follow) for follow in (False, True))
        if entity == survivor:
            raise Conflict("This record is not merged into another.", target=entity.public_id)
        merged_in = history(entity).filter(action="entity.merged").latest("version").version
    form = ChangeForm(request, entity.version)
    if form.is_valid():
        with refusals_on(request, form):
            revert_entity(
                actor=actor,
                reference=entity.reference,
                version=merged_in - 1,
                override=form.override,
                if_match=entity.version,
                cause=form.cause,
            )
            return go_to_record(request, entity, _("This is a record of its own again."))
    owners = [owner for each in (entity, survivor) for owner in other_owners(actor, each, [WHOLE_RECORD])]
    if request.refusal and (field_owner := request.refusal.extra.get("owner")):
        owners.append(field_owner)
    context = {"entity": entity, "survivor": survivor, "form": form, "owners": list(dict.fromkeys(owners))}
    return show(request, "entities/unmerge.html", context)
