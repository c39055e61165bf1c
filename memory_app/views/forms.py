"""A memory's fields and versions, as people type them and as pages word them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django import forms
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django_stubs_ext import StrOrPromise

from memory_app.models import MemoryVersion
from memory_app.selectors.about import references_of
from memory_app.services.writes import fields_of
from rollbook_core.audit.selectors import Difference
from rollbook_core.base.errors import Invalid
from rollbook_core.pages.forms import CommaList, JsonObject, LongText, Moment, ScopeField
from rollbook_core.pages.locales import in_zone
from rollbook_core.pages.terms import term
from rollbook_core.tenants.actors import Actor

LAST_VERSION = 2**31 - 1


def _version(*, required: bool = True) -> forms.IntegerField:
    return forms.IntegerField(min_value=1, max_value=LAST_VERSION, required=required, widget=forms.HiddenInput)


class MemoryForm(forms.Form):
    content = LongText(
        label=gettext_lazy("Content"), rows=5, placeholder=gettext_lazy("One fact that makes sense on its own.")
    )
    scope = ScopeField(label=gettext_lazy("Scope"), help_text=gettext_lazy("A path such as /project/alpha."))
    entities = CommaList(
        label=gettext_lazy("Entities"),
        required=False,
        help_text=gettext_lazy("The records that it is about, such as customer/acme."),
    )
    categories = CommaList(
        label=gettext_lazy("Categories"), required=False, help_text=gettext_lazy("With commas between them.")
    )
    fact = forms.CharField(
        label=gettext_lazy("Fact"),
        required=False,
        help_text=gettext_lazy("A name such as plan. A later memory with it replaces this one."),
    )
    importance = forms.FloatField(
        label=gettext_lazy("Importance"), min_value=0, max_value=1, help_text=gettext_lazy("From 0 to 1.")
    )
    source = forms.CharField(
        label=gettext_lazy("Source"), required=False, strip=False, help_text=gettext_lazy("Such as a ticket or a URL.")
    )
    observed_at = Moment(
        gettext_lazy("Observed"),
        help_text=in_zone(gettext_lazy("When it was said or true, in %(zone)s. Blank means now.")),
    )
    expires_at = Moment(
        gettext_lazy("Expires"),
        help_text=in_zone(gettext_lazy("In %(zone)s. It is then removed for good, with its history.")),
    )
    thread = forms.CharField(label=gettext_lazy("Thread"), required=False, strip=False)
    speaker = forms.CharField(label=gettext_lazy("Speaker"), required=False, strip=False)
    metadata = JsonObject(label=gettext_lazy("Metadata"), required=False, help_text=gettext_lazy("A JSON object."))
    private = forms.BooleanField(
        label=gettext_lazy("Private"),
        required=False,
        help_text=gettext_lazy("Only you and this tenant's admins can read it."),
    )

    def clean_observed_at(self) -> datetime:
        return self.cleaned_data["observed_at"] or timezone.now()

    def clean_expires_at(self) -> datetime | None:
        moment: datetime | None = self.cleaned_data["expires_at"]
        if moment and moment <= timezone.now():
            raise forms.ValidationError(_("This time has passed, so the memory would be removed at once."))
        return moment


class ReasonForm(forms.Form):
    reason = forms.CharField(
        label=gettext_lazy("Reason"),
        required=False,
        max_length=500,
        help_text=gettext_lazy("Optional. The history shows it."),
    )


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
    reason = forms.CharField(label=gettext_lazy("Reason"), max_length=500)


def checked(form: forms.Form) -> dict[str, Any]:
    """The values of a form that has no place to show errors."""
    for name, errors in form.errors.items():
        raise Invalid.field(name, str(errors[0]))
    return form.cleaned_data


State = dict[str, Any]

LABELS = {
    "observed_at": gettext_lazy("Observed"),
    "expires_at": gettext_lazy("Expires"),
    "ttl": gettext_lazy("Lifetime"),
}
DEEDS = {
    "memory.created": ("plus", gettext_lazy("added this memory")),
    "memory.confirmed": ("check", gettext_lazy("said it again")),
    "memory.forgotten": ("trash", gettext_lazy("forgot it")),
    "memory.restored": ("restore", gettext_lazy("restored it")),
    "memory.undone": ("restore", gettext_lazy("undid earlier changes")),
    "memory.upheld": ("check", gettext_lazy("said that a later memory does not outdate it")),
    "memory.analysed": ("history", gettext_lazy("analysed it")),
    "memory.archived": ("history", gettext_lazy("archived it")),
    "memory.merged": ("history", gettext_lazy("merged it")),
    "memory.reinstated": ("history", gettext_lazy("reinstated it")),
    "memory.struck": ("history", gettext_lazy("struck it")),
    "memory.superseded": ("history", gettext_lazy("superseded it")),
    "memory.updated": ("edit", gettext_lazy("edited it")),
}


@dataclass(frozen=True)
class Step:
    """One entry of the timeline."""

    version: MemoryVersion
    icon: str
    deed: StrOrPromise
    differences: list[Difference]


def label(field: str) -> str:
    return str(LABELS.get(field) or term(field.replace("_", " ").capitalize()))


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
        icon, deed = DEEDS.get(version.action) or ("history", gettext_lazy("changed it"))
        steps.append(Step(version, icon, deed, differences(before or state, state)))
        before = state
    return steps[::-1]
