from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields, replace
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone

from governance_app.services.traces import ERASE, ERASED, Marks, Traces, restart_jobs
from rollbook_core.audit.trail import Change, record
from rollbook_core.base.errors import Invalid
from rollbook_core.kinds import all_kinds, dependants_first
from rollbook_core.kinds.erasing import Eraser, Erasure, Subject, index_counts
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.models import Job
from rollbook_core.tenants.jobs.queueing import enqueue
from rollbook_core.tenants.jobs.runner import Run
from rollbook_core.tenants.scopes import clean_scope

# All that one erasure covers, gathered from the kinds of data.


LISTED = 100


@dataclass(frozen=True)
class Mention:
    kind: str
    id: str
    why: str
    """It `names` what is erased, was `derived` from it, was once `merged` with it, or is its `source`."""


def eraser_classes() -> list[type[Eraser]]:
    """In the order in which they lock and delete."""
    return [kind.eraser for kind in dependants_first() if not isinstance(kind.eraser, str)]


class Findings:
    """Make and use these inside a transaction."""

    def __init__(self, subject: Subject, gone: Iterable[str] = ()) -> None:
        self._erasure = Erasure(subject, frozenset(gone))
        self.erasers = [eraser(self._erasure) for eraser in eraser_classes()]
        self.search()

    def search(self) -> None:
        self._erasure.found.clear()
        self._erasure.sources = set(self._erasure.gone)
        for eraser in reversed(self.erasers):
            eraser.find()
        for eraser in self.erasers:
            eraser.follow()
        self.marks = Marks(
            ids=self._erasure.gone.union(*(ids.values() for ids in self._erasure.found.values())),
            names=(name for eraser in self.erasers for name in eraser.names()),
            phones=(phone for eraser in self.erasers for phone in eraser.phones()),
            scope=self._erasure.subject.scope,
            texts=(text for eraser in self.erasers for text in eraser.texts()),
        )

    def keep_ids(self) -> list[str]:
        """Later searches go on from all that this one found, though it may be gone by then."""
        self._erasure.gone = frozenset(self.marks.ids)
        return sorted(self.marks.ids)

    def jobs(self) -> set[int]:
        return {id for eraser in self.erasers for id in eraser.jobs()}

    def items(self) -> list[dict[str, str]]:
        """The first few of each kind, for a preview to show."""
        found = {kind.name: sorted(self._erasure.found[kind.name].values()) for kind in all_kinds() if kind.listed}
        return [{"kind": kind, "id": id} for kind, ids in found.items() for id in ids[:LISTED]]

    def counts(self) -> dict[str, int]:
        counts = Counter({name: count for eraser in self.erasers for name, count in eraser.counts().items()})
        for kind in (kind.name for kind in all_kinds() if kind.indexed):
            counts.update(index_counts(kind, list(self._erasure.found[kind])))
        return dict(counts)

    def mentions(self) -> list[dict[str, Any]]:
        """What stays, but that a person should look at. This reads all of the tenant's text."""
        why = {item: reason for eraser in self.erasers for item, reason in eraser.mentions().items()}
        for kind in all_kinds():
            for id, text in kind.users_text() if kind.users_text and self.marks.has_text else ():
                if (kind.name, id) not in why and id not in self.marks.ids and self.marks.named_in(text):
                    why[kind.name, id] = "names"
        return [asdict(Mention(*item, why[item])) for item in sorted(why) if item[1] not in self.marks.ids]


# Starting an erasure, and its job: search without locks, delete the bulk in batches, and the rest under locks.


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
    for eraser in eraser_classes():
        eraser.finish(run.system)
    return dict(run.job.checkpoint["certificate"])


def clear_payload(run: Run) -> None:
    """For a job that has failed, and so knows no names to look for in its reason."""
    if not run.job.payload["dry_run"]:
        _keep_ids_only(run.job, reason="")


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
        with self._run.transaction():
            return self._result() | {"items": self._found.items()}

    def erase(self) -> None:
        run, actor, traces, found = self._run, self._run.starter, self._traces, self._found
        if any(eraser.is_large() for eraser in found.erasers):
            self._erase_ahead()
        before = found.marks
        with run.transaction():
            # Jobs lock their own row before any other, so their rows come first here too.
            traces.stop_jobs()
            restart_jobs([kind for eraser in found.erasers for kind in eraser.restarts])
            for eraser in found.erasers:
                eraser.hold()
            for eraser in found.erasers:
                eraser.lock()
            found.search()
            found.marks.add_texts_of(before)
            traces.involved |= found.jobs()
            traces.find(found.marks, since=self._began - LONGEST_REQUEST)
            certificate = self._result() | {"erased_at": timezone.now().isoformat().replace("+00:00", "Z")}
            traces.erase(found.marks)
            for eraser in found.erasers:
                eraser.erase(actor)
            _keep_ids_only(run.job, reason=found.marks.redacted(run.job.payload["reason"]))
            record(actor, Change("erasure.completed", run.job.public_id))
            run.report(0.95, {"certificate": certificate})

    def _erase_ahead(self) -> None:
        """The copies go first, since a run that takes over could no longer tell them by the deleted items' text."""
        run, found = self._run, self._found
        with run.transaction():
            self._traces.erase(found.marks)
            run.job.payload["gone"] = found.keep_ids()
            run.job.save(update_fields=["payload"])
            self._count(self._traces.counts())
        self._traces = Traces(involved=self._traces.involved)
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
    subject = Subject(**given)
    for eraser in eraser_classes():
        subject = eraser.checked(actor, subject)
    return replace(subject, scope=subject.scope and clean_scope(subject.scope))


def _keep_ids_only(job: Job, reason: str) -> None:
    payload = job.payload | {"scope": job.payload["scope"] and ERASED, "reason": reason}
    payload.pop("gone", None)
    Job.objects.filter(id=job.id).update(payload=payload)
