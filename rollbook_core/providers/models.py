from django.db import models
from django.utils import timezone

from rollbook_core.tenants.models import Identity, PublicModel, TenantModel


class Kind(models.TextChoices):
    CHAT = "chat"
    EMBEDDING = "embedding"


class Purpose(models.TextChoices):
    ANALYSIS = "analysis"
    EXTRACTION = "extraction"
    SUMMARY = "summary", "Session summaries"
    PROMOTION = "promotion", "Closing sessions"
    DEEP_RECALL = "deep_recall", "Deep recall"
    EMBEDDING = "embedding"
    TEST = "test", "Provider tests"


class Provider(PublicModel):
    """A model of the tenant's choice, behind an OpenAI-compatible API."""

    id_prefix = "prv"

    name = models.TextField(db_collation="C")
    kind = models.TextField(choices=Kind)
    base_url = models.TextField()
    model = models.TextField()
    encrypted_key = models.TextField(blank=True)
    dimensions = models.PositiveIntegerField(null=True)
    default = models.BooleanField(default=False)
    version = models.PositiveIntegerField(default=1)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)
    failure = models.JSONField(null=True)
    """The `code` and `detail` of the latest call, if it failed."""

    class Meta(PublicModel.Meta):
        constraints = [
            models.UniqueConstraint(fields=["tenant", "name"], name="provider_name_unique"),
            models.UniqueConstraint(
                fields=["tenant", "kind"], condition=models.Q(default=True), name="provider_one_default"
            ),
        ]

    @property
    def has_key(self) -> bool:
        return bool(self.encrypted_key)


class ModelSettings(TenantModel):
    """At most one row a tenant."""

    monthly_tokens = models.BigIntegerField(null=True)
    """The tenant's own cap on chat tokens."""
    local_model = models.TextField(blank=True, db_default="")
    """The built-in embedder that the tenant chose, or was upgraded with. Blank for the default one."""
    server_embedder = models.TextField(blank=True)
    """The key of the embedder for a tenant without a provider, when its vectors were last checked."""
    outgoing = models.JSONField(default=dict, db_default={})
    """By an embedder's name, the one whose vectors serve until the new ones are complete."""
    check_vectors_at = models.DateTimeField(null=True)
    """When to look again for vectors that writes under way brought from an earlier embedder."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant"], name="model_settings_unique")]


class VectorSpace(TenantModel):
    """What is known of a remote embedder."""

    key = models.TextField()
    length = models.PositiveIntegerField()
    """That of its first vector. Vectors of another length could not be compared with it."""
    background = models.BinaryField(db_default=b"")
    """See `calibration`."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "key"], name="vector_space_unique")]


class Usage(TenantModel):
    """What one identity spent on one model, for one purpose, on one day (UTC)."""

    day = models.DateField()
    identity = models.ForeignKey(Identity, models.PROTECT, related_name="+", db_index=False)
    purpose = models.TextField(choices=Purpose)
    kind = models.TextField(choices=Kind)
    model = models.TextField()
    server_wide = models.BooleanField()
    calls = models.BigIntegerField()
    input_tokens = models.BigIntegerField()
    output_tokens = models.BigIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["tenant", "day", "identity", "purpose", "kind", "model", "server_wide"], name="usage_unique"
            )
        ]
