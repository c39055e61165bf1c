from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django import forms
from django.http import HttpResponse
from django.utils.translation import gettext, gettext_lazy

from governance_app.selectors.targets import changed_in, versions_of
from governance_app.services.undo import UNDO, UndoRequest, start_undo
from governance_app.views.listing import Entry, earlier_jobs, job_of_kind, linked_page
from rollbook_core.audit.selectors import Difference
from rollbook_core.audit.undoing.batches import CHANGED_SINCE
from rollbook_core.audit.undoing.replay import collected, entries_of
from rollbook_core.base.errors import Invalid
from rollbook_core.kinds import all_kinds, kind_named
from rollbook_core.pages.access import FORM, PageRequest, page
from rollbook_core.pages.forms import Moment, form_errors
from rollbook_core.pages.locales import in_zone
from rollbook_core.pages.responses import go_to, show
from rollbook_core.pages.terms import term
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Identity, Role

# The values before and after each change that an undo lists, read from the versions that its result names.


def field_label(path: str) -> str:
    if "." in path:
        return path.partition(".")[2]
    return term(path.replace("_", " ").capitalize())


def add_differences(actor: Actor, changes: Sequence[Entry]) -> None:
    """What is removed altogether has none worth showing."""
    for change in changes:
        kind = kind_named(change["kind"])
        if not (kind and kind.undone_value) or change["outcome"] == "removed" or not change["link"]:
            continue
        mixes = change.get("mixes", {})
        numbers = [change["version"], *change["fields"].values(), *(n for mix in mixes.values() for n, _ in mix)]
        versions = versions_of(kind, change["id"]).filter(version__in=numbers)
        states = dict(versions.values_list("version", "state"))
        change["differences"] = []
        for path, source in change["fields"].items():
            after = _mixed(states, path, mixes[path]) if path in mixes else states.get(source, {})
            shown = (kind.undone_value(actor, state, path) for state in (states.get(change["version"], {}), after))
            change["differences"].append(Difference(field_label(path), *shown))


def _mixed(states: dict[int, Any], path: str, mix: Sequence[Sequence[int]]) -> dict[str, Any]:
    """A state with just this field, whose entries are from several versions."""
    part, _, name = path.partition(".")
    held = {number: state[part].get(name) if name else state.get(part) for number, state in states.items()}
    entries = [entry for number, place in mix for entry in entries_of(held[number])[place : place + 1]]
    value = collected(entries, like=held[mix[0][0]] if mix else [])
    return {part: {name: value} if name else value}


# Choosing what to undo, its preview, and what came of it.


class UndoForm(forms.Form):
    agent = forms.CharField(label=gettext_lazy("Agent or member"), required=False, widget=forms.Select)
    source = forms.CharField(
        label=gettext_lazy("Source"),
        required=False,
        help_text=gettext_lazy("As the writes gave it, such as a URL or an imported file's name."),
    )
    request_id = forms.CharField(
        label=gettext_lazy("Request id"), required=False, help_text=gettext_lazy("The trail shows one with each event.")
    )
    since = Moment(in_zone(gettext_lazy("From (%(zone)s)")))
    until = Moment(in_zone(gettext_lazy("Until (%(zone)s)")))

    def __init__(self, request: PageRequest) -> None:
        super().__init__(request.POST if request.method == "POST" else None, initial=request.GET.dict())
        with request.actor.transaction():
            names = Identity.objects.order_by("kind", "name").values_list("name", flat=True)
            self.fields["agent"].widget.choices = [("", gettext("Anyone")), *((name, name) for name in names)]


class ReasonForm(forms.Form):
    reason = forms.CharField(label=gettext_lazy("Reason"), max_length=500, required=False)

    def given(self) -> str:
        if not self.is_valid():
            raise Invalid.field("reason", "Give a reason of at most 500 characters.")
        return str(self.cleaned_data["reason"])


@page(Role.ADMIN, "undo.previewed", methods=FORM)
def choose(request: PageRequest) -> HttpResponse:
    form = UndoForm(request)
    if form.is_valid():
        with form_errors(request, form):
            # A page that has shown what its own request wrote, such as an import's, needs no preview.
            given = {name: value for name, value in form.cleaned_data.items() if value}
            asked = UndoRequest(dry_run="for_real" not in request.POST, **given)
            return go_to(request, "undo-run", start_undo(actor=request.actor, request=asked).public_id)
    return show(request, "undo/choose.html", {"form": form, "table": earlier_jobs(request, UNDO)})


@page(Role.ADMIN, "undo.started", methods=FORM)
def run_page(request: PageRequest, id: str) -> HttpResponse:
    job = job_of_kind(request, UNDO, id)
    asked = UndoRequest.of(job)
    if request.method == "POST":
        asked = replace(asked, reason=ReasonForm(request.POST).given(), dry_run=False)
        if item := request.POST.get("anyway"):
            asked = replace(asked, items=[item], force=True)
        return go_to(request, "undo-run", start_undo(actor=request.actor, request=asked).public_id)
    context: dict[str, Any] = {"job": job, "asked": asked}
    if job.result:
        changes, conflicts = (linked_page(request, job.result[name], name) for name in ("changes", "conflicts"))
        add_differences(request.actor, list(changes))
        why_left = {code: why for kind in all_kinds() for code, why in kind.why_left.items()}
        for conflict in conflicts:
            conflict |= {"why": why_left.get(conflict["code"]), "labels": list(map(field_label, conflict["fields"]))}
            if conflict["code"] == CHANGED_SINCE and conflict["link"]:
                conflict["later"] = changed_in(request.actor, conflict["id"], conflict["version"])
        context |= {"changes": changes, "conflicts": conflicts}
    return show(request, "undo/run.html", context)
