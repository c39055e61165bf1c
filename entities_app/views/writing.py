"""The three ways in which a person changes a record: as its owner, by a proposal, or by an admin's override."""

from collections.abc import Iterable
from typing import Any

from django import forms

from entities_app.models import Entity
from entities_app.selectors.owners import paths_by_owner
from entities_app.services.proposing import propose_change
from entities_app.services.records import update_entity
from entities_app.values.edits import Edit
from rollbook_core.audit.trail import Cause
from rollbook_core.base.errors import Conflict
from rollbook_core.pages.access import PageRequest
from rollbook_core.tenants.actors import Actor

SAVE, PROPOSE, OVERRIDE = "save", "propose", "override"


class ChangeForm(forms.Form):
    """`intent` is the button that was pressed, and `version` the one that the person was looking at."""

    version = forms.IntegerField(min_value=0, max_value=2**31 - 1, widget=forms.HiddenInput)
    intent = forms.ChoiceField(
        choices=[(each, each) for each in (SAVE, PROPOSE, OVERRIDE)], required=False, widget=forms.HiddenInput
    )
    reason = forms.CharField(required=False, max_length=500, widget=forms.TextInput({"autocomplete": "off"}))

    def __init__(self, request: PageRequest, version: int, **options: Any) -> None:
        data = request.POST.copy() if request.method == "POST" else None
        super().__init__(data, initial={"version": version}, **options)

    def clean(self) -> None:
        if self.cleaned_data.get("intent") == OVERRIDE and self.cleaned_data.get("reason") == "":
            self.add_error("reason", "Say why you write in the owner's place. The history keeps it.")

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
        detail = "This record has been merged into another, so nothing was changed. Reload the page to see which."
        raise Conflict(detail, code="merged", target=entity.public_id)


def submit(actor: Actor, entity: Entity, edit: Edit, form: ChangeForm, *, if_match: int | None, done: str) -> str:
    """Write or propose the edit, and say what came of it."""
    reference = entity.reference
    if form.proposing:
        made = propose_change(actor=actor, reference=reference, edit=edit, if_match=if_match, cause=form.cause)
        return f"Proposed to {made.proposal.owner and made.proposal.owner.name}."
    update_entity(
        actor=actor, reference=reference, edit=edit, override=form.override, if_match=if_match, cause=form.cause
    )
    return done
