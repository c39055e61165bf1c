"""The only Celery tasks. Apps register jobs and chores instead."""

import logging
from datetime import timedelta

from celery import shared_task
from django.conf import settings
from django.utils import timezone

from rollbook_core.tenants.actors import Actor, system_actor
from rollbook_core.tenants.jobs.models import Job
from rollbook_core.tenants.jobs.queueing import CHORES, RUN_TASK, chore, run_delivered_job, send_due_jobs
from rollbook_core.tenants.models import Tenant

logger = logging.getLogger(__name__)

shared_task(name=RUN_TASK)(run_delivered_job)
shared_task(name="rollbook.sweep")(send_due_jobs)


@shared_task(name="rollbook.chores")
def run_chores() -> None:
    for tenant in Tenant.objects.order_by("id"):
        actor = system_actor(tenant)
        for do in CHORES:
            try:
                do(actor)
            except Exception:
                logger.exception("The chore %s failed in tenant %s.", do.__name__, tenant.id)


@chore
def drop_old_jobs(actor: Actor) -> None:
    ended_before = timezone.now() - timedelta(days=settings.JOB_RETENTION_DAYS)
    with actor.transaction():
        Job.objects.filter(status__in=[Job.Status.DONE, Job.Status.FAILED], finished_at__lt=ended_before).delete()
