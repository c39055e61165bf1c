"""Declaring jobs and chores, which apps do in their `tasks` module, starting jobs, and getting their ids to a worker.

A tenant's jobs of one queue form a line in the database, and only the first of each line is with the broker. The next
follows when that one starts, behind those of the other tenants. So tenants take turns, however long their lines are.
"""

import logging
from collections.abc import Callable
from datetime import timedelta
from functools import cache
from typing import Any

from celery import Celery
from django.conf import settings
from django.db import transaction
from django.db.models import DateTimeField, Func, QuerySet
from django.db.models.expressions import Combinable
from django.utils import timezone

from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.lanes import backlog_lane
from rollbook_core.tenants.jobs.models import Job, Ticket
from rollbook_core.tenants.jobs.runner import JOB_KINDS, Handler, JobKind, Run, claim, run_claimed

DEFAULT_QUEUE = "default"
BULK_QUEUE = "bulk"
OUTGOING_QUEUE = "outgoing"
"""For jobs that wait on tenants' endpoints and the mail server."""
RUN_TASK = "rollbook.run_job"
RESEND_AFTER = timedelta(seconds=10)

logger = logging.getLogger(__name__)

Chore = Callable[[Actor], None]
Due = Callable[[], QuerySet[Any] | list[QuerySet[Any]]]

CHORES: dict[Chore, Due] = {}
FAILURE_LISTENERS: list[Callable[[Run], None]] = []
"""Each runs in the transaction that gives up a job of any kind."""


def job(
    kind: str, *, queue: str = DEFAULT_QUEUE, tries: int = 5, on_failure: Callable[[Run], None] | None = None
) -> Callable[[Handler], Handler]:
    """Register a handler, whose return value is the job's result. It may run more than once, so it is idempotent.

    `on_failure` runs in the transaction that gives the job up, with `run.job.error` set.
    """

    def give_up(run: Run) -> None:
        if on_failure:
            on_failure(run)
        for listener in FAILURE_LISTENERS:
            listener(run)

    def register(handler: Handler) -> Handler:
        JOB_KINDS[kind] = JobKind(handler, queue, tries, give_up)
        return handler

    return register


def chore(*, due: Due) -> Callable[[Chore], Chore]:
    """Register housekeeping. About once a minute, it runs with the system actor of each tenant that has work due.

    `due` gives the rows that call for it. They are looked for in all tenants at once, past row-level security, and only
    their tenants' ids are read. So a subquery in it must be tied to its outer row by a key, or by the tenant.
    """

    def register(function: Chore) -> Chore:
        CHORES[function] = due
        return function

    return register


def days_ago(days: Combinable) -> Func:
    """For a `due` whose age each row sets for itself."""
    template = "(now() - %(expressions)s * interval '24 hours')"
    return Func(days, template=template, output_field=DateTimeField())


def enqueue(
    *, actor: Actor, kind: str, payload: dict[str, Any] | None = None, key: str = "", delay: timedelta | None = None
) -> Job:
    """Write a job in the open transaction, so that it exists exactly if its cause does.

    With a `key`, a job of the same kind and key that still waits is returned instead.
    """
    if key:
        # The lock keeps the waiting job from starting before this transaction's work is visible to it.
        waiting = Job.objects.filter(status=Job.Status.QUEUED, kind=kind, key=key)
        if found := waiting.select_for_update(no_key=True).first():
            return found
    job = Job.objects.create(
        kind=kind, key=key, payload=payload or {}, started_by=actor.identity, request_id=actor.request_id
    )
    queue = JOB_KINDS[kind].queue
    Ticket.objects.create(job=job, queue=queue, due_at=timezone.now() + (delay or timedelta()))
    if not delay:
        # The cause has committed, so its caller hears of success even if this fails. The sweep makes up for it.
        transaction.on_commit(lambda: send_next(actor.tenant.id, queue), robust=True)
    return job


def hasten(kind: str) -> None:
    """End the wait of the open tenant's jobs of a kind, when what they waited for has been mended."""
    now = timezone.now()
    Ticket.objects.filter(job__kind=kind, job__status=Job.Status.QUEUED, leased=False, due_at__gt=now).update(
        due_at=now
    )


@cache
def _publisher() -> Celery:
    """A worker waits for the broker for as long as it takes. A request gives up on it at once."""
    options = {"max_retries": 0, "socket_connect_timeout": 1, "socket_timeout": 1}
    return Celery(broker=settings.CELERY_BROKER_URL, broker_transport_options=options, set_as_current=False, fixups=[])


def _send(ticket: Ticket, lane: str) -> bool:
    try:
        _publisher().send_task(RUN_TASK, (ticket.tenant_id, ticket.job_id), queue=lane, retry=False)
    except Exception as error:
        logger.warning("The broker is away (%s); the sweep will send job %s.", type(error).__name__, ticket.job_id)
        return False
    return True


def send_next(tenant_id: int, queue: str, *, after_run: bool = False) -> bool:
    """Send the first due job of a line, unless its message is still under way. False if the broker is away.

    `after_run` sends it again if the tenant has nothing running any more, since it may be in the backlog lane.
    """
    now = timezone.now()
    line = Ticket.objects.filter(tenant=tenant_id, queue=queue)
    first = line.filter(due_at__lte=now).order_by("due_at", "id").first()
    if first is None:
        return True
    under_way = first.sent_at is not None and first.sent_at > now - RESEND_AFTER
    if under_way and not after_run:
        return True
    busy = line.filter(leased=True, due_at__gt=now).exists()
    if (under_way and busy) or not line.filter(id=first.id, sent_at=first.sent_at).update(sent_at=now):
        return True
    return _send(first, backlog_lane(queue) if busy else queue)


def send_due_jobs() -> None:
    """Move each line on whose first job was never sent, or whose message or worker seems lost."""
    for tenant_id, queue in Ticket.objects.filter(due_at__lte=timezone.now()).values_list("tenant", "queue").distinct():
        if not send_next(tenant_id, queue):
            return


def run_delivered_job(tenant_id: int, job_id: int) -> None:
    """Run a job as `run_job` does, and keep its line moving."""
    queue = Ticket.objects.filter(job_id=job_id).values_list("queue", flat=True).first()
    if queue is None:
        return
    job = claim(tenant_id, job_id)
    send_next(tenant_id, queue)
    if job:
        run_claimed(job)
        send_next(tenant_id, queue, after_run=True)
