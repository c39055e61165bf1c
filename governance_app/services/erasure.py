from dataclasses import asdict, dataclass, field, fields
from datetime import datetime, timedelta
from functools import cached_property
from itertools import chain
from typing import Any

from django.utils import timezone

from entities_app.models import Entity, Upload
from entities_app.selectors.records import access_entity
from entities_app.services import erasing as entities
from entities_app.services.erasing import lock_types, uploads_that_name
from governance_app.services.traces import ERASE, ERASED, Marks, Traces, restart_jobs
from knowledge_app.models import Chunk
from knowledge_app.services import erasing as knowledge
from knowledge_app.services.erasing import find_documents
from knowledge_app.services.originals import release, remove_loose_files
from memory_app.models import Memory, Message
from memory_app.services import erasing as memory
from memory_app.services.analysis.states import ANALYSE
from memory_app.services.erasing import lock_everything, missing_memories
from rollbook_core.audit.trail import Change, record
from rollbook_core.base.errors import Invalid, NotFound
from rollbook_core.search.models import Entry, Vector
from rollbook_core.search.postings import count_postings
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.models import Job
from rollbook_core.tenants.jobs.queueing import enqueue
from rollbook_core.tenants.jobs.runner import Run
from rollbook_core.tenants.models import Agent
from rollbook_core.tenants.scopes import clean_scope

# All that one erasure covers, gathered from the apps.


LISTED = 100


@dataclass(frozen=True)
class Subject:
    """What to erase. Items are named by id, so only `scope` is users' text."""

    entity: str | None = None
    scope: str | None = None
    memories: list[str] = field(default_factory=list)
    documents: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Mention:
    kind: str
    id: str
    why: str
    """It `names` what is erased, was `derived` from it, was once `merged` with it, or is its `source`."""


class Findings:
    """Make and use these inside a transaction."""

    def __init__(self, subject: Subject) -> None:
        self._scope = subject.scope
        family = entities.find_family(subject.entity)
        self.memories = memory.find_memories(named=subject.memories, scope=subject.scope, records=family.ids.values())
        self.records = family.with_proposals(derived_from=self.memories.memories.values())
        self.documents = knowledge.find_documents(subject.documents)
        self._indexed = {
            Entity.KIND: self.records.ids,
            Memory.KIND: self.memories.memories,
            Message.KIND: self.memories.messages,
            Chunk.KIND: self.documents.chunks,
        }
        self._items = {
            Entity.KIND: self.records.ids,
            Memory.KIND: self.memories.memories,
            "session": self.memories.sessions,
            "proposal": self.records.proposals,
            "document": self.documents.documents,
            "archive_rule": self.memories.rules,
        }

    @cached_property
    def marks(self) -> Marks:
        return Marks(
            ids=[id for ids in (*self._indexed.values(), *self._items.values()) for id in ids.values()],
            names=self.records.names(),
            phones=self.records.phones(),
            scope=self._scope,
            texts=self.memories.contents(),
        )

    def items(self) -> list[dict[str, str]]:
        """The first few of each kind, for a preview to show."""
        return [{"kind": kind, "id": id} for kind, ids in self._items.items() for id in sorted(ids.values())[:LISTED]]

    def counts(self) -> dict[str, int]:
        vectors = postings = 0
        for kind, ids in self._indexed.items():
            entries = Entry.objects.filter(kind=kind, item__in=list(ids))
            postings += sum(map(count_postings, entries.values_list("terms", flat=True)))
            vectors += Vector.objects.filter(partition__in=entries.values("partition"), item__in=list(ids)).count()
        counts = self.records.counts() | self.memories.counts() | self.documents.counts()
        return counts | {"vector": vectors, "posting": postings}

    def mentions(self) -> list[dict[str, Any]]:
        """What stays, but that a person should look at. This reads all of the tenant's text."""
        why = {("session", id): "source" for id in self.memories.source_sessions()}
        why |= {(Entity.KIND, id): "derived" for id in entities.derived_records(self.memories.memories.values())}
        why |= {(Entity.KIND, id): "merged" for id in self.records.hosts()}
        if self.marks.has_text:
            agents = Agent.objects.values_list("public_id", "scopes", "description")
            grants = (("agent", id, [[grant["path"] for grant in scopes], about]) for id, scopes, about in agents)
            for kind, id, text in chain(memory.users_text(), entities.users_text(), knowledge.users_text(), grants):
                if (kind, id) not in why and id not in self.marks.ids and self.marks.named_in(text):
                    why[kind, id] = "names"
        return [asdict(Mention(*item, why[item])) for item in sorted(why) if item[1] not in self.marks.ids]


# Starting an erasure, and its job: search without locks, then delete everything in one transaction.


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
