"""Starting an erasure, and its job: search without locks, then delete everything in one transaction."""

from dataclasses import asdict, dataclass, fields
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone

from entities_app.models import Upload
from entities_app.selectors.records import access_entity
from entities_app.services.erasing import lock_types, uploads_that_name
from knowledge_app.services.erasing import find_documents
from knowledge_app.services.originals import release, remove_loose_files
from memory_app.services.analysis.states import ANALYSE
from memory_app.services.erasing import lock_everything, missing_memories
from rollbook.governance.erasure.findings import Findings, Subject
from rollbook.governance.erasure.marks import ERASED
from rollbook.governance.erasure.traces import ERASE, Traces, restart_jobs
from rollbook_core.audit.trail import Change, record
from rollbook_core.base.errors import Invalid, NotFound
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.models import Job
from rollbook_core.tenants.jobs.queueing import enqueue
from rollbook_core.tenants.jobs.runner import Run
from rollbook_core.tenants.scopes import clean_scope

LONGEST_REQUEST = timedelta(minutes=5)
"""A row may bear a time this long before its commit."""


@dataclass(frozen=True)
class ErasureRequest:
    """All that are given are erased."""

    entity: str | None = None
    """`type/key`."""
    scope: str | None = None
    memories: list[str] | None = None
    documents: list[str] | None = None
    reason: str = ""
    dry_run: bool = False


def start_erasure(*, actor: Actor, request: ErasureRequest) -> Job:
    actor.require_admin()
    with actor.transaction():
        return _start(actor, _subject(actor, request), request.reason, request.dry_run)


def confirm_erasure(*, actor: Actor, preview: Job, reason: str) -> Job:
    """Erase what a dry run was about, as it is now."""
    actor.require_admin()
    if not can_confirm(preview):
        raise Invalid("This is no preview that can be carried out. Start a new one.")
    with actor.transaction():
        return _start(actor, subject_of(preview), reason, dry_run=False)


def can_confirm(job: Job) -> bool:
    return job.payload["dry_run"] and job.status == Job.Status.DONE and job.payload["scope"] != ERASED


def subject_of(job: Job) -> Subject:
    return Subject(**{each.name: job.payload[each.name] for each in fields(Subject)})


def run_erasure(run: Run) -> dict[str, Any]:
    if "certificate" not in run.job.checkpoint:
        run.starter.require_admin()
        search = _Search(run)
        if run.job.payload["dry_run"]:
            return search.preview()
        search.erase()
    # If the storage is away this raises, so the job is done only once the files are gone too.
    remove_loose_files(run.system)
    return dict(run.job.checkpoint["certificate"])


def clear_payload(run: Run) -> None:
    """For a job that has failed, and so knows no names to look for in its reason."""
    if not run.job.payload["dry_run"]:
        _keep_ids_only(run.job, reason="")


class _Search:
    def __init__(self, run: Run) -> None:
        self._run, self._subject = run, subject_of(run.job)
        self._began: datetime = timezone.now()
        with run.transaction():
            self._found = Findings(self._subject)
            marks = self._found.marks
            involved = self._found.records.imports() | self._found.documents.jobs()
            self._mentions = self._found.mentions()
        run.report(0.4)
        self._uploads = uploads_that_name(run.system, marks.named_in) if marks.has_text else []
        self._traces = Traces(involved=involved | {upload.job_id for upload in self._uploads if upload.job_id})
        with run.transaction():
            self._traces.find(marks)
            self._traces.jobs.discard(run.job.id)
        run.report(0.7)

    def preview(self) -> dict[str, Any]:
        with self._run.transaction():
            return self._result() | {"items": self._found.items()}

    def erase(self) -> None:
        run, actor, traces = self._run, self._run.starter, self._traces
        with run.transaction():
            # Jobs lock their own row before any other, so their rows come first here too.
            traces.stop_jobs()
            restart_jobs([ANALYSE])
            uploads = Upload.objects.filter(id__in=[upload.id for upload in self._uploads])
            importing = {upload.job_id for upload in uploads.select_for_update() if upload.job_id}
            lock_everything()
            lock_types()
            self._found.documents.lock()
            found = self._found = Findings(self._subject)
            traces.involved |= importing | found.documents.jobs()
            traces.find(found.marks, since=self._began - LONGEST_REQUEST)
            certificate = self._result() | {"erased_at": timezone.now().isoformat().replace("+00:00", "Z")}
            traces.erase(found.marks)
            found.memories.erase(actor)
            found.records.erase(actor)
            found.documents.erase(actor)
            release(actor, uploads.values_list("path", flat=True))
            uploads.delete()
            _keep_ids_only(run.job, reason=found.marks.redacted(run.job.payload["reason"]))
            record(actor, Change("erasure.completed", run.job.public_id))
            run.report(0.95, {"certificate": certificate})

    def _result(self) -> dict[str, Any]:
        counts = self._found.counts() | self._traces.counts() | {"upload": len(self._uploads)}
        return {"erased": counts, "mentions": self._mentions, "dry_run": self._run.job.payload["dry_run"]}


def _start(actor: Actor, subject: Subject, reason: str, dry_run: bool) -> Job:
    job = enqueue(actor=actor, kind=ERASE, payload=asdict(subject) | {"reason": reason, "dry_run": dry_run})
    record(actor, Change("erasure.previewed" if dry_run else "erasure.started", job.public_id))
    return job


def _subject(actor: Actor, request: ErasureRequest) -> Subject:
    given = {each.name: value for each in fields(Subject) if (value := getattr(request, each.name)) is not None}
    if not given:
        raise Invalid("Say what to erase: give entity, scope, memories or documents.")
    for name, value in given.items():
        if not value:
            raise Invalid.field(name, "This is empty. Fill it in or leave it out.")
    memories, documents = request.memories or [], request.documents or []
    missing = {
        "memories": missing_memories(memories),
        "documents": set(documents) - set(find_documents(documents).documents.values()),
    }
    for name, ids in missing.items():
        if ids:
            message = f"There is none with the id {min(ids)}. It may have been erased already."
            raise NotFound(f"{name}: {message}", errors={name: [message]})
    entity = access_entity(actor, request.entity).public_id if request.entity else None
    return Subject(entity, request.scope and clean_scope(request.scope), memories, documents)


def _keep_ids_only(job: Job, reason: str) -> None:
    payload = job.payload | {"scope": job.payload["scope"] and ERASED, "reason": reason}
    Job.objects.filter(id=job.id).update(payload=payload)
