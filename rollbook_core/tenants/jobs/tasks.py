"""The only Celery tasks. Apps register jobs and chores instead."""

import logging
from collections import defaultdict
from datetime import timedelta
from typing import Any

from celery import shared_task
from django.conf import settings
from django.db import connections
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from rollbook_core.tenants.actors import Actor, system_actor
from rollbook_core.tenants.isolation import OWNER
from rollbook_core.tenants.jobs.models import Job
from rollbook_core.tenants.jobs.queueing import CHORES, RUN_TASK, Chore, chore, run_delivered_job, send_due_jobs
from rollbook_core.tenants.models import Tenant

logger = logging.getLogger(__name__)

shared_task(name=RUN_TASK)(run_delivered_job)
shared_task(name="rollbook.sweep")(send_due_jobs)


@shared_task(name="rollbook.chores")
def run_chores() -> None:
    for tenant, chores in chores_due().items():
        for do in chores:
            try:
                do(system_actor(tenant))
            except Exception:
                logger.exception("The chore %s failed in tenant %s.", do.__name__, tenant.id)


def chores_due() -> dict[Tenant, list[Chore]]:
    """It takes the same few statements however many tenants there are."""
    found = defaultdict(list)
    try:
        for do, due in CHORES.items():
            try:
                for tenant_id in _tenants_with(due()):
                    found[tenant_id].append(do)
            except Exception:
                logger.exception("Could not tell where the chore %s is due.", do.__name__)
    finally:
        connections[OWNER].close()
    return {tenant: found[tenant.id] for tenant in Tenant.objects.filter(id__in=found).order_by("id")}


def _tenants_with(rows: QuerySet[Any] | list[QuerySet[Any]]) -> set[int]:
    """As a semi-join, which leaves the planner to read a small table once, or to probe a large one's index."""
    tenants = Tenant.objects.using(OWNER).values_list("id", flat=True)
    each = rows if isinstance(rows, list) else [rows]
    return {id for some in each for id in tenants.filter(Exists(some.filter(tenant=OuterRef("id"))))}


def _old_jobs() -> QuerySet[Job]:
    ended_before = timezone.now() - timedelta(days=settings.JOB_RETENTION_DAYS)
    return Job.objects.filter(status__in=[Job.Status.DONE, Job.Status.FAILED], finished_at__lt=ended_before)


@chore(due=_old_jobs)
def drop_old_jobs(actor: Actor) -> None:
    with actor.transaction():
        _old_jobs().delete()
