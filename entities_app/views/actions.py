"""The dialogs that act on a whole record: archiving, handing over, and going back to a version."""

from django import forms
from django.http import HttpResponse

from entities_app.models import Entity
from entities_app.selectors.history import Difference, history, show_versions, state_value
from entities_app.selectors.owners import possible_owners
from entities_app.selectors.records import access_entity
from entities_app.services.ownership import WHOLE_RECORD
from entities_app.services.proposing import suggest_change
from entities_app.services.reverting import revert_entity
from entities_app.services.transfer import transfer_entity
from entities_app.values.edits import Edit
from entities_app.values.fields import ATTRIBUTE
from entities_app.views.addresses import go_to_record
from entities_app.views.refusals import refusals_on
from entities_app.views.writing import ChangeForm, other_owners, require_unmerged, submit
from rollbook_core.base.errors import NotFound
from rollbook_core.pages.access import FORM, PageRequest, page
from rollbook_core.pages.responses import show
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Role


def standing_record(request: PageRequest, type: str, key: str) -> Entity:
    """Acting on a merged record would silently reach its survivor."""
    with request.actor.transaction():
        entity = access_entity(request.actor, f"{type}/{key}", follow=False)
    require_unmerged(entity)
    return entity


def owner_choices(*, blank: str, without: str = "") -> list[tuple[str, str]]:
    return [
        ("", blank),
        *((name, name) for name in possible_owners().values_list("name", flat=True) if name != without),
    ]


@page(Role.EDITOR, "entity.updated", methods=FORM)
def archive(request: PageRequest, type: str, key: str) -> HttpResponse:
    """With `?undo=`, bring the record back."""
    entity, undo = standing_record(request, type, key), bool(request.GET.get("undo"))
    form = ChangeForm(request, entity.version)
    if form.is_valid():
        with refusals_on(request, form):
            done = "Back in the list." if undo else "Archived."
            toast = submit(request.actor, entity, Edit(archived=not undo), form, if_match=None, done=done)
            return go_to_record(request, entity, toast)
    owners = other_owners(request.actor, entity, ["archived"])
    return show(request, "entities/archive.html", {"entity": entity, "form": form, "undo": undo, "owners": owners})


@page(Role.EDITOR, "entity.transferred", methods=FORM)
def transfer(request: PageRequest, type: str, key: str) -> HttpResponse:
    entity = standing_record(request, type, key)
    form = ChangeForm(request, entity.version)
    with request.actor.transaction():
        choices = owner_choices(blank="Choose an agent or a member", without=entity.owner.name)
    form.fields["owner"] = forms.ChoiceField(label="New owner", choices=choices)
    if form.is_valid():
        owner = form.cleaned_data["owner"]
        with refusals_on(request, form):
            transfer_entity(actor=request.actor, reference=entity.reference, owner=owner, cause=form.cause)
            return go_to_record(request, entity, f"{owner} now owns this record.")
    return show(request, "entities/transfer.html", {"entity": entity, "form": form})


@page(Role.EDITOR, "entity.reverted", methods=FORM)
def revert(request: PageRequest, type: str, key: str) -> HttpResponse:
    """`?to=` is the version's number."""
    actor, entity = request.actor, standing_record(request, type, key)
    with actor.transaction():
        number, differences = _way_back(actor, entity, request.GET.get("to", ""))
    form = ChangeForm(request, entity.version)
    if form.is_valid():
        with refusals_on(request, form):
            if form.proposing:
                made = suggest_change(
                    actor=actor, reference=entity.reference, edit=_edit(differences), cause=form.cause
                )
                return go_to_record(request, entity, "Proposed." if made else "This has been proposed before.")
            skipped = revert_entity(
                actor=actor,
                reference=entity.reference,
                version=number,
                override=form.override,
                if_match=form.cleaned_data["version"],
                cause=form.cause,
            ).skipped
            but = f", except for {', '.join(skipped)}, which the type no longer allows" if skipped else ""
            return go_to_record(request, entity, f"Went back to version {number}{but}.")
        form.move_to(entity.version)
    owners = other_owners(actor, entity, [each.path for each in differences] or [WHOLE_RECORD])
    context = {"entity": entity, "form": form, "number": number, "differences": differences, "owners": owners}
    return show(request, "entities/revert.html", context)


def _way_back(actor: Actor, entity: Entity, number: str) -> tuple[int, list[Difference]]:
    known = number.isdecimal() and len(number) < 10
    earlier = history(entity).filter(version=int(number)).first() if known else None
    if earlier is None:
        raise NotFound("This record has no such version.")
    now, then = show_versions(actor, entity, [history(entity).get(version=entity.version), earlier])
    paths = ["name", "aliases", "archived", *(field.path for field in entity.type.fields.values())]
    differences = [Difference(path, state_value(now.state, path), state_value(then.state, path)) for path in paths]
    return earlier.version, [each for each in differences if each.before != each.after]


def _edit(differences: list[Difference]) -> Edit:
    own = {each.path: each.after for each in differences if not each.path.startswith(ATTRIBUTE)}
    return Edit(**own, attributes={each.field: each.after for each in differences if each.path not in own})
