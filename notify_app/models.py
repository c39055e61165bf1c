from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from rollbook_core.tenants.models import Identity, PublicModel, TenantModel


class EventType(models.TextChoices):
    PROPOSAL_CREATED = "proposal.created", "A proposal waits for its owner"
    PROPOSAL_ACCEPTED = "proposal.accepted", "A proposal was accepted"
    PROPOSAL_REJECTED = "proposal.rejected", "A proposal was rejected"
    PROPOSAL_WITHDRAWN = "proposal.withdrawn", "A proposal was withdrawn"
    ENTITY_CREATED = "entity.created", "A record was created"
    ENTITY_UPDATED = "entity.updated", "A record was changed, merged, transferred or archived"
    ENTITY_ERASED = "entity.erased", "A record was erased"
    DOCUMENT_READY = "document.ready", "A document can be searched"
    DOCUMENT_FAILED = "document.failed", "A document could not be read"
    JOB_FINISHED = "job.finished", "A job, such as an import, is done"
    JOB_FAILED = "job.failed", "A job was given up"
    ERASURE_COMPLETED = "erasure.completed", "An erasure is complete"


class Webhook(PublicModel):
    id_prefix = "whk"

    url = models.TextField()
    events = ArrayField(models.TextField())
    encrypted_secret = models.TextField()
    enabled = models.BooleanField(default=True)
    failures = models.PositiveIntegerField(default=0)
    """How many tries in a row have failed, of any of its deliveries."""
    created_at = models.DateTimeField(default=timezone.now)


class Delivery(PublicModel):
    """One message for one webhook. Its id is the `webhook-id` of every try."""

    class Status(models.TextChoices):
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed"

    id_prefix = "dlv"

    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries")
    payload = models.JSONField()
    status = models.TextField(choices=Status, default=Status.PENDING)
    queued_at = models.DateTimeField(default=timezone.now)
    """When it was made, or last resent."""
    next_try_at = models.DateTimeField(null=True, default=timezone.now)
    tries = models.PositiveIntegerField(default=0)
    tried_at = models.DateTimeField(null=True)
    http_status = models.PositiveSmallIntegerField(null=True)
    error = models.TextField(blank=True)
    """In our own words. What an endpoint answers is never stored."""

    class Meta(PublicModel.Meta):
        indexes = [
            models.Index(
                fields=["webhook", "next_try_at", "id"], condition=models.Q(status="pending"), name="delivery_line"
            ),
            models.Index(fields=["tenant", "queued_at"], name="delivery_by_time"),
        ]


class Subscription(TenantModel):
    """A member's wish for mail about the proposals that wait for them."""

    identity = models.OneToOneField(Identity, models.CASCADE, related_name="+")
    told = ArrayField(models.BigIntegerField(), default=list)
    """The proposals that were waiting at the last mail."""
    mailed_at = models.DateTimeField(null=True)
