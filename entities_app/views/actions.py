"""The dialogs that act on a whole record: archiving, handing over, linking to a topic, and going back to a version."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.http import HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from entities_app.models import Entity
from entities_app.selectors.history import Difference, history, show_versions, state_value
from entities_app.selectors.owners import paths_by_owner, possible_owners
from entities_app.selectors.records import access_entity
from entities_app.services.ownership import WHOLE_RECORD
from entities_app.services.proposals import propose_change, suggest_change
from entities_app.services.records import revert_entity, update_entity
from entities_app.services.topics import TOPIC, topic_link, topics_field
from entities_app.services.transfer import transfer_entity
from entities_app.values.edits import Edit
from entities_app.values.fields import ATTRIBUTE, Field, FieldType
from entities_app.views.addresses import go_to_record
from entities_app.views.inputs import ValueInput
from entities_app.views.wording import refusals_on
from rollbook_core.audit.trail import Cause
from rollbook_core.base.errors import Conflict, NotFound
from rollbook_core.pages.access import FORM, PageRequest, page
from rollbook_core.pages.responses import page_url, show
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Role

# The three ways in which a person changes a record: as its owner, by a proposal, or by an admin's override.


SAVE, PROPOSE, OVERRIDE = "save", "propose", "override"


class ChangeForm(forms.Form):
    """`intent` is the button that was pressed, and `version` the one that the person was looking at."""

    version = forms.IntegerField(min_value=0, max_value=2**31 - 1, widget=forms.HiddenInput)
    intent = forms.ChoiceField(
        choices=[(each, each) for each in (SAVE, PROPOSE, OVERRIDE)], required=False, widget=forms.HiddenInput
    )
    reason = forms.CharField(
        label=gettext_lazy("Reason"), required=False, max_length=500, widget=forms.TextInput({"autocomplete": "off"})
    )

    def __init__(self, request: PageRequest, version: int, **options: Any) -> None:
        data = request.POST.copy() if request.method == "POST" else None
        super().__init__(data, initial={"version": version}, **options)

    def clean(self) -> None:
        if self.cleaned_data.get("intent") == OVERRIDE and self.cleaned_data.get("reason") == "":
            self.add_error("reason", _("Say why you write in the owner's place. The history keeps it."))

    @property
    def proposing(self) -> bool:
        return bool(self.cleaned_data["intent"] == PROPOSE)

    @property
    def override(self) -> str:
        return str(self.cleaned_data["reason"]) if self.cleaned_data["intent"] == OVERRIDE else ""

    @property
    def cause(self) -> Cause:
        return Cause(reason=self.cleaned_data["reason"])

    def move_to(self, version: int) -> None:
        """Once the person is shown the newer version, sending the form again is a decision about that one."""
        self.data = self.data.copy()  # type: ignore[attr-defined]
        self.data["version"] = str(version)  # type: ignore[index]


def other_owners(actor: Actor, entity: Entity, paths: Iterable[str]) -> list[str]:
    """Who stands between this person and writing these paths."""
    return [owner for owner in paths_by_owner(entity, paths) if owner != actor.name]


def require_unmerged(entity: Entity) -> None:
    if entity.survivor_id:
        detail = _("This record has been merged into another, so nothing was changed. Reload the page to see which.")
        raise Conflict(detail, code="merged", target=entity.public_id)


def submit(actor: Actor, entity: Entity, edit: Edit, form: ChangeForm, *, if_match: int | None, done: str) -> str:
    """Write or propose the edit, and say what came of it."""
    reference = entity.reference
    if form.proposing:
        made = propose_change(actor=actor, reference=reference, edit=edit, if_match=if_match, cause=form.cause)
        return _("Proposed to %(name)s.") % {"name": made.proposal.owner and made.proposal.owner.name}
    update_entity(
        actor=actor, reference=reference, edit=edit, override=form.override, if_match=if_match, cause=form.cause
    )
    return done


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
            done = _("Back in the list.") if undo else _("Archived.")
            toast = submit(request.actor, entity, Edit(archived=not undo), form, if_match=None, done=done)
            return go_to_record(request, entity, toast)
    owners = other_owners(request.actor, entity, ["archived"])
    return show(request, "entities/archive.html", {"entity": entity, "form": form, "undo": undo, "owners": owners})


@page(Role.EDITOR, "entity.transferred", methods=FORM)
def transfer(request: PageRequest, type: str, key: str) -> HttpResponse:
    entity = standing_record(request, type, key)
    form = ChangeForm(request, entity.version)
    with request.actor.transaction():
        choices = owner_choices(blank=_("Choose an agent or a member"), without=entity.owner.name)
    form.fields["owner"] = forms.ChoiceField(label=_("New owner"), choices=choices)
    if form.is_valid():
        owner = form.cleaned_data["owner"]
        with refusals_on(request, form):
            transfer_entity(actor=request.actor, reference=entity.reference, owner=owner, cause=form.cause)
            return go_to_record(request, entity, _("%(owner)s now owns this record.") % {"owner": owner})
    return show(request, "entities/transfer.html", {"entity": entity, "form": form})


@page(Role.EDITOR, "entity.updated", methods=FORM)
def link_topic(request: PageRequest, type: str, key: str) -> HttpResponse:
    actor, entity = request.actor, standing_record(request, type, key)
    form = ChangeForm(request, entity.version)
    options = page_url(request, "entity-options", type=TOPIC)
    picker = ValueInput(Field("topic", FieldType.REFERENCE), options)
    picker.attrs["autofocus"] = True
    form.fields["topic"] = forms.Field(
        label=_("Topic"), widget=picker, help_text=_("Type its name. A topic that does not exist is made.")
    )
    if form.is_valid():
        with refusals_on(request, form, {"name": "topic"}), actor.transaction():
            edit = topic_link(actor=actor, entity=entity, name=form.cleaned_data["topic"][0].strip())
            return go_to_record(request, entity, submit(actor, entity, edit, form, if_match=None, done=_("Linked.")))
    field = topics_field(entity.type)
    owners = [owner for owner in [field.owner or entity.owner.name] if owner != actor.name]
    return show(request, "entities/topic.html", {"entity": entity, "form": form, "owners": owners})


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
                return go_to_record(request, entity, _("Proposed.") if made else _("This has been proposed before."))
            skipped = revert_entity(
                actor=actor,
                reference=entity.reference,
                version=number,
                override=form.override,
                if_match=form.cleaned_data["version"],
                cause=form.cause,
            ).skipped
            toast = _("Went back to version %(number)s.")
            if skipped:
                toast = _("Went back to version %(number)s, except for %(fields)s, which the type no longer allows.")
            return go_to_record(request, entity, toast % {"number": number, "fields": ", ".join(skipped)})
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
