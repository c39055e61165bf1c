"""Copies of users' text that requests and jobs leave behind: receipts' queries, replies, keys and jobs' data."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.db.models import Q
from django.utils import timezone

from rollbook_core.api.models import NarrowedKey, Reply
from rollbook_core.audit.models import Event, Receipt, ReceiptItem
from rollbook_core.audit.trail import AFTER_ERASURE
from rollbook_core.base.encryption import TOKEN_START, CannotDecrypt
from rollbook_core.base.errors import Erased
from rollbook_core.base.paging import by_key
from rollbook_core.kinds.marks import ERASED, Marks
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.models import Job, Ticket

SEALED = "sealed"
"""In a job's payload, the marks that it still needs."""
ERASE = "governance.erase"
_DATA = ("payload", "checkpoint", "result", "error")
_STOPPED = {
    "code": "erased",
    "detail": "An erasure stopped this job, since its work held what was erased. Leave that out, and start it again.",
}


@dataclass
class Traces:
    receipts: set[int] = field(default_factory=set)
    replies: set[int] = field(default_factory=set)
    keys: set[int] = field(default_factory=set)
    jobs: set[int] = field(default_factory=set)
    involved: set[int] = field(default_factory=set)
    """The jobs that worked on what is erased, whose errors may quote any part of it."""
    hinting: set[str] = field(default_factory=set)
    """The ids of the receipts whose queries may name it, and that stay for review."""

    def find_receipts(self, marks: Marks, since: datetime | None = None) -> None:
        asked = Receipt.objects.exclude(query="")
        served = ReceiptItem.objects.filter(item__in=marks.ids).values("receipt")
        self.receipts |= set(asked.filter(Q(id__in=served) | Q(session__in=marks.ids)).values_list("id", flat=True))
        queries = asked.filter(Q(at__gte=since) if since else Q()).values_list("id", "public_id", "query")
        for id, public_id, query in by_key(queries) if marks.has_text else ():
            if id in self.receipts or marks.named_in(query):
                self.receipts.add(id)
            elif marks.hinted_in(query):
                self.hinting.add(public_id)

    def find(self, marks: Marks, since: datetime | None = None) -> None:
        """Add what holds these marks. With `since`, only later rows are read for their text."""
        self.find_receipts(marks, since)
        replies = Reply.objects.filter(Q(created_at__gte=since) if since else Q()).exclude(status=Erased.status)
        # One that shows a key is encrypted for its caller alone, and goes within a day.
        replies = replies.exclude(body__startswith=TOKEN_START)
        for id, body in by_key(replies.values_list("id", "body"), 100):
            if marks.id_in(body) or marks.named_in(json.loads(body)):
                self.replies.add(id)
        keys = by_key(NarrowedKey.objects.values_list("id", "records", "scopes"))
        self.keys |= {id for id, records, scopes in keys if marks.id_in(records) or marks.named_in(scopes)}
        jobs = Job.objects.filter(Q(finished_at=None) | Q(finished_at__gte=since) if since else Q())
        # An erasure that is still to end needs its payload, and then clears it.
        jobs = jobs.exclude(kind=ERASE, finished_at=None, payload__dry_run=False).exclude(kind=AFTER_ERASURE)
        self.jobs |= {job.id for job in by_key(jobs, 100) if self._holds(job, marks)}

    def counts(self) -> dict[str, int]:
        found = {"receipt_query": self.receipts, "reply": self.replies, "narrowed_key": self.keys, "job": self.jobs}
        return {kind: len(ids) for kind, ids in found.items()}

    def stop_jobs(self) -> None:
        """A worker that has one of them can write nothing more."""
        unfinished = Job.objects.filter(id__in=self.jobs, finished_at=None)
        unfinished.update(status=Job.Status.FAILED, error=_STOPPED, finished_at=timezone.now(), checkpoint={})
        Ticket.objects.filter(job__in=self.jobs).delete()

    def erase(self, marks: Marks) -> None:
        Receipt.objects.filter(id__in=self.receipts).update(query="")
        _erase_replies(self.replies)
        NarrowedKey.objects.filter(id__in=self.keys).delete()
        self.stop_jobs()
        for job in by_key(Job.objects.filter(id__in=self.jobs), 100):
            Job.objects.filter(id=job.id).update(**self._cleared(job, marks))

    def _holds(self, job: Job, marks: Marks) -> bool:
        if job.finished_at is None and (job.id in self.involved or marks.id_in(job.payload)):
            return True
        return any(value != getattr(job, name) for name, value in self._cleared(job, marks).items())

    def _cleared(self, job: Job, marks: Marks) -> dict[str, Any]:
        # A certificate holds ids and our own words, which a customer called "Memory" must not spoil.
        names = ["payload"] if job.kind == ERASE else _DATA
        data = {name: marks.redacted(getattr(job, name)) for name in names if getattr(job, name) is not None}
        return _without_errors(data) if job.id in self.involved else data


def _erase_replies(ids: Collection[int]) -> None:
    """The key stays taken, or a client's retry would write the erased text again."""
    Reply.objects.filter(id__in=ids).update(status=Erased.status, body="null", etag="")


def erase_replies_about(items: Collection[str], marks: Marks) -> int:
    """Those that gave one of these items with the words that have now been struck out of it."""
    about = Marks(ids=items)
    replies = by_key(Reply.objects.exclude(status=Erased.status).values_list("id", "body"), 100) if items else ()
    found = [id for id, body in replies if about.id_in(body) and marks.hinted_in(json.loads(body))]
    _erase_replies(found)
    return len(found)


def marks_of(job: Job) -> Marks | None:
    """None once they are dropped, or the key that sealed them is."""
    try:
        return Marks.unsealed(job.payload[SEALED]) if SEALED in job.payload else None
    except CannotDecrypt:
        return None


def clear_late_receipt(actor: Actor, receipt_id: str) -> None:
    """A read that began before an erasure may write its receipt after it."""
    with actor.transaction():
        receipts = Receipt.objects.filter(public_id=receipt_id)
        receipt = receipts.get()
        served = [receipt.session, *receipt.items.values_list("item", flat=True)]
        erased = Event.objects.filter(target__in=served, action__endswith=".erased", outcome=Event.Outcome.OK)
        waiting = map(marks_of, Job.objects.filter(kind=AFTER_ERASURE, status=Job.Status.QUEUED))
        if erased.exists() or any(marks and marks.named_in(receipt.query) for marks in waiting):
            receipts.update(query="")


def restart_jobs(kinds: Collection[str]) -> None:
    """Have these begin their present step again, since it may rest on what they read of the erased."""
    running = list(Job.objects.filter(kind__in=kinds, status=Job.Status.RUNNING).values_list("id", flat=True))
    Job.objects.filter(id__in=running, status=Job.Status.RUNNING).update(status=Job.Status.QUEUED)
    Ticket.objects.filter(job__in=running).update(due_at=timezone.now(), sent_at=None, leased=False)


def _without_errors(value: Any, key: str = "") -> Any:
    if isinstance(value, list):
        return [_without_errors(item, key) for item in value]
    if not isinstance(value, dict) or value == _STOPPED:
        return value
    if key in ("error", "errors") and "detail" in value:
        return value | {"detail": ERASED}
    return {name: _without_errors(item, name) for name, item in value.items()}
