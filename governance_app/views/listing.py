"""What the governance pages share: their filters, and the items that an id stands for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django import forms
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet

from governance_app.selectors.targets import targets
from rollbook_core.audit.models import Event
from rollbook_core.base.errors import Invalid, NotFound
from rollbook_core.pages.access import PageRequest
from rollbook_core.pages.responses import page_url
from rollbook_core.pages.tables import Table, table_page
from rollbook_core.tenants.jobs.models import Job
from rollbook_core.tenants.jobs.selectors import access_job
from rollbook_core.tenants.models import Identity


@dataclass(frozen=True)
class Link:
    label: str
    url: str


def links_to(request: PageRequest, ids: Iterable[str]) -> dict[str, Link]:
    """The pages of those of these items that still exist."""
    found = targets(request.actor, ids)
    return {id: Link(each.label, page_url(request, each.page, *each.parts)) for id, each in found.items()}


# What the pages of undo and erasure share. A result holds ids only, so its items are looked up when it is shown.


AT_ONCE = 50

Entry = dict[str, Any]


def job_of_kind(request: PageRequest, kind: str, id: str) -> Job:
    with request.actor.transaction():
        job = access_job(request.actor, id)
    if job.kind != kind:
        raise NotFound("There is no job with this id.")
    return job


def earlier_jobs(request: PageRequest, kind: str) -> Table[Job]:
    jobs = Job.objects.filter(kind=kind, payload__dry_run=False).exclude(payload__has_key="reviews")
    jobs = jobs.select_related("started_by").defer("checkpoint")
    with request.actor.transaction():
        return table_page(request, jobs, {"started": ["id"]}, "-started", limit=20)


def linked_page(request: PageRequest, entries: Sequence[Entry], name: str) -> "Page[Entry]":
    """The page that `?<name>=` asks for. Each entry gains a `link`, unless its item is gone."""
    page = Paginator(entries, AT_ONCE).get_page(request.GET.get(name))
    links = links_to(request, [entry["id"] for entry in page])
    page.object_list = [entry | {"link": links.get(entry["id"])} for entry in page]
    return page


BY_TIME = {"at": ["at", "id"]}


class Filters(forms.Form):
    actor = forms.CharField(required=False)
    since = forms.DateTimeField(required=False)
    until = forms.DateTimeField(required=False)

    @classmethod
    def given(cls, request: PageRequest) -> dict[str, Any]:
        form = cls(request.GET)
        for name, messages in form.errors.items():
            raise Invalid.field(name, str(messages[0]))
        found = {name: value for name, value in form.cleaned_data.items() if value}
        if "until" in found and len(request.GET["until"].strip()) <= len("2025-03-01"):
            # A day includes its last moment.
            found["until"] += timedelta(days=1) - timedelta.resolution
        return found


class EventFilters(Filters):
    action = forms.CharField(required=False)
    target = forms.CharField(required=False)
    outcome = forms.ChoiceField(choices=Event.Outcome.choices, required=False)
    request_id = forms.CharField(required=False)


class ReceiptFilters(Filters):
    item = forms.CharField(required=False)
    session = forms.CharField(required=False)


def actor_names() -> QuerySet[Identity, str]:
    return Identity.objects.order_by("name").values_list("name", flat=True)
