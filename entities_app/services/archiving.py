"""Archiving the records that their type's `archive_after_days` has overtaken."""

from datetime import timedelta

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from entities_app.models import Entity, EntityType
from entities_app.selectors.records import loaded
from entities_app.services.saving import BATCH, Write, lock_type, save
from rollbook_core.audit.trail import Cause
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.queueing import days_ago

BATCHES_A_TURN = 10


def archive_idle(*, actor: Actor) -> None:
    """Do a bounded share of the work; the next sweep goes on. The rule is an admin's, so it needs no owner's leave."""
    actor.require_admin()
    with actor.transaction():
        types = list(types_with_idle_records())
    for entity_type in types:
        for _ in range(BATCHES_A_TURN):
            if _archive_some(actor, entity_type) < BATCH:
                break


def types_with_idle_records() -> QuerySet[EntityType]:
    cutoff = days_ago(OuterRef("archive_after_days"))
    idle = Entity.objects.filter(tenant=OuterRef("tenant"), type=OuterRef("id"), updated_at__lt=cutoff)
    return EntityType.objects.exclude(archive_after_days=None).filter(
        Exists(idle.filter(archived=False, survivor=None))
    )


def _idle(entity_type: EntityType) -> QuerySet[Entity]:
    if entity_type.archive_after_days is None:
        return Entity.objects.none()
    cutoff = timezone.now() - timedelta(days=entity_type.archive_after_days)
    return Entity.objects.filter(type=entity_type, archived=False, survivor=None, updated_at__lt=cutoff)


def _archive_some(actor: Actor, entity_type: EntityType) -> int:
    with actor.transaction():
        lock_type(entity_type.name)
        entity_type.refresh_from_db()
        cause = Cause(reason=f"Unchanged for {entity_type.archive_after_days} days.")
        writes = [Write(e, "entity.archived", cause, housekeeping=True) for e in loaded(_idle(entity_type))[:BATCH]]
        for write in writes:
            write.entity.archived = True
        save(actor, writes)
    return len(writes)
