"""A memory's fields and versions, as people type them and as pages word them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django import forms
from django.utils import timezone

from memory_app.models import MemoryVersion
from memory_app.selectors.about import references_of
from memory_app.services.writes import fields_of
from rollbook_core.audit.selectors import Difference
from rollbook_core.base.errors import Invalid
from rollbook_core.pages.forms import CommaList, JsonObject, LongText, ScopeField
from rollbook_core.tenants.actors import Actor

LAST_VERSION = 2**31 - 1


def _time(label: str, **options: Any) -> forms.DateTimeField:
    widget = forms.DateTimeInput({"type": "datetime-local", "step": 1}, "%Y-%m-%dT%H:%M:%S")
    return forms.DateTimeField(label=label, required=False, widget=widget, **options)


def _version(*, required: bool = True) -> forms.IntegerField:
    return forms.IntegerField(min_value=1, max_value=LAST_VERSION, required=required, widget=forms.HiddenInput)


class MemoryForm(forms.Form):
    content = LongText(rows=5, placeholder="One fact that makes sense on its own.")
    scope = ScopeField(help_text="A path such as /project/alpha.")
    entities = CommaList(required=False, help_text="The records that it is about, such as customer/acme.")
    categories = CommaList(required=False, help_text="With commas between them.")
    fact = forms.CharField(required=False, help_text="A name such as plan. A later memory with it replaces this one.")
    importance = forms.FloatField(min_value=0, max_value=1, help_text="From 0 to 1.")
    source = forms.CharField(required=False, strip=False, help_text="Such as a ticket or a URL.")
    observed_at = _time("Observed", help_text="When it was said or true, in UTC. Blank means now.")
    expires_at = _time("Expires", help_text="In UTC. It is then removed for good, with its history.")
    thread = forms.CharField(required=False, strip=False)
    speaker = forms.CharField(required=False, strip=False)
    metadata = JsonObject(required=False, help_text="A JSON object.")
    private = forms.BooleanField(required=False, help_text="Only you and this tenant's admins can read it.")

    def clean_observed_at(self) -> datetime:
        return self.cleaned_data["observed_at"] or timezone.now()

    def clean_expires_at(self) -> datetime | None:
        moment: datetime | None = self.cleaned_data["expires_at"]
        if moment and moment <= timezone.now():
            raise forms.ValidationError("This time has passed, so the memory would be removed at once.")
        return moment


class ReasonForm(forms.Form):
    reason = forms.CharField(required=False, max_length=500, help_text="Optional. The history shows it.")


class ChangeForm(ReasonForm):
    """What goes with any change to one memory."""

    version = _version()
    """The version that the person has seen."""


class EditForm(MemoryForm, ChangeForm):
    opened = _version()
    """The version that filled the form. Only fields that differ from it are saved."""


class RestoreForm(ChangeForm):
    to = _version(required=False)


class ForgetScopeForm(forms.Form):
    reason = forms.CharField(max_length=500)


def checked(form: forms.Form) -> dict[str, Any]:
    """The values of a form that has no place to show errors."""
    for name, errors in form.errors.items():
        raise Invalid.field(name, str(errors[0]))
    return form.cleaned_data


State = dict[str, Any]

LABELS = {"observed_at": "Observed", "expires_at": "Expires", "ttl": "Lifetime"}
DEEDS = {
    "memory.created": ("plus", "added this memory"),
    "memory.confirmed": ("check", "said it again"),
    "memory.forgotten": ("trash", "forgot it"),
    "memory.restored": ("restore", "restored it"),
    "memory.undone": ("restore", "undid earlier changes"),
    "memory.upheld": ("check", "said that a later memory does not outdate it"),
    "memory.updated": ("edit", "edited it"),
}


@dataclass(frozen=True)
class Step:
    """One entry of the timeline."""

    version: MemoryVersion
    icon: str
    deed: str
    differences: list[Difference]


def label(field: str) -> str:
    return LABELS.get(field) or field.replace("_", " ").capitalize()


def states(actor: Actor, versions: Sequence[MemoryVersion]) -> list[State]:
    """Each version's fields, with its entities as `type/key`."""
    references = references_of(actor, [version.state["entities"] for version in versions])
    return [{**fields_of(version), "entities": about} for version, about in zip(versions, references, strict=True)]


def differences(before: State, after: State) -> list[Difference]:
    return [Difference(label(name), before[name], now) for name, now in after.items() if now != before[name]]


def timeline(actor: Actor, versions: Sequence[MemoryVersion]) -> list[Step]:
    """Each of these versions, newest first, compared with the one before it."""
    versions = sorted(versions, key=lambda version: version.version)
    steps, before = [], None
    for version, state in zip(versions, states(actor, versions), strict=True):
        unlisted = ("history", f"{version.action.rpartition('.')[2].replace('_', ' ')} it")
        steps.append(Step(version, *DEEDS.get(version.action, unlisted), differences(before or state, state)))
        before = state
    return steps[::-1]
