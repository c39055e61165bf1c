from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from entities_app.models.records import Entity
from rollbook_core.tenants.models import Identity, PublicModel


class Proposal(PublicModel):
    """A change that waits for its owner."""

    class Status(models.TextChoices):
        PENDING = "pending"
        ACCEPTED = "accepted"
        REJECTED = "rejected"
        WITHDRAWN = "withdrawn"

    id_prefix = "prp"

    entity = models.ForeignKey(Entity, models.CASCADE, related_name="proposals")
    change = models.JSONField()
    before = models.JSONField()
    """What each path that it touches held when it was made."""
    base_version = models.PositiveIntegerField()
    fingerprint = models.BigIntegerField()
    """Equal for proposals that repeat each other."""
    proposer = models.ForeignKey(Identity, models.PROTECT, related_name="+", db_index=False)
    owner = models.ForeignKey(Identity, models.PROTECT, null=True, related_name="+", db_index=False)
    """Who decides. None if its fields have since passed to several owners, which leaves it to an admin."""
    source = models.TextField(blank=True)
    reason = models.TextField(blank=True)
    derived_from = ArrayField(models.TextField(), default=list)
    request_id = models.TextField()
    status = models.TextField(choices=Status, default=Status.PENDING)
    created_at = models.DateTimeField(default=timezone.now)
    decided_by = models.ForeignKey(Identity, models.PROTECT, null=True, related_name="+", db_index=False)
    decided_at = models.DateTimeField(null=True)
    decision_reason = models.TextField(blank=True)

    class Meta(PublicModel.Meta):
        indexes = [
            models.Index(fields=["tenant", "status", "id"], name="proposal_by_status"),
            models.Index(fields=["owner", "status", "id"], name="proposal_by_owner"),
        ]

    @property
    def record(self) -> Entity:
        """The record that it would change now, through any merge."""
        return self.entity.survivor or self.entity
