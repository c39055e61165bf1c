"""Running one job: a lease keeps other workers off it, and a failure is retried with back-off."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Any

from django.conf import settings
from django.db import Error, connection
from django.utils import timezone
from structlog.contextvars import bound_contextvars

from rollbook_core.base.errors import Problem, Unavailable
from rollbook_core.base.storage import StorageUnavailable
from rollbook_core.tenants.actors import Actor, current_actor, system_actor
from rollbook_core.tenants.jobs.models import Job, Ticket
from rollbook_core.tenants.transactions import lock_names, tenant_transaction, waiting_for_locks

logger = logging.getLogger(__name__)

LEASE = timedelta(seconds=settings.JOB_LEASE_SECONDS)
LOCK_WAIT_SECONDS = 60
BEHIND_TWIN = timedelta(seconds=1)
FIRST_BACK_OFF = timedelta(seconds=5)
LONGEST_BACK_OFF = timedelta(minutes=10)
WHILE_STORE_AWAY = timedelta(seconds=15)
LONGEST_WAIT_FOR_STORE = timedelta(days=1)


class Postpone(Exception):
    """Raised by a handler to run again later, without counting as a failure."""

    def __init__(self, delay: timedelta = timedelta()) -> None:
        self.delay = delay


class _LeaseLost(Exception):
    """The job was deleted, or another worker took it over."""


@dataclass
class Run:
    """What a handler gets. It opens its own transactions, best through `run.transaction()`.

    A `Problem` fails the job at once, with its code and detail. `Unavailable` and any other exception are retried.
    """

    job: Job

    @cached_property
    def system(self) -> Actor:
        return system_actor(self.job.tenant, self.job.request_id)

    @cached_property
    def starter(self) -> Actor:
        """Whoever started the job, with the grants that they hold now."""
        return current_actor(self.job.tenant, self.job.started_by_id, self.job.request_id)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """A tenant transaction that begins only if the job is still this run's, so no step is applied twice."""
        with tenant_transaction(self.job.tenant.id):
            mine = Job.objects.filter(id=self.job.id, runs=self.job.runs, status=Job.Status.RUNNING)
            if not mine.select_for_update(no_key=True).exists():
                raise _LeaseLost
            yield

    def report(self, progress: float, checkpoint: dict[str, Any] | None = None) -> None:
        """Save progress from 0 to 1, and where to resume. Inside `transaction()`, it commits with the step."""
        self.job.progress = progress
        if checkpoint is not None:
            self.job.checkpoint = checkpoint
        with self.transaction():
            self.job.save(update_fields=["progress", "checkpoint"])


Handler = Callable[[Run], dict[str, Any] | None]


@dataclass(frozen=True)
class JobKind:
    handler: Handler
    queue: str
    tries: int
    on_failure: Callable[[Run], None] | None


JOB_KINDS: dict[str, JobKind] = {}
SUCCESS_LISTENERS: list[Callable[[Run], None]] = []
"""Each runs in the transaction that marks a job of any kind as done."""


def run_job(tenant_id: int, job_id: int) -> None:
    """Run a job if it is due. A message that arrives twice, or too early, does nothing."""
    if job := claim(tenant_id, job_id):
        run_claimed(job)


def run_claimed(job: Job) -> None:
    run = Run(job)
    with _logged_run(job), waiting_for_locks(LOCK_WAIT_SECONDS), suppress(_LeaseLost):
        if job.failures >= JOB_KINDS[job.kind].tries:
            _fail(run, Problem("The worker stopped each time that it ran this job.", code="worker_lost"))
        else:
            _attempt(run)


@contextmanager
def _logged_run(job: Job) -> Iterator[None]:
    """Mark each line of a run with its job and the request that caused it, and end with a line on how it went."""
    started = time.perf_counter()
    with bound_contextvars(request_id=job.request_id, tenant=job.tenant_id, job=job.public_id, kind=job.kind):
        try:
            yield
        finally:
            fields = {"status": job.status, "run": job.runs, "ms": round((time.perf_counter() - started) * 1000, 1)}
            if job.error:
                fields["code"] = job.error["code"]
            level = logging.WARNING if job.status == Job.Status.FAILED else logging.INFO
            logger.log(level, "job", extra={"fields": fields})


def claim(tenant_id: int, job_id: int) -> Job | None:
    now = timezone.now()
    with tenant_transaction(tenant_id):
        due = Job.objects.filter(id=job_id, ticket__due_at__lte=now).select_related("tenant")
        job = due.select_for_update(of=["self"], no_key=True).first()
        tickets = Ticket.objects.filter(job_id=job_id, due_at__lte=now)
        if job is None:
            return None
        if _twin_is_running(job):
            tickets.update(due_at=now + BEHIND_TWIN, sent_at=None)
            return None
        if not tickets.update(due_at=now + LEASE, sent_at=None, leased=True):
            return None
        if job.status == Job.Status.RUNNING:
            job.failures += 1
        job.status = Job.Status.RUNNING
        job.runs += 1
        job.save(update_fields=["status", "runs", "failures"])
    return job


def _twin_is_running(job: Job) -> bool:
    """Jobs with the same kind and key run one after the other."""
    if not job.key or job.status == Job.Status.RUNNING:
        return False
    lock_names("job", [job.kind + job.key])
    return Job.objects.filter(status=Job.Status.RUNNING, kind=job.kind, key=job.key).exists()


def _attempt(run: Run) -> None:
    job = run.job
    try:
        with _renewing_lease(job):
            job.result = JOB_KINDS[job.kind].handler(run)
    except _LeaseLost:
        raise
    except Postpone as postponed:
        _requeue(run, postponed.delay)
    except StorageUnavailable as problem:
        _wait_for_store(run, problem)
    except Unavailable as problem:
        _retry(run, problem)
    except Problem as problem:
        _fail(run, problem)
    except Exception:
        logger.exception("Job %s (%s) raised.", job.public_id, job.kind)
        _retry(run, Problem(f"The job met an unexpected error. The log names it under {job.public_id}.", code="error"))
    else:
        job.progress, job.error = 1, None
        with run.transaction():
            for listener in SUCCESS_LISTENERS:
                listener(run)
            _finish(job, Job.Status.DONE)


@contextmanager
def _renewing_lease(job: Job) -> Iterator[None]:
    ended = threading.Event()

    def renew() -> None:
        while not ended.wait(LEASE.total_seconds() / 3):
            with suppress(Error):
                Ticket.objects.filter(job_id=job.id, leased=True).update(due_at=timezone.now() + LEASE)
            connection.close()

    thread = threading.Thread(target=renew, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def _retry(run: Run, problem: Problem) -> None:
    job = run.job
    job.failures += 1
    if job.failures >= JOB_KINDS[job.kind].tries:
        _fail(run, problem)
    else:
        job.error = {"code": problem.code, "detail": problem.detail}
        back_off = min(FIRST_BACK_OFF * 2 ** (job.failures - 1), LONGEST_BACK_OFF)
        _requeue(run, max(back_off, getattr(problem, "retry_after", None) or back_off))


def _wait_for_store(run: Run, problem: Problem) -> None:
    """Its tries would be gone in about a minute, and a short outage would fail every upload that waits."""
    if timezone.now() - run.job.created_at > LONGEST_WAIT_FOR_STORE:
        _retry(run, problem)
    else:
        run.job.error = {"code": problem.code, "detail": problem.detail}
        _requeue(run, WHILE_STORE_AWAY)


def _requeue(run: Run, delay: timedelta) -> None:
    with run.transaction():
        run.job.status = Job.Status.QUEUED
        run.job.save(update_fields=["status", "failures", "error"])
        Ticket.objects.filter(job=run.job).update(due_at=timezone.now() + delay, sent_at=None, leased=False)


def _fail(run: Run, problem: Problem) -> None:
    run.job.error = {"code": problem.code, "detail": problem.detail}
    with run.transaction():
        if on_failure := JOB_KINDS[run.job.kind].on_failure:
            on_failure(run)
        _finish(run.job, Job.Status.FAILED)


def _finish(job: Job, status: Job.Status) -> None:
    job.status, job.finished_at = status, timezone.now()
    job.save(update_fields=["status", "finished_at", "progress", "failures", "error", "result"])
    Ticket.objects.filter(job=job).delete()
