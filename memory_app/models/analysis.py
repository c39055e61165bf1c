from django.db import models
from django.utils import timezone

from memory_app.models.memories import Memory
from rollbook_core.tenants.models import Identity, PublicModel


class Pair(PublicModel):
    """Two memories that may repeat or contradict each other. It stays once settled, so it is never raised again."""

    class Kind(models.TextChoices):
        DUPLICATE = "duplicate"
        CONFLICT = "conflict"

    class Status(models.TextChoices):
        OPEN = "open"
        KEPT = "kept"
        MERGED = "merged"
        SUPERSEDED = "superseded"

    id_prefix = "par"

    first = models.ForeignKey(Memory, models.CASCADE, related_name="+", db_index=False)
    second = models.ForeignKey(Memory, models.CASCADE, related_name="+")
    kind = models.TextField(choices=Kind)
    likeness = models.FloatField()
    note = models.TextField(blank=True)
    """Why the model's verdict on it was not carried out. The words are ours."""
    status = models.TextField(choices=Status, default=Status.OPEN)
    created_at = models.DateTimeField(default=timezone.now)
    settled_by = models.ForeignKey(Identity, models.PROTECT, null=True, related_name="+", db_index=False)
    settled_at = models.DateTimeField(null=True)

    class Meta(PublicModel.Meta):
        constraints = [
            models.UniqueConstraint(fields=["first", "second"], name="pair_unique"),
            models.CheckConstraint(condition=models.Q(first__lt=models.F("second")), name="pair_in_order"),
        ]
        indexes = [models.Index(fields=["tenant", "status", "id"], name="pair_by_status")]

    @property
    def older(self) -> Memory:
        return by_age(self.first, self.second)[0]

    @property
    def newer(self) -> Memory:
        return by_age(self.first, self.second)[1]


def by_age(*memories: Memory) -> list[Memory]:
    return sorted(memories, key=lambda memory: (memory.observed_at, memory.id))


class ArchiveRule(PublicModel):
    """Archives the memories in and below a scope that are this old, and no more important than this."""

    id_prefix = "arc"

    scope = models.TextField(db_collation="C")
    older_than_days = models.PositiveIntegerField()
    max_importance = models.FloatField(default=1)
    enabled = models.BooleanField(default=True)
    version = models.PositiveIntegerField(default=0)
    archived = models.PositiveBigIntegerField(default=0)
    """How many it has archived so far."""
    created_at = models.DateTimeField(default=timezone.now)
