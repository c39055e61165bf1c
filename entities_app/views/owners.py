"""Who owns how much, and moving all of it to someone else."""

from dataclasses import dataclass, field

from django import forms
from django.db.models import Count
from django.http import HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from entities_app.selectors.owners import possible_owners
from entities_app.selectors.records import current_records, readable_types
from entities_app.services.transfer import transfer_all
from entities_app.views.actions import owner_choices
from entities_app.views.wording import refusals_on
from rollbook_core.audit.trail import Cause
from rollbook_core.base.errors import NotFound
from rollbook_core.pages.access import FORM, PageRequest, page
from rollbook_core.pages.responses import go_to, show
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Identity, Role


@dataclass
class Holdings:
    owner: Identity
    retired: bool
    """A disabled agent, or a member who may no longer edit."""
    records: dict[str, int] = field(default_factory=dict)
    """By the name of their type."""
    roles: list[str] = field(default_factory=list)


def holdings(actor: Actor) -> dict[str, Holdings]:
    """By owner. Those who can no longer act come first."""
    able = set(possible_owners().values_list("id", flat=True))
    found = {each.name: Holdings(each, each.id not in able) for each in Identity.objects.order_by("name")}
    counts = current_records(actor).values_list("owner__name", "type__name").annotate(Count("id"))
    for owner, type_name, count in counts.order_by("type__name"):
        found[owner].records[type_name] = count
    for each in readable_types(actor):
        if each.default_owner:
            found[each.default_owner.name].roles.append(_("every new %(type)s") % {"type": each.name})
        for owned in each.fields.values():
            if owned.owner in found:
                found[owned.owner].roles.append(_("%(field)s of %(type)s") % {"field": owned.name, "type": each.name})
    holding = sorted((each for each in found.values() if each.records or each.roles), key=lambda h: not h.retired)
    return {each.owner.name: each for each in holding}


@page(Role.ADMIN, "entity.listed")
def owner_list(request: PageRequest) -> HttpResponse:
    return show(request, "entities/owners.html", {"rows": holdings(request.actor).values()})


@page(Role.ADMIN, "entity.transferred", methods=FORM)
def move_records(request: PageRequest) -> HttpResponse:
    """`?owner=` is who gives them up."""
    giver, form = request.GET.get("owner", ""), forms.Form(request.POST if request.method == "POST" else None)
    with request.actor.transaction():
        held = holdings(request.actor).get(giver)
        takers = owner_choices(blank=_("Choose an agent or a member"), without=giver)
    if held is None:
        raise NotFound("Nobody of this name owns anything.")
    types = [(name, f"{name} ({count:,})") for name, count in held.records.items()]
    everything = ("", _("Of every type (%(values)s)") % {"values": f"{sum(held.records.values()):,}"})
    form.fields["type"] = forms.ChoiceField(label=_("Records"), required=False, choices=[everything, *types])
    form.fields["to"] = forms.ChoiceField(label=_("New owner"), choices=takers)
    form.fields["reason"] = forms.CharField(label=_("Reason"), required=False, max_length=500)
    if form.is_valid():
        taker, type_name, reason = (form.cleaned_data[name] for name in ("to", "type", "reason"))
        with refusals_on(request, form):
            moved = transfer_all(
                actor=request.actor, giver=giver, taker=taker, type_name=type_name or None, cause=Cause(reason=reason)
            )
            toast = ngettext("Moved %(number)s record to %(taker)s.", "Moved %(number)s records to %(taker)s.", moved)
            return go_to(request, "entity-owners", toast=toast % {"number": f"{moved:,}", "taker": taker})
    return show(request, "entities/move.html", {"held": held, "form": form})
