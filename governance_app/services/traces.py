import json
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import regex
from django.db.models import Q
from django.utils import timezone

from rollbook_core.api.models import NarrowedKey, Reply
from rollbook_core.audit.models import Receipt, ReceiptItem
from rollbook_core.base.errors import Erased
from rollbook_core.base.paging import by_key
from rollbook_core.search.spellings import simplified
from rollbook_core.search.words import SPACED, fold, normalise
from rollbook_core.tenants.jobs.models import Job, Ticket
from rollbook_core.tenants.scopes import ROOT

# Recognising what is being erased in text that has no link to it. Marks live in memory only.


ERASED = "[erased]"
FEWEST_DIGITS = 7
"""A shorter number is too common to stand for a phone."""
NATIONAL_DIGITS = 9
"""As many of a phone number's last digits as stay the same with and without its country."""

_ID = re.compile(r"[a-z]{3,4}_[0-9a-v]{24}")
_OWN_KEY = re.compile(r"[a-z_]+")
_PART = regex.compile(r"\p{Han}|[[\p{L}\p{M}\p{N}]--\p{Han}]+", regex.V1)
_SPACED = regex.compile(SPACED, regex.V1)


class Marks:
    """Names match as whole words, whatever their letter case, accents and punctuation. `texts` match only whole."""

    def __init__(
        self,
        *,
        ids: Collection[str] = (),
        names: Iterable[str] = (),
        phones: Iterable[str] = (),
        scope: str | None = None,
        texts: Iterable[str] = (),
    ) -> None:
        self.ids = set(ids)
        # A lone word, such as "active", is also what our own answers say.
        self._texts = {hash(plain) for plain in map(_plain, texts) if plain and not _OWN_KEY.fullmatch(plain)}
        patterns = {_name(_plain(name)) for name in names if name.strip()}
        patterns |= {
            r"[ ().\-]{0,2}".join(each[-NATIONAL_DIGITS:]) + r"(?!\d)" for each in phones if len(each) >= FEWEST_DIGITS
        }
        self._names = regex.compile("|".join(sorted(patterns)), regex.V1) if patterns else None
        self._scope = (
            None if scope in (None, ROOT) else re.compile(rf"(?<![\w/]){re.escape(scope or '')}(?![\w%@-]|\.\w)")
        )

    def add_texts_of(self, earlier: "Marks") -> None:
        self._texts |= earlier._texts

    @property
    def has_text(self) -> bool:
        return bool(self._texts or self._names or self._scope)

    def named_in(self, value: Any) -> bool:
        """Whether any string in a JSON value, key or not, holds a mark other than an id."""
        return self.has_text and any(map(self._in_text, _strings(value)))

    def id_in(self, value: Any) -> bool:
        return any(not self.ids.isdisjoint(_ID.findall(text)) for text in _strings(value))

    def redacted(self, value: Any) -> Any:
        """The same JSON value, with each string that holds a mark replaced. Keys that code reads stay."""
        if isinstance(value, dict):
            return {k if _OWN_KEY.fullmatch(k) else self.redacted(k): self.redacted(v) for k, v in value.items()}
        if isinstance(value, list):
            return [self.redacted(item) for item in value]
        return ERASED if isinstance(value, str) and self._in_text(value) else value

    def _in_text(self, text: str) -> bool:
        if self._scope and self._scope.search(text):
            return True
        plain = _plain(text)
        return hash(plain) in self._texts or bool(self._names and self._names.search(plain))


def _plain(text: str) -> str:
    return simplified(fold(normalise(text.strip())))


def _name(name: str) -> str:
    """Scripts without spaces have no ends of words to look for."""
    parts = _PART.findall(name) or [name]
    before = f"(?<!{SPACED})" if _SPACED.match(parts[0][0]) else ""
    after = f"(?!{SPACED})" if _SPACED.match(parts[-1][-1]) else ""
    return before + r"[\W_]{0,3}".join(map(regex.escape, parts)) + after


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _strings(list(value.items()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _strings(item)


# Copies of users' text that requests and jobs leave behind: receipts' queries, replies, keys and jobs' data.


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

    def find(self, marks: Marks, since: datetime | None = None) -> None:
        """Add what holds these marks. With `since`, only later rows are read for their text."""
        asked = Receipt.objects.exclude(query="")
        served = ReceiptItem.objects.filter(item__in=marks.ids).values("receipt")
        self.receipts |= set(asked.filter(Q(id__in=served) | Q(session__in=marks.ids)).values_list("id", flat=True))
        if marks.has_text:
            queries = asked.filter(Q(at__gte=since) if since else Q()).values_list("id", "query")
            self.receipts |= {id for id, query in by_key(queries) if marks.named_in(query)}
        replies = Reply.objects.filter(Q(created_at__gte=since) if since else Q()).exclude(status=Erased.status)
        for id, body in by_key(replies.values_list("id", "body"), 100):
            if marks.id_in(body) or marks.named_in(json.loads(body)):
                self.replies.add(id)
        keys = by_key(NarrowedKey.objects.values_list("id", "records", "scopes"))
        self.keys |= {id for id, records, scopes in keys if marks.id_in(records) or marks.named_in(scopes)}
        jobs = Job.objects.filter(Q(finished_at=None) | Q(finished_at__gte=since) if since else Q())
        # An erasure that is still to end needs its payload, and then clears it.
        jobs = jobs.exclude(kind=ERASE, finished_at=None, payload__dry_run=False)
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
        # The key stays taken, or a client's retry would write the erased text again.
        Reply.objects.filter(id__in=self.replies).update(status=Erased.status, body="null", etag="")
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
