"""Starting an erasure, and its job: search without locks, delete the bulk in batches, and the rest under locks."""

from collections import Counter
from dataclasses import asdict, dataclass, fields, replace
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone

from governance_app.services.findings import Findings, eraser_classes, with_receipts
from governance_app.services.traces import ERASE, SEALED, Traces, marks_of, restart_jobs
from rollbook_core.audit.trail import AFTER_ERASURE, Change, record
from rollbook_core.base.errors import Invalid
from rollbook_core.kinds.erasing import Eraser, Subject
from rollbook_core.kinds.marks import ERASED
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
    sessions: list[str] | None = None


def start_erasure(*, actor: Actor, request: ErasureRequest) -> Job:
    actor.require_admin()
    with actor.transaction():
        return _start(actor, _subject(actor, request), request.reason, request.dry_run)


def confirm_erasure(*, actor: Actor, preview: Job, reason: str) -> Job:
    """Erase what a dry run was about, as it is now. Confirming it again gives the same job."""
    actor.require_admin()
    with actor.transaction():
        preview = Job.objects.select_for_update(no_key=True).get(id=preview.id)
        if earlier := carried_out_by(preview):
            return earlier
        if not can_confirm(preview):
            raise Invalid("This is no preview that can be carried out: it may have been erased since. Start a new one.")
        job = _start(actor, subject_of(preview), reason, dry_run=False)
        preview.payload["confirmed_as"] = job.public_id
        preview.save(update_fields=["payload"])
        return job


def carried_out_by(preview: Job) -> Job | None:
    jobs = Job.objects.filter(public_id=preview.payload.get("confirmed_as", ""))
    return jobs.exclude(status=Job.Status.FAILED).first()


def can_confirm(job: Job) -> bool:
    outdated = job.payload["scope"] == ERASED or job.payload.get("outdated")
    return job.payload["dry_run"] and job.status == Job.Status.DONE and not outdated


def subject_of(job: Job) -> Subject:
    return Subject(**{each.name: job.payload[each.name] for each in fields(Subject) if each.name in job.payload})


def run_erasure(run: Run) -> dict[str, Any]:
    if "certificate" not in run.job.checkpoint:
        run.starter.require_admin()
        search = _Search(run)
        if run.job.payload["dry_run"]:
            return search.preview()
        search.erase()
    for eraser in eraser_classes():
        eraser.finish(run.system)
    return dict(run.job.checkpoint["certificate"])


def run_after_erasure(run: Run) -> None:
    """No read that the erasure overtook can still be under way."""
    with run.transaction():
        if marks := marks_of(run.job):
            traces = Traces()
            traces.find_receipts(marks, since=run.job.created_at - LONGEST_REQUEST)
            traces.erase(marks)
        drop_seal(run)


def drop_seal(run: Run) -> None:
    Job.objects.filter(id=run.job.id).update(payload={})


def clear_payload(run: Run) -> None:
    """For a job that has failed, and so knows no names to look for in its reason."""
    if not run.job.payload["dry_run"]:
        _keep_ids_only(run.job, reason="", sealed=None)


class _Search:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._began: datetime = timezone.now()
        with run.transaction():
            found = self._found = Findings(subject_of(run.job), run.job.payload.get("gone", ()))
            self._mentions = found.mentions()
        run.report(0.4)
        for eraser in found.erasers if found.marks.has_text else ():
            eraser.read_files(run.system, found.marks.named_in)
        with run.transaction():
            self._traces = Traces(involved=found.jobs())
            self._traces.find(found.marks)
            self._traces.jobs.discard(run.job.id)
        run.report(0.7)

    def preview(self) -> dict[str, Any]:
        job = self._run.job
        with self._run.transaction():
            result = self._result() | {"items": self._found.items()}
            if result["mentions"]:
                job.payload[SEALED] = self._found.marks.sealed()
                job.save(update_fields=["payload"])
            return result

    def erase(self) -> None:
        run, actor, found = self._run, self._run.starter, self._found
        if any(eraser.is_large() for eraser in found.erasers):
            self._erase_ahead()
        traces, before = self._traces, found.marks
        with run.transaction():
            # Jobs lock their own row before any other, so their rows come first here too.
            traces.stop_jobs()
            restart_jobs([kind for eraser in found.erasers for kind in eraser.restarts])
            for eraser in found.erasers:
                eraser.hold()
            for eraser in found.erasers:
                eraser.lock()
            found.search()
            marks = found.marks
            marks.add_texts_of(before)
            traces.involved |= found.jobs()
            traces.find(marks, since=self._began - LONGEST_REQUEST)
            certificate = self._result() | {"erased_at": timezone.now().isoformat().replace("+00:00", "Z")}
            self._outdate_previews()
            traces.erase(marks)
            for eraser in found.erasers:
                eraser.erase(actor)
            reason = marks.struck(marks.redacted(run.job.payload["reason"]))
            _keep_ids_only(run.job, reason=reason, sealed=marks.sealed() if certificate["mentions"] else None)
            watched = {SEALED: marks.sealed(for_review=False)}
            enqueue(actor=actor, kind=AFTER_ERASURE, payload=watched, delay=LONGEST_REQUEST)
            record(actor, Change("erasure.completed", run.job.public_id))
            run.report(0.95, {"certificate": certificate})
        self._clear_late_receipts(certificate)

    def _clear_late_receipts(self, certificate: dict[str, Any]) -> None:
        """Reads take no locks, so they went on until the commit. From then on, each checks its own receipt."""
        run, marks, late = self._run, self._found.marks, Traces()
        with run.transaction():
            late.find_receipts(marks, since=self._began - LONGEST_REQUEST)
            late.erase(marks)
            certificate["erased"]["receipt_query"] += len(late.receipts)
            certificate["mentions"] = with_receipts(certificate["mentions"], late.hinting)
            sealed = marks.sealed() if certificate["mentions"] else None
            _keep_ids_only(run.job, reason=run.job.payload["reason"], sealed=sealed)
            run.report(0.97, {"certificate": certificate})

    def _outdate_previews(self) -> None:
        """Those of which nothing is left to erase. They let go of the names."""
        scope, ids = self._run.job.payload["scope"], self._found.marks.ids
        for preview in Job.objects.filter(kind=ERASE, payload__dry_run=True):
            asked = subject_of(preview)
            named = {*filter(None, [asked.entity]), *asked.memories, *asked.documents, *asked.sessions}
            if named <= ids and asked.scope in (None, scope, ERASED):
                preview.payload.pop(SEALED, None)
                preview.payload["outdated"] = True
                preview.save(update_fields=["payload"])

    def _erase_ahead(self) -> None:
        """The copies go first, since a run that takes over could no longer tell them by the deleted items' text."""
        run, found = self._run, self._found
        with run.transaction():
            self._traces.erase(found.marks)
            run.job.payload["gone"] = found.keep_ids()
            run.job.save(update_fields=["payload"])
            self._count(self._traces.counts())
        self._traces = Traces(involved=self._traces.involved, hinting=self._traces.hinting)
        for eraser in found.erasers:
            while self._erase_batch(eraser):
                pass

    def _erase_batch(self, eraser: Eraser) -> bool:
        with self._run.transaction():
            counts = eraser.erase_ahead(self._run.starter)
            self._count(counts)
        return bool(counts)

    def _count(self, counts: dict[str, int]) -> None:
        self._run.report(0.8, {"erased": self._with_earlier(counts)})

    def _with_earlier(self, counts: dict[str, int]) -> dict[str, int]:
        total = Counter(counts)
        total.update(self._run.job.checkpoint.get("erased", {}))
        return dict(total)

    def _result(self) -> dict[str, Any]:
        counts = self._with_earlier(self._found.counts() | self._traces.counts())
        mentions = with_receipts(self._mentions, self._traces.hinting)
        return {"erased": counts, "mentions": mentions, "dry_run": self._run.job.payload["dry_run"]}


def _start(actor: Actor, subject: Subject, reason: str, dry_run: bool) -> Job:
    job = enqueue(actor=actor, kind=ERASE, payload=asdict(subject) | {"reason": reason, "dry_run": dry_run})
    record(actor, Change("erasure.previewed" if dry_run else "erasure.started", job.public_id))
    return job


def _subject(actor: Actor, request: ErasureRequest) -> Subject:
    given = {each.name: value for each in fields(Subject) if (value := getattr(request, each.name)) is not None}
    if not given:
        raise Invalid("Say what to erase: give entity, scope, memories, sessions or documents.")
    for name, value in given.items():
        if not value:
            raise Invalid.field(name, "This is empty. Fill it in or leave it out.")
    subject = Subject(**given)
    for eraser in eraser_classes():
        subject = eraser.checked(actor, subject)
    return replace(subject, scope=subject.scope and clean_scope(subject.scope))


def _keep_ids_only(job: Job, reason: str, sealed: str | None) -> None:
    """A review needs the names, so they stay, encrypted, until it is over."""
    kept = {name: value for name, value in job.payload.items() if name not in ("gone", SEALED)}
    job.payload = kept | {"scope": kept["scope"] and ERASED, "reason": reason} | ({SEALED: sealed} if sealed else {})
    job.save(update_fields=["payload"])
