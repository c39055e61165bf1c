"""What an agent changed, was refused, read and owns."""

from django.http import HttpResponse

from entities_app.selectors.records import loaded
from rollbook.team.selectors.agents import agent_with_id
from rollbook.team.selectors.members import records_of
from rollbook_core.audit.selectors import events, receipts
from rollbook_core.pages.access import PageRequest, page
from rollbook_core.pages.responses import show
from rollbook_core.pages.tables import table_page
from rollbook_core.tenants.models import Role

BY_TIME = {"at": ["at", "id"]}
RECORD_SORTS = {"name": ["sort_name", "id"], "changed": ["updated_at", "id"]}


@page(Role.ADMIN, "audit.read")
def activity(request: PageRequest, id: str) -> HttpResponse:
    agent = agent_with_id(request.actor, id)
    found = events(request.actor, actor=agent.name, outcome=request.GET.get("outcome") or None)
    table = table_page(request, found, BY_TIME, "-at")
    return show(request, "team/agent_activity.html", {"agent": agent, "table": table})


@page(Role.ADMIN, "receipt.read")
def reads(request: PageRequest, id: str) -> HttpResponse:
    agent = agent_with_id(request.actor, id)
    table = table_page(request, receipts(request.actor).filter(actor=agent.identity), BY_TIME, "-at")
    return show(request, "team/agent_reads.html", {"agent": agent, "table": table})


@page(Role.ADMIN, "entity.read")
def owned_records(request: PageRequest, id: str) -> HttpResponse:
    agent = agent_with_id(request.actor, id)
    records = records_of(request.actor, agent.identity)
    context = {
        "agent": agent,
        "count": records.count(),
        "table": table_page(request, loaded(records), RECORD_SORTS, "-changed"),
    }
    return show(request, "team/agent_records.html", context)
