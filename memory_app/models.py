"""Memories, what analysis finds among them, and sessions."""

from datetime import datetime, timedelta

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from entities_app.models import Entity
from rollbook_core.audit.models import Version
from rollbook_core.tenants.models import Identity, PublicModel, TenantModel, unchecked_tenant

DEFAULT_IMPORTANCE = 0.5
USER = "user"
USER_ROLES = (USER, "human", "customer", "client")
UNSPOKEN_ROLES = ("system", "developer", "tool", "function", "ipython")
"""Instructions and tool traffic, which are never remembered."""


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

    tenant = unchecked_tenant()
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
    role = models.TextField(blank=True, db_default="", default="")
    """If these are someone's own words from a session: `USER` for the user's, or else their message's role."""
    about = ArrayField(models.TextField(), default=list)
    """The ids of the records that it is about. Each is also a `MemoryLink`, by which it is found."""
    author = models.ForeignKey(Identity, models.PROTECT, related_name="+", db_index=False)
    status = models.TextField(choices=Status, default=Status.ACTIVE)
    superseded_by = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    valid_until = models.DateTimeField(null=True)
    """When a superseded memory stopped holding, on the clock of `observed_at`."""
    fact = models.TextField(blank=True, default="")
    """The name of what it gives the value of, such as "plan"."""
    observed_before = ArrayField(models.DateTimeField(), default=list)
    """The earlier times at which it was said, in order. A repeat moves `observed_at` on."""
    holds_despite = ArrayField(models.TextField(), default=list)
    """The ids of later memories that someone has said do not outdate it."""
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
            models.Index(fields=["tenant", "scope", "fact"], condition=~models.Q(fact=""), name="memory_by_fact"),
            models.Index(
                fields=["tenant", "id"],
                condition=models.Q(status="superseded", valid_until=None),
                name="memory_without_end",
            ),
        ]

    @property
    def times(self) -> list[datetime]:
        """Each time that it was said, in order."""
        return [*(at for at in self.observed_before if at < self.observed_at), self.observed_at]

    @property
    def is_turn(self) -> bool:
        """Whether it is a whole message of a session, whose id is then its `thread`."""
        return bool(self.role and self.thread)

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
    tenant = unchecked_tenant()
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="versions", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["memory", "version"], name="memory_version_unique")]
        indexes = [models.Index(fields=["tenant", "at"], name="memory_version_by_time")]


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
    """Why it is listed, or why the model's verdict on it was not carried out. The words are ours."""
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


DEFAULT_TTL_SECONDS = int(timedelta(days=1).total_seconds())
LONGEST_TTL_SECONDS = int(timedelta(days=365).total_seconds())


class Session(PublicModel):
    """An expiring list of messages, with variables. Each earlier state is a `SessionVersion`."""

    class Promotion(models.TextChoices):
        NONE = "none"
        PENDING = "pending"
        DONE = "done"
        FAILED = "failed"

    class Keep(models.TextChoices):
        NOTHING = "nothing"
        STATEMENTS = "statements"
        TURNS = "turns"

    id_prefix = "ses"
    SOURCE = "session:"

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
    keep = models.TextField(choices=Keep, db_default=Keep.STATEMENTS, default=Keep.STATEMENTS)
    keep_on_expiry = models.BooleanField(db_default=False, default=False)
    kept_through = models.PositiveIntegerField(db_default=0, default=0)
    """The position up to which its turns have become memories. `promoted_through` is the same for facts."""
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
    def keeps_at_once(self) -> bool:
        """Turns that are kept however the session ends need not wait for its end."""
        return self.keep == self.Keep.TURNS and self.keep_on_expiry

    @property
    def source(self) -> str:
        """What the memories promoted from it give as their `source`."""
        return f"{self.SOURCE}{self.scope.rstrip('/')}/{self.name}"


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
    observed_at = models.DateTimeField(null=True)
    """When it was said, if that was not when it was written down."""
    created_at = models.DateTimeField(default=timezone.now)

    class Meta(PublicModel.Meta):
        constraints = [models.UniqueConstraint(fields=["session", "position"], name="message_position_unique")]

    @property
    def said_at(self) -> datetime:
        return self.observed_at or self.created_at

    @property
    def side(self) -> str:
        return side_of(self.role)


def side_of(role: str) -> str:
    """`USER` for any of the user's roles, a blank for what nobody said, and otherwise the role in lower case."""
    role = role.strip().lower()
    return USER if role in USER_ROLES else "" if role in UNSPOKEN_ROLES else role


class MessageVersion(Version):
    message = models.ForeignKey(Message, models.CASCADE, related_name="versions", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["message", "version"], name="message_version_unique")]
