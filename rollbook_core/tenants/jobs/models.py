from django.db import models
from django.utils import timezone

from rollbook_core.tenants.models import Identity, PublicModel, TenantModel


class Job(PublicModel):
    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    id_prefix = "job"

    kind = models.TextField()
    key = models.TextField(blank=True)
    """Jobs of one kind with the same key do the same work, so only one of them need wait."""
    payload = models.JSONField(default=dict)
    started_by = models.ForeignKey(Identity, models.PROTECT, related_name="+", db_index=False)
    request_id = models.TextField()
    status = models.TextField(choices=Status, default=Status.QUEUED)
    progress = models.FloatField(default=0)
    checkpoint = models.JSONField(default=dict)
    runs = models.PositiveIntegerField(default=0)
    failures = models.PositiveIntegerField(default=0)
    error = models.JSONField(null=True)
    result = models.JSONField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    class Meta(PublicModel.Meta):
        indexes = [models.Index(fields=["tenant", "status", "kind", "key"], name="job_by_status")]


class Ticket(TenantModel):
    """Exists while its job is unfinished, where the sweep can see it."""

    job = models.OneToOneField(Job, models.CASCADE, related_name="ticket")
    queue = models.TextField()
    due_at = models.DateTimeField(db_index=True)
    """When the job may run: after a back-off, or once the worker that runs it has stopped renewing its lease."""
    sent_at = models.DateTimeField(null=True)
    leased = models.BooleanField(db_default=False)
    """Whether `due_at` is the end of a lease."""

    class Meta(TenantModel.Meta):
        indexes = [models.Index(fields=["tenant", "queue", "due_at"], name="ticket_line")]
