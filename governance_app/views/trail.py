"""The trail: its events, each one's before and after, and verification."""

from collections.abc import Iterator

from django import forms
from django.db.models import QuerySet
from django.http import HttpResponse, StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.translation import gettext_lazy as _

from governance_app.selectors.targets import changed_by
from governance_app.views.listing import BY_TIME, EventFilters, actor_names, links_to
from rollbook_core.audit import selectors
from rollbook_core.audit.models import Event
from rollbook_core.audit.trail import Change, record
from rollbook_core.audit.verifying import verify
from rollbook_core.base.paging import paginate
from rollbook_core.pages.access import PageRequest, page
from rollbook_core.pages.forms import form_errors
from rollbook_core.pages.responses import show
from rollbook_core.pages.tables import table_page
from rollbook_core.reading.tables.cells import Cell
from rollbook_core.spreadsheets import write_csv
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Role

CSV_COLUMNS = ("id", "at", "actor", "action", "target", "version", "changed", "outcome", "code", "request_id")
CSV_BATCH = 2_000
RECENT = 2_000
"""The action filter suggests the actions of this many latest events. Any other can be typed."""


class HeadForm(forms.Form):
    head = forms.CharField(
        label=_("An earlier head"),
        required=False,
        help_text=_("Paste one that you saved, to check that no event has been cut off since."),
        widget=forms.TextInput({"class": "mono", "autocomplete": "off", "spellcheck": "false"}),
    )


@page(Role.ADMIN, "audit.read")
def trail(request: PageRequest) -> HttpResponse:
    given = EventFilters.given(request)
    table = table_page(request, selectors.events(request.actor, **given), BY_TIME, "-at")
    links = links_to(request, (event.target for event in table.rows))
    context = {
        "table": table,
        "rows": [(event, links.get(event.target)) for event in table.rows],
        "actors": actor_names(),
        "actions": _recent_actions,
    }
    return show(request, "governance/trail.html", context)


def _recent_actions() -> list[str]:
    actions = set(Event.objects.order_by(*selectors.NEWEST_FIRST).values_list("action", flat=True)[:RECENT])
    return sorted(actions | {action.partition(".")[0] for action in actions})


@page(Role.ADMIN, "audit.exported")
def trail_csv(request: PageRequest) -> StreamingHttpResponse:
    events = selectors.events(request.actor, **EventFilters.given(request)).filter(at__lte=timezone.now())
    record(request.actor, Change("audit.exported", ""))
    name = f"{request.actor.tenant.name}-trail-{timezone.now():%Y-%m-%d}.csv"
    return StreamingHttpResponse(
        write_csv(CSV_COLUMNS, _csv_rows(request.actor, events)),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": content_disposition_header(True, name)},
    )


def _csv_rows(actor: Actor, events: QuerySet[Event]) -> Iterator[list[Cell]]:
    cursor = None
    while True:
        with actor.transaction():
            found = paginate(events, selectors.NEWEST_FIRST, cursor=cursor, limit=CSV_BATCH)
        for event in found.rows:
            what: list[Cell] = [event.action, event.target, event.version, " ".join(event.fields), event.outcome]
            yield [event.public_id, event.at.isoformat(), event.actor.name, *what, event.code, event.request_id]
        if (cursor := found.cursor) is None:
            return


@page(Role.ADMIN, "audit.read")
def event_detail(request: PageRequest, id: str) -> HttpResponse:
    event = selectors.access_event(request.actor, id)
    context = {
        "event": event,
        "link": links_to(request, [event.target]).get(event.target),
        "changed": changed_by(request.actor, event),
        "position": selectors.seal_position(event),
    }
    return show(request, "governance/event.html", context)


@page(Role.ADMIN, "audit.verified", transaction=False)
def verification(request: PageRequest) -> HttpResponse:
    """The page loads at once, and then asks for the verdict, which takes as long as the trail is."""
    form, verdict = HeadForm(request.GET), None
    if form.is_valid() and (request.htmx or "head" in request.GET):
        with form_errors(request, form):
            verdict = verify(actor=request.actor, head=form.cleaned_data["head"] or None)
    named = verdict.broken.event if verdict and verdict.broken else ""
    context = {
        "form": form,
        "verdict": verdict,
        "named": selectors.events(request.actor).filter(public_id=named),
        "imports": selectors.events(request.actor, action="tenant.imported").order_by(*selectors.NEWEST_FIRST),
    }
    return show(request, "governance/verification.html", context)
