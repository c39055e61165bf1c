"""A tenant's first page: what it holds, what is going on, and what waits for someone."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpResponse

from entities_app.selectors.records import current_records
from entities_app.views.proposals import to_decide
from knowledge_app.selectors import readable_documents
from memory_app.models import Memory
from memory_app.selectors.memories import NEWEST_FIRST, memories_in
from memory_app.selectors.pairs import list_pairs
from memory_app.selectors.sessions import list_sessions
from rollbook.dashboard.activity import activity
from rollbook.dashboard.connect import connect_card
from rollbook.dashboard.failures import recent_failures
from rollbook.team.selectors.holdings import Allowance
from rollbook.team.selectors.members import list_invitations, list_members
from rollbook_core.audit.selectors import receipts
from rollbook_core.base.errors import Invalid
from rollbook_core.pages.access import PageRequest, page
from rollbook_core.pages.responses import page_url, show
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import ApiKey, Role
from rollbook_core.tenants.quotas import METERS, Resource, limit_of

PERIODS = ("7", "30", "90")
USUAL_PERIOD = "30"
MOST_LISTED = 5


@dataclass(frozen=True)
class Step:
    title: str
    hint: str
    url: str
    done: bool


@page(Role.VIEWER, "tenant.read")
def overview(request: PageRequest) -> HttpResponse:
    actor, days = request.actor, request.GET.get("days", USUAL_PERIOD)
    if days not in PERIODS:
        raise Invalid.field("days", f"Choose one of: {', '.join(PERIODS)}.")
    context: dict[str, Any] = {"periods": PERIODS, "days": days, "activity": actor.admin and activity(actor, int(days))}
    if request.htmx.target == "activity":
        return show(request, "dashboard/overview.html", context)

    memories = memories_in(actor, actor.grants.readable).filter(status=Memory.Status.ACTIVE)
    counts = {
        "memories": memories.count(),
        "entities": current_records(actor).filter(archived=False).count(),
        "documents": readable_documents(actor).count(),
        "sessions": list_sessions(actor, closed=False).count(),
        "proposals": to_decide(actor).count(),
        "pairs": list_pairs(actor).count(),
    }
    failures, counts["failures"] = recent_failures(request)
    steps = _first_steps(request, counts) if actor.admin else []
    context |= {
        "counts": counts,
        "latest": memories.select_related("author").order_by(*NEWEST_FIRST)[:MOST_LISTED],
        "proposals": to_decide(actor).order_by("-id")[:MOST_LISTED],
        "failures": failures,
        "quotas": _nearly_full(actor),
        "steps": steps,
        "steps_done": sum(step.done for step in steps),
        "connected": steps[0].done if steps else bool(counts["memories"]),
    }
    return show(request, "dashboard/overview.html", context | connect_card(request))


def _first_steps(request: PageRequest, counts: dict[str, int]) -> list[Step]:
    """Each is ticked by what the tenant holds, so there is nothing to store or dismiss."""
    actor = request.actor
    used = ApiKey.objects.filter(tenant=actor.tenant).exclude(last_used_at=None).exists()
    joined = list_members(actor).count() > 1 or list_invitations(actor).exists()
    steps = [
        ("Connect an agent", "Create one, then run a snippet with its key.", "agent-new", used),
        ("Store a memory", "From an agent, or by hand.", "memory-new", counts["memories"] > 0),
        ("Try a recall", "See what an agent would get, and why.", "playground", receipts(actor).exists()),
        ("Add a document", "Agents answer from it, with citations.", "collections", counts["documents"] > 0),
        ("Invite a teammate", "As a viewer, an editor or an admin.", "members", joined),
    ]
    return [Step(title, hint, page_url(request, name), done) for title, hint, name, done in steps]


def _nearly_full(actor: Actor) -> list[Allowance]:
    limited = [(resource, limit) for resource in Resource if (limit := limit_of(actor.tenant, resource)) is not None]
    return [each for resource, limit in limited if (each := Allowance(resource, METERS[resource](), limit)).nearly_full]
