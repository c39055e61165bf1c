"""The inbox of proposals, and deciding on one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from django import forms
from django.db.models import QuerySet
from django.http import HttpResponse
from django.utils.translation import gettext, gettext_lazy
from django_stubs_ext import StrOrPromise

from entities_app.models import Proposal
from entities_app.selectors.history import Difference
from entities_app.selectors.proposals import access_proposal, list_proposals, may_decide, show_proposals
from entities_app.selectors.records import readable_types
from entities_app.selectors.showing import load_links
from entities_app.services.proposals import accept_proposal, reject_proposal, withdraw_proposal
from entities_app.views.addresses import reload_or_go_to
from entities_app.views.wording import refusals_on
from rollbook_core.base.errors import Invalid
from rollbook_core.pages.access import POST, PageRequest, page
from rollbook_core.pages.responses import show
from rollbook_core.pages.tables import table_page
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Role

PENDING = Proposal.Status.PENDING
CARDS_AT_ONCE = 25


@dataclass(frozen=True)
class Card:
    proposal: Proposal
    differences: list[Difference]
    stale: list[Difference]
    """What changed under it: from the value that its proposer saw, to the present one."""
    decidable: bool


class DecisionForm(forms.Form):
    reason = forms.CharField(required=False, max_length=500, widget=forms.HiddenInput)
    force = forms.BooleanField(label=gettext_lazy("Force"), required=False)


def to_decide(actor: Actor) -> QuerySet[Proposal]:
    return list_proposals(actor, status=PENDING, owner=None if actor.admin else actor.name)


FOLDERS: dict[str, tuple[StrOrPromise, Callable[[Actor], QuerySet[Proposal]]]] = {
    "yours": (gettext_lazy("For you to decide"), to_decide),
    "waiting": (gettext_lazy("All waiting"), lambda actor: list_proposals(actor, status=PENDING)),
    "sent": (gettext_lazy("Proposed by you"), lambda actor: list_proposals(actor, proposer=actor.name)),
    "decided": (gettext_lazy("Decided"), lambda actor: list_proposals(actor).exclude(status=PENDING)),
}


def cards(actor: Actor, proposals: Sequence[Proposal]) -> list[Card]:
    shown = show_proposals(actor, proposals)
    changed = [[(p, each.proposal.before[p], each.proposal.record.value_at(p)) for p in each.stale] for each in shown]
    links = load_links(actor, (value for paths in changed for _, *values in paths for value in values))
    return [
        Card(
            each.proposal,
            each.differences,
            [Difference(path, links.shown(then), links.shown(now)) for path, then, now in paths],
            may_decide(actor, each.proposal),
        )
        for each, paths in zip(shown, changed, strict=True)
    ]


@page(Role.VIEWER, "proposal.listed")
def inbox(request: PageRequest) -> HttpResponse:
    actor = request.actor
    # An admin decides on all that wait, and a viewer on none.
    hidden = {Role.VIEWER: ("yours", "sent"), Role.EDITOR: ()}.get(actor.role or Role.VIEWER, ("waiting",))
    tabs = {name: label for name, (label, _) in FOLDERS.items() if name not in hidden}
    folder = request.GET.get("show") or next(iter(tabs))
    if folder not in FOLDERS:
        raise Invalid.field("show", f"Choose one of: {', '.join(FOLDERS)}.")
    folder = "yours" if folder == "waiting" and actor.admin else folder
    proposals = FOLDERS[folder][1](actor)
    if record := request.GET.get("record"):
        proposals &= list_proposals(actor, entity=record)
    if type_name := request.GET.get("type"):
        proposals = proposals.filter(entity__type__name=type_name)
    table = table_page(request, proposals, {"age": ["id"]}, "-age", limit=CARDS_AT_ONCE)
    context = {"tabs": tabs, "folder": folder, "types": readable_types(actor), "table": table}
    return show(request, "entities/inbox.html", context | {"cards": cards(actor, table.rows)})


@page(Role.EDITOR, "proposal.accepted", methods=POST)
def accept(request: PageRequest, id: str) -> HttpResponse:
    """If it is refused, its card comes back as it now stands, with the reason."""
    actor, form = request.actor, DecisionForm(request.POST)
    if form.is_valid():
        with refusals_on(request, form):
            accept_proposal(actor=actor, proposal_id=id, **form.cleaned_data)
            return reload_or_go_to(request, "proposals", toast=gettext("Accepted."))
    with actor.transaction():
        (card,) = cards(actor, [access_proposal(actor, id)])
    return show(request, "entities/proposal.html", {"card": card, "decision": form})


@page(Role.EDITOR, "proposal.rejected", methods=POST)
def reject(request: PageRequest, id: str) -> HttpResponse:
    reject_proposal(actor=request.actor, proposal_id=id, reason=_reason(request))
    return reload_or_go_to(request, "proposals", toast=gettext("Rejected."))


@page(Role.EDITOR, "proposal.withdrawn", methods=POST)
def withdraw(request: PageRequest, id: str) -> HttpResponse:
    withdraw_proposal(actor=request.actor, proposal_id=id, reason=_reason(request))
    return reload_or_go_to(request, "proposals", toast=gettext("Withdrawn."))


def _reason(request: PageRequest) -> str:
    form = DecisionForm(request.POST)
    if not form.is_valid():
        raise Invalid.field("reason", str(form.errors["reason"][0]))
    return str(form.cleaned_data["reason"])
