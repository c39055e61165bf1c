from datetime import timedelta

from celery import shared_task
from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from rollbook_core.audit.models import Receipt
from rollbook_core.audit.sealing import seal_all
from rollbook_core.audit.trail import record_refusal
from rollbook_core.base.errors import Problem
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.queueing import FAILURE_LISTENERS, chore
from rollbook_core.tenants.jobs.runner import Run

BATCH = 5_000

shared_task(name="rollbook.seal")(seal_all)


def record_failed_job(run: Run) -> None:
    problem = Problem(**(run.job.error or {}), target=run.job.public_id)
    record_refusal(run.system, "job.failed", problem)


FAILURE_LISTENERS.append(record_failed_job)


def _old_receipts() -> QuerySet[Receipt]:
    return Receipt.objects.filter(at__lt=timezone.now() - timedelta(days=settings.RECEIPT_RETENTION_DAYS))


@chore(due=_old_receipts)
def drop_old_receipts(actor: Actor) -> None:
    old = _old_receipts()
    while True:
        with actor.transaction():
            deleted, _ = Receipt.objects.filter(id__in=old.values("id")[:BATCH]).only("id").delete()
        if not deleted:
            return
