"""What the pages of undo and erasure share. A result holds ids only, so its items are looked up when it is shown."""

from collections.abc import Sequence
from typing import Any

from django.core.paginator import Page, Paginator

from rollbook.governance.views.links import links_to
from rollbook_core.base.errors import NotFound
from rollbook_core.pages.access import PageRequest
from rollbook_core.pages.tables import Table, table_page
from rollbook_core.tenants.jobs.models import Job
from rollbook_core.tenants.jobs.selectors import access_job

AT_ONCE = 50

Entry = dict[str, Any]


def job_of_kind(request: PageRequest, kind: str, id: str) -> Job:
    with request.actor.transaction():
        job = access_job(request.actor, id)
    if job.kind != kind:
        raise NotFound("There is no job with this id.")
    return job


def earlier_jobs(request: PageRequest, kind: str) -> Table[Job]:
    jobs = Job.objects.filter(kind=kind, payload__dry_run=False).select_related("started_by").defer("checkpoint")
    with request.actor.transaction():
        return table_page(request, jobs, {"started": ["id"]}, "-started", limit=20)


def linked_page(request: PageRequest, entries: Sequence[Entry], name: str) -> "Page[Entry]":
    """The page that `?<name>=` asks for. Each entry gains a `link`, unless its item is gone."""
    page = Paginator(entries, AT_ONCE).get_page(request.GET.get(name))
    links = links_to(request, [entry["id"] for entry in page])
    page.object_list = [entry | {"link": links.get(entry["id"])} for entry in page]
    return page
