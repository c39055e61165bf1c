from datetime import timedelta

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from entities_app.models import Entity
from rollbook_core.audit.models import Version
from rollbook_core.tenants.models import Identity, PublicModel, TenantModel

DEFAULT_TTL_SECONDS = int(timedelta(days=1).total_seconds())
LONGEST_TTL_SECONDS = int(timedelta(days=365).total_seconds())


class Session(PublicModel):
    """An expiring list of messages, with variables. Each earlier state is a `SessionVersion`."""

    class Promotion(models.TextChoices):
        NONE = "none"
        PENDING = "pending"
        DONE = "done"
        FAILED = "failed"

    id_prefix = "ses"

    scope = models.TextField(db_collation="C")
    name = models.TextField(db_collation="C")
    """The id that its caller gave it. That is users' text, so events and receipts carry `public_id`."""
    author = models.ForeignKey(Identity, models.PROTECT, related_name="+", db_index=False)
    entities: "models.ManyToManyField[Entity, SessionLink]" = models.ManyToManyField(
        Entity, through="SessionLink", related_name="+"
    )
    variables = models.JSONField(default=dict)
    message_count = models.PositiveIntegerField(default=0)
    last_position = models.PositiveIntegerField(default=0)
    """Removing a message does not free its position."""
    summary = models.TextField(blank=True)
    summarised_through = models.PositiveIntegerField(default=0)
    closed_at = models.DateTimeField(null=True)
    closed_by = models.ForeignKey(Identity, models.PROTECT, null=True, related_name="+", db_index=False)
    promotion = models.TextField(choices=Promotion, default=Promotion.NONE)
    promoted_through = models.PositiveIntegerField(default=0)
    promoted = ArrayField(models.TextField(), default=list)
    """The ids of the memories that closing it created or confirmed."""
    retired = models.BooleanField(default=False)
    """It is gone for callers and its name is free, but its promotion still needs its messages."""
    ttl_seconds = models.PositiveIntegerField(default=DEFAULT_TTL_SECONDS)
    expires_at = models.DateTimeField()
    version = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta(PublicModel.Meta):
        constraints = [
            models.UniqueConstraint(
                fields=["tenant", "scope", "name"], condition=models.Q(retired=False), name="session_name_unique"
            )
        ]
        indexes = [
            models.Index(fields=["tenant", "expires_at"], name="session_by_expiry"),
            models.Index(fields=["tenant", "updated_at", "id"], name="session_by_time"),
        ]

    @property
    def closed(self) -> bool:
        return self.closed_at is not None

    @property
    def expired(self) -> bool:
        return self.expires_at <= timezone.now()

    @property
    def source(self) -> str:
        """What the memories promoted from it give as their `source`."""
        return f"session:{self.scope.rstrip('/')}/{self.name}"


class SessionLink(TenantModel):
    session = models.ForeignKey(Session, models.CASCADE, related_name="links", db_index=False)
    entity = models.ForeignKey(Entity, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "entity"], name="session_link_unique")]


class SessionVersion(Version):
    session = models.ForeignKey(Session, models.CASCADE, related_name="versions", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "version"], name="session_version_unique")]


class Message(PublicModel):
    """What it says never changes, so its versions only tell whether it is removed."""

    id_prefix = "msg"
    KIND = "message"
    """Its name in the search index and on receipts."""

    session = models.ForeignKey(Session, models.CASCADE, related_name="messages", db_index=False)
    position = models.PositiveIntegerField()
    role = models.TextField()
    content = models.TextField(blank=True)
    name = models.TextField(blank=True)
    metadata = models.JSONField(default=dict)
    item = models.JSONField(null=True)
    author = models.ForeignKey(Identity, models.PROTECT, related_name="+", db_index=False)
    removed = models.BooleanField(default=False)
    version = models.PositiveIntegerField(default=1)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta(PublicModel.Meta):
        constraints = [models.UniqueConstraint(fields=["session", "position"], name="message_position_unique")]


class MessageVersion(Version):
    message = models.ForeignKey(Message, models.CASCADE, related_name="versions", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["message", "version"], name="message_version_unique")]
