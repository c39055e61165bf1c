"""A tenant's first page: what it holds, its activity by day, the jobs that failed, and what waits for someone."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import reduce
from operator import or_
from typing import Any, cast

from django.core.cache.backends.locmem import LocMemCache
from django.db.models import Count, Q, QuerySet
from django.db.models.functions import TruncDate
from django.http import HttpResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django_stubs_ext import StrOrPromise

from dashboard_app.views.connect import connect_card
from entities_app.selectors.records import current_records
from entities_app.services.importing.running import IMPORT
from entities_app.views.proposals import to_decide
from governance_app.services.masking import has_chosen_masking
from governance_app.services.traces import ERASE
from governance_app.services.undo import UNDO
from knowledge_app.models import DocumentVersion
from knowledge_app.selectors import readable_documents
from knowledge_app.services.removal import RETIRE
from knowledge_app.services.uploads import INGEST
from memory_app.models import Memory
from memory_app.selectors.memories import NEWEST_FIRST, memories_in
from memory_app.selectors.sessions import list_sessions
from memory_app.selectors.tidying import in_state, list_pairs
from memory_app.services.analysis.states import ANALYSE
from memory_app.services.archiving import ARCHIVE
from memory_app.services.pairs import COMPARE
from memory_app.services.sessions.closing import PROMOTE
from memory_app.services.sessions.summary import SUMMARISE
from rollbook_core.audit.models import Event
from rollbook_core.audit.selectors import events, receipts
from rollbook_core.base.errors import Invalid
from rollbook_core.pages.access import PageRequest, page
from rollbook_core.pages.responses import page_url, show
from rollbook_core.pages.templatetags.components import Bar, bars_by_day
from rollbook_core.providers.models import Provider
from rollbook_core.search.graphs import BUILD
from rollbook_core.search.indexing import CATCH_UP
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.models import Job
from rollbook_core.tenants.models import ApiKey, Role, User
from rollbook_core.tenants.quotas import METERS, Resource, limit_of
from team_app.selectors import Allowance, list_invitations, list_members, no_way_back

WRITTEN_KINDS = ("memory", "session", "message", "entity", "proposal", "document")
# An event has the time at which it was made, and may commit a little later.
SETTLES_AFTER = timedelta(minutes=10)

_WRITE = Q(outcome=Event.Outcome.OK) & reduce(or_, (Q(action__startswith=f"{kind}.") for kind in WRITTEN_KINDS))
# A day that is over no longer changes, so a process counts it once, and a visit reads only today's rows.
_past_days = LocMemCache("activity", {"TIMEOUT": 24 * 3600, "OPTIONS": {"MAX_ENTRIES": 50_000}})

Counts = dict[str, int]


@dataclass(frozen=True)
class Series:
    bars: list[Bar]

    @property
    def total(self) -> int:
        return sum(bar.value for bar in self.bars)


def activity(actor: Actor, days: int) -> dict[str, Series]:
    """`writes`, `recalls` and `refusals` on the last `days` days in UTC, today included."""
    actor.require_admin()
    now = timezone.now()
    period = [now.date() - timedelta(days=back) for back in reversed(range(days))]
    keys = {day: f"{actor.tenant.id}/{day}" for day in period}
    counts: dict[date, Counts] = {day: known for day in period if (known := _past_days.get(keys[day])) is not None}
    missing = [day for day in period if day not in counts]
    fresh = _counted(actor, datetime.combine(missing[0], time.min, UTC))
    for day in missing:
        counts[day] = fresh.get(day, {})
        if day < (now - SETTLES_AFTER).date():
            _past_days.set(keys[day], counts[day])
    return {
        name: Series(bars_by_day({day: counts[day].get(name, 0) for day in period}, period[0], days))
        for name in ("writes", "recalls", "refusals")
    }


def _counted(actor: Actor, since: datetime) -> dict[date, Counts]:
    refused = Q(outcome=Event.Outcome.DENIED)
    rows = [
        *_by_day(events(actor, since=since), writes=Count("id", filter=_WRITE), refusals=Count("id", filter=refused)),
        *_by_day(receipts(actor, since=since), recalls=Count("*")),
    ]
    counts: dict[date, Counts] = {}
    for row in rows:
        counts.setdefault(row.pop("day"), {}).update(row)
    return counts


def _by_day(rows: QuerySet[Any], **figures: Count) -> list[dict[str, Any]]:
    return list(rows.prefetch_related(None).values(day=TruncDate("at", tzinfo=UTC)).annotate(**figures).order_by())


SHOWN_FOR = timedelta(days=7)
MOST_SHOWN = 5
KINDS = {
    INGEST: (gettext_lazy("Reading a document"), "collections"),
    RETIRE: (gettext_lazy("Removing a document"), "collections"),
    IMPORT: (gettext_lazy("Importing records"), "entity-types"),
    ANALYSE: (gettext_lazy("Analysing memories"), "analysis"),
    COMPARE: (gettext_lazy("Comparing memories"), "pairs"),
    ARCHIVE: (gettext_lazy("Archiving memories"), "archive-rules"),
    PROMOTE: (gettext_lazy("Closing a session"), "sessions"),
    SUMMARISE: (gettext_lazy("Summarising a session"), "sessions"),
    CATCH_UP: (gettext_lazy("Embedding"), "providers"),
    BUILD: (gettext_lazy("Indexing for large searches"), "tenant"),
    UNDO: (gettext_lazy("Undo"), "undo"),
    ERASE: (gettext_lazy("Erasure"), "erasure"),
}


@dataclass(frozen=True)
class Failure:
    """A job that failed lately, with the page where it can be looked into."""

    job: Job
    label: StrOrPromise
    url: str


def recent_failures(request: PageRequest) -> tuple[list[Failure], int]:
    """The latest few, and how many there are. As in the API, a job is seen by whoever started it, and by admins."""
    actor = request.actor
    failed = Job.objects.filter(status=Job.Status.FAILED, finished_at__gte=timezone.now() - SHOWN_FOR)
    if not actor.admin:
        failed = failed.filter(started_by=actor.identity)
    jobs = list(failed.select_related("started_by").order_by("-finished_at")[:MOST_SHOWN])
    documents = {v.job_id: v.document for v in DocumentVersion.objects.filter(job__in=jobs).select_related("document")}
    failures = []
    for job in jobs:
        label, name = KINDS.get(job.kind, (job.kind, "tenant"))
        url = page_url(request, name)
        if document := documents.get(job.id):
            label, url = (
                _("Reading %(title)s") % {"title": document.title},
                page_url(request, "document", document.public_id),
            )
        elif job.kind in (UNDO, ERASE):
            url = page_url(request, f"{name}-run", job.payload.get("reviews", job.public_id))
        failures.append(Failure(job, label, url))
    return failures, failed.count()


@dataclass(frozen=True)
class ModelTrouble:
    """Work that a model keeps failing at. It waits or is set aside, so no job fails."""

    providers: list[Provider]
    analyses: int
    embedding_waits: bool


def _model_trouble(actor: Actor) -> ModelTrouble | None:
    failing = list(Provider.objects.filter(failure__isnull=False).order_by("name"))
    analyses = in_state(actor, Memory.Analysis.FAILED).count()
    waits = Job.objects.filter(kind=CATCH_UP, status=Job.Status.QUEUED, checkpoint__wary=True).exists()
    return ModelTrouble(failing, analyses, waits) if failing or analyses or waits else None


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
        "trouble": _model_trouble(actor) if actor.admin else None,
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
        (_("Connect an agent"), _("Create one, then run a snippet with its key."), "agent-new", used),
        (_("Store a memory"), _("From an agent, or by hand."), "memory-new", counts["memories"] > 0),
        (_("Try a recall"), _("See what an agent would get, and why."), "playground", receipts(actor).exists()),
        (_("Add a document"), _("Agents answer from it, with citations."), "collections", counts["documents"] > 0),
        (_("Mask secrets"), _("Keep card numbers and passwords out of memory."), "masking", has_chosen_masking(actor)),
        (_("Invite a teammate"), _("As a viewer, an editor or an admin."), "members", joined),
    ]
    locked_out = no_way_back(cast(User, request.user))
    password = Step(_("Set a password"), _("So that you can sign in again."), reverse("account"), not locked_out)
    return [*(Step(title, hint, page_url(request, name), done) for title, hint, name, done in steps), password]


def _nearly_full(actor: Actor) -> list[Allowance]:
    limited = [(resource, limit) for resource in Resource if (limit := limit_of(actor.tenant, resource)) is not None]
    return [each for resource, limit in limited if (each := Allowance(resource, METERS[resource](), limit)).nearly_full]
