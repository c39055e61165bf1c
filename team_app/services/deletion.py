"""Deleting a tenant. One transaction ends all access and writes a job; the job removes the rest, and itself."""

import logging
import unicodedata
from contextlib import suppress
from pathlib import Path

from django.apps import apps
from django.core.files.storage import default_storage
from django.db import connections, transaction
from django.utils import timezone

from rollbook_core.audit.trail import Change, record
from rollbook_core.base.errors import Invalid
from rollbook_core.tenants.actors import Actor, system_actor
from rollbook_core.tenants.isolation import OWNER
from rollbook_core.tenants.jobs.models import Job, Ticket
from rollbook_core.tenants.jobs.queueing import enqueue
from rollbook_core.tenants.models import ApiKey, Identity, Role, Tenant, TenantModel, User
from team_app.models import Invitation
from team_app.selectors import PLACEHOLDER_DOMAIN, list_members
from team_app.services.members import require_manager

PURGE = "tenant.purge"

logger = logging.getLogger(__name__)


def delete_tenant(*, actor: Actor, confirmation: str) -> None:
    """`confirmation` is the tenant's name, typed out. The name is free again at once."""
    tenant = actor.tenant
    with actor.transaction():
        require_manager(actor, Role.OWNER)
        if unicodedata.normalize("NFC", confirmation).split() != tenant.name.split():
            raise Invalid("This is not the tenant's name, so nothing was deleted. Type it exactly.")
        record(actor, Change("tenant.deleted", ""))
        # A worker that runs one of these finds at its next step that the job is no longer its own.
        Job.objects.filter(finished_at=None).update(status=Job.Status.FAILED)
        Ticket.objects.filter(tenant=tenant).delete()
        ApiKey.objects.filter(tenant=tenant).delete()
        Invitation.objects.all().delete()
        people = list(list_members(actor).values_list("user", flat=True))
        list_members(actor).delete()
        User.objects.filter(id__in=people, email__endswith=PLACEHOLDER_DOMAIN, memberships=None).delete()
        # No tenant's own name has a slash.
        Tenant.objects.filter(id=tenant.id).update(name=f"deleted/{tenant.id}", deleted_at=timezone.now())
        enqueue(actor=system_actor(tenant, actor.request_id), kind=PURGE)
    logger.warning("Tenant %s was deleted in request %s.", tenant.id, actor.request_id)


def purge(job: Job, *, final: bool) -> None:
    """Remove a deleted tenant's files and rows. Until the `final` pass, the job and what it stands on are spared."""
    if job.tenant.deleted_at is None:
        raise RuntimeError("Only a deleted tenant is purged.")
    _remove_folder(str(job.tenant_id))
    spared = {} if final else {Job: ("id", job.id), Ticket: ("job_id", job.id), Identity: ("id", job.started_by_id)}
    # The runtime role may not delete audit events. Foreign keys are checked at commit, so any order does.
    owner = connections[OWNER]
    try:
        with transaction.atomic(using=OWNER), owner.cursor() as cursor:
            for model in apps.get_models():
                if issubclass(model, TenantModel):
                    sql = f"DELETE FROM {owner.ops.quote_name(model._meta.db_table)} WHERE tenant_id = %s"
                    if model in spared:
                        column, value = spared[model]
                        cursor.execute(f"{sql} AND {column} <> %s", [job.tenant_id, value])
                    else:
                        cursor.execute(sql, [job.tenant_id])
            if final:
                cursor.execute(f"DELETE FROM {Tenant._meta.db_table} WHERE id = %s", [job.tenant_id])
    finally:
        owner.close()


def _remove_folder(folder: str) -> None:
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    for name in files:
        default_storage.delete(f"{folder}/{name}")
    for name in folders:
        _remove_folder(f"{folder}/{name}")
    # Only a storage on disk has folders of its own.
    with suppress(NotImplementedError, FileNotFoundError):
        Path(default_storage.path(folder)).rmdir()
