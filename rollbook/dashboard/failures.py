"""Jobs that failed lately, each with the page where it can be looked into."""

from dataclasses import dataclass
from datetime import timedelta

from django.utils import timezone

from entities_app.services.importing.starting import IMPORT
from knowledge_app.models import DocumentVersion
from knowledge_app.services.removal import RETIRE
from knowledge_app.services.uploads import INGEST
from memory_app.services.analysis.states import ANALYSE
from memory_app.services.archiving import ARCHIVE
from memory_app.services.pairs import COMPARE
from memory_app.services.sessions.closing import PROMOTE
from memory_app.services.sessions.summary import SUMMARISE
from rollbook.governance.erasure.traces import ERASE
from rollbook.governance.undo.services import UNDO
from rollbook_core.pages.access import PageRequest
from rollbook_core.pages.responses import page_url
from rollbook_core.search.graphs import BUILD
from rollbook_core.search.indexing import CATCH_UP
from rollbook_core.tenants.jobs.models import Job

SHOWN_FOR = timedelta(days=7)
MOST_SHOWN = 5
KINDS = {
    INGEST: ("Reading a document", "collections"),
    RETIRE: ("Removing a document", "collections"),
    IMPORT: ("Importing records", "entity-types"),
    ANALYSE: ("Analysing memories", "analysis"),
    COMPARE: ("Comparing memories", "pairs"),
    ARCHIVE: ("Archiving memories", "archive-rules"),
    PROMOTE: ("Closing a session", "sessions"),
    SUMMARISE: ("Summarising a session", "sessions"),
    CATCH_UP: ("Embedding", "providers"),
    BUILD: ("Indexing for large searches", "tenant"),
    UNDO: ("Undo", "undo"),
    ERASE: ("Erasure", "erasure"),
}


@dataclass(frozen=True)
class Failure:
    job: Job
    label: str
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
            label, url = f"Reading {document.title}", page_url(request, "document", document.public_id)
        elif job.kind in (UNDO, ERASE):
            url = page_url(request, f"{name}-run", job.public_id)
        failures.append(Failure(job, label, url))
    return failures, failed.count()
