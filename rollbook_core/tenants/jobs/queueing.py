"""Starting jobs, and getting their ids to a worker."""

import logging
from datetime import timedelta
from functools import cache, partial
from typing import Any

from celery import Celery
from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.models import Job, Ticket
from rollbook_core.tenants.jobs.registry import JOB_KINDS

RUN_TASK = "rollbook.run_job"
RESEND_AFTER = timedelta(seconds=30)
SWEEP_SIZE = 1_000

logger = logging.getLogger(__name__)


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
    now = timezone.now()
    ticket = Ticket.objects.create(
        job=job, queue=JOB_KINDS[kind].queue, due_at=now + (delay or timedelta()), sent_at=None if delay else now
    )
    if not delay:
        transaction.on_commit(partial(_send, ticket))
    return job


@cache
def _publisher() -> Celery:
    """A worker waits for the broker for as long as it takes. A request gives up on it at once."""
    options = {"max_retries": 0, "socket_connect_timeout": 1, "socket_timeout": 1}
    return Celery(broker=settings.CELERY_BROKER_URL, broker_transport_options=options, set_as_current=False, fixups=[])


def _send(ticket: Ticket) -> bool:
    try:
        _publisher().send_task(RUN_TASK, (ticket.tenant_id, ticket.job_id), queue=ticket.queue, retry=False)
    except Exception as error:
        logger.warning("The broker is away (%s); the sweep will send job %s.", type(error).__name__, ticket.job_id)
        return False
    return True


def send_due_jobs() -> None:
    """Send each job that is due and was never sent, or whose message or worker seems lost."""
    now = timezone.now()
    due = Ticket.objects.filter(Q(sent_at=None) | Q(sent_at__lt=now - RESEND_AFTER), due_at__lte=now)
    tickets = list(due.order_by("due_at")[:SWEEP_SIZE])
    due.filter(id__in=[ticket.id for ticket in tickets]).update(sent_at=now)
    for ticket in tickets:
        if not _send(ticket):
            return
