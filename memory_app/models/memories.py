from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from entities_app.models import Entity
from rollbook_core.audit.models import Version
from rollbook_core.tenants.models import Identity, PublicModel, TenantModel

DEFAULT_IMPORTANCE = 0.5


class Memory(PublicModel):
    """A memory as it is now. Each earlier state is a `MemoryVersion`."""

    class Status(models.TextChoices):
        ACTIVE = "active"
        SUPERSEDED = "superseded"
        ARCHIVED = "archived"
        FORGOTTEN = "forgotten"

    class Analysis(models.TextChoices):
        NONE = "none"
        PENDING = "pending"
        DONE = "done"
        FAILED = "failed"

    id_prefix = "mem"
    KIND = "memory"
    """Its name in the search index and on receipts."""

    scope = models.TextField(db_collation="C")
    content = models.TextField()
    categories = ArrayField(models.TextField(), default=list)
    importance = models.FloatField(default=DEFAULT_IMPORTANCE)
    metadata = models.JSONField(default=dict)
    source = models.TextField(blank=True)
    private = models.BooleanField(default=False)
    observed_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True)
    thread = models.TextField(blank=True)
    speaker = models.TextField(blank=True)
    about = ArrayField(models.TextField(), default=list)
    """The ids of the records that it is about. Each is also a `MemoryLink`, by which it is found."""
    author = models.ForeignKey(Identity, models.PROTECT, related_name="+", db_index=False)
    status = models.TextField(choices=Status, default=Status.ACTIVE)
    superseded_by = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    analysis = models.TextField(choices=Analysis, default=Analysis.NONE)
    analysis_error = models.TextField(blank=True)
    left_out = ArrayField(models.TextField(), default=list)
    """The fields that nobody has given a value, which are all that analysis may fill in."""
    narrowed = models.BooleanField(default=False)
    """Whether a narrowed key has written to it. Analysis then shows it beside nothing that is about other records."""
    compared = models.BooleanField(default=False)
    """Whether it has been compared, as it is now, with the memories that it may repeat or contradict."""
    fingerprint = models.UUIDField(null=True)
    """Equal for memories that repeat each other, or items with one key. Only an active one outside a thread has it."""
    key = models.TextField(null=True)  # noqa: DJ001
    """Only a store item has one, which may be blank. Its `content` is then worked out from `value` and `index`."""
    value = models.JSONField(null=True)
    index = models.JSONField(null=True)
    ttl = models.DurationField(null=True)
    version = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    entities: list[str]
    """`about` as one reader may see it, once `with_entities` has set it."""

    class Meta(PublicModel.Meta):
        constraints = [
            models.UniqueConstraint(
                fields=["fingerprint", "tenant"], condition=models.Q(fingerprint__isnull=False), name="memory_no_repeat"
            ),
            models.CheckConstraint(condition=models.Q(importance__range=(0, 1)), name="memory_importance_range"),
        ]
        indexes = [
            models.Index(fields=["tenant", "scope"], name="memory_by_scope"),
            models.Index(fields=["tenant", "observed_at", "id"], name="memory_by_time"),
            models.Index(
                fields=["tenant", "expires_at"], condition=models.Q(expires_at__isnull=False), name="memory_by_expiry"
            ),
            models.Index(
                fields=["tenant", "analysis", "id"],
                condition=models.Q(analysis__in=["pending", "failed"]),
                name="memory_by_analysis",
            ),
            models.Index(fields=["tenant", "id"], condition=models.Q(compared=False), name="memory_uncompared"),
        ]

    @property
    def is_item(self) -> bool:
        return self.key is not None

    @property
    def expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()


class MemoryLink(TenantModel):
    pk = models.CompositePrimaryKey("memory_id", "entity_id")
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="+", db_index=False)
    entity = models.ForeignKey(Entity, models.PROTECT, related_name="+")


class MemoryVersion(Version):
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="versions", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["memory", "version"], name="memory_version_unique")]
        indexes = [models.Index(fields=["tenant", "at"], name="memory_version_by_time")]
