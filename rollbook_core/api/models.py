"""What the API keeps for itself: the answers that it may have to repeat, and narrowed keys."""

from dataclasses import replace

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import QuerySet
from django.utils import timezone

from rollbook_core.tenants.grants import Grants
from rollbook_core.tenants.models import ApiKey, PublicModel, TenantModel


class Reply(TenantModel):
    """The first answer to a request with an `Idempotency-Key`."""

    api_key = models.ForeignKey(ApiKey, models.CASCADE, related_name="+", db_index=False)
    key_digest = models.TextField()
    request_digest = models.TextField()
    status = models.PositiveSmallIntegerField()
    body = models.TextField()
    etag = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["api_key", "key_digest"], name="reply_unique")]
        indexes = [models.Index(fields=["tenant", "created_at"], name="reply_by_time")]


class NarrowedKey(PublicModel):
    """A short-lived key below an agent's own. Its grants never change, and were within its minter's."""

    id_prefix = "nky"

    api_key = models.ForeignKey(ApiKey, models.CASCADE, related_name="+")
    ancestors = ArrayField(models.TextField(), default=list)
    """The ids of the narrowed keys between that key and this one."""
    digest = models.TextField()
    scopes = models.JSONField()
    entity_types = models.JSONField()
    collections = models.JSONField()
    records = ArrayField(models.TextField())
    expires_at = models.DateTimeField()

    class Meta(PublicModel.Meta):
        constraints = [models.UniqueConstraint(fields=["tenant", "digest"], name="narrowed_key_unique")]
        indexes = [models.Index(fields=["tenant", "expires_at"], name="narrowed_key_by_expiry")]


def live_narrowed_keys() -> QuerySet[NarrowedKey]:
    return NarrowedKey.objects.filter(expires_at__gt=timezone.now(), api_key__revoked_at=None)


def minted_grants(key: NarrowedKey) -> Grants:
    """The most that it can ever hold."""
    return replace(Grants.from_json(key.scopes, key.entity_types, key.collections), records=tuple(key.records))
