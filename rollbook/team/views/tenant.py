"""The tenant's own page: its quotas, leaving it, and deleting it."""

from django.http import HttpResponse

from rollbook.team.selectors.holdings import allowances, contents
from rollbook.team.services.deletion import delete_tenant
from rollbook.team.views.visitors import go_home
from rollbook_core.pages.access import POST, PageRequest, page
from rollbook_core.pages.responses import show
from rollbook_core.tenants.models import Role


@page(Role.VIEWER, "tenant.read")
def general(request: PageRequest) -> HttpResponse:
    actor = request.actor
    doomed = contents(actor) if actor.role == Role.OWNER else {}
    return show(request, "team/general.html", {"allowances": allowances(actor), "contents": doomed.items()})


@page(Role.OWNER, "tenant.deleted", methods=POST)
def delete(request: PageRequest) -> HttpResponse:
    delete_tenant(actor=request.actor, confirmation=request.POST.get("confirmation", ""))
    return go_home(request, f"{request.actor.tenant.name} is deleted.")
