"""What the pages of undo and erasure share. A result holds ids only, so its items are looked up when it is shown."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.core.paginator import Page, Paginator

from entities_app.models import Entity, Proposal
from knowledge_app.models import Document
from memory_app.models import Memory
from memory_app.models.analysis import ArchiveRule
from memory_app.models.sessions import Message, Session
from rollbook_core.base.errors import NotFound
from rollbook_core.pages.access import PageRequest
from rollbook_core.pages.responses import page_url
from rollbook_core.pages.tables import Table, table_page
from rollbook_core.tenants.jobs.models import Job
from rollbook_core.tenants.jobs.selectors import access_job
from rollbook_core.tenants.models import Agent

AT_ONCE = 50

Entry = dict[str, Any]


@dataclass(frozen=True)
class Link:
    label: str
    url: str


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
    ids = defaultdict(list)
    for entry in page:
        ids[entry["kind"]].append(entry["id"])
    links = {id: Link(label, page_url(request, *address)) for id, label, address in _items(ids)}
    page.object_list = [entry | {"link": links.get(entry["id"])} for entry in page]
    return page


def _items(ids: dict[str, list[str]]) -> Iterator[tuple[str, str, tuple[str, ...]]]:
    def rows(model: Any, kind: str, *columns: str) -> Any:
        return model.objects.filter(public_id__in=ids[kind]).values_list("public_id", *columns)

    for id, content in rows(Memory, Memory.KIND, "content"):
        yield id, content, ("memory", id)
    for id, name, *address in rows(Entity, Entity.KIND, "name", "type__name", "key"):
        yield id, name, ("entity", *address)
    for id, name, *address in rows(Proposal, "proposal", "entity__name", "entity__type__name", "entity__key"):
        yield id, f"A change to {name}", ("entity", *address)
    for id, name in rows(Session, "session", "name"):
        yield id, name, ("session", id)
    for id, content, role, session in rows(Message, Message.KIND, "content", "role", "session__public_id"):
        yield id, content or role, ("session", session)
    for id, title in rows(Document, "document", "title"):
        yield id, title, ("document", id)
    for id, name in rows(Agent, "agent", "identity__name"):
        yield id, name, ("agent", id)
    for id, scope in rows(ArchiveRule, "archive_rule", "scope"):
        yield id, scope, ("archive-rules",)
