"""What waits for the chat model, and what it failed at."""

from django.http import HttpResponse

from memory_app.models import Memory
from memory_app.selectors.analysis import backlog, in_state
from memory_app.services.analysis.states import retry_failed
from rollbook_core.pages.access import POST, PageRequest, page
from rollbook_core.pages.responses import go_to, show
from rollbook_core.pages.tables import table_page
from rollbook_core.tenants.models import Role


@page(Role.VIEWER, "memory.read")
def failures(request: PageRequest) -> HttpResponse:
    table = table_page(request, in_state(request.actor, Memory.Analysis.FAILED), {"added": ["id"]}, "-added")
    return show(request, "analysis/backlog.html", {"backlog": backlog(request.actor), "table": table})


@page(Role.ADMIN, "analysis.retried", methods=POST)
def retry(request: PageRequest) -> HttpResponse:
    count = retry_failed(actor=request.actor)
    return go_to(request, "analysis", toast=f"Trying {count:,} {'memory' if count == 1 else 'memories'} again.")
