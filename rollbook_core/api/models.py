from django.db import models
from django.utils import timezone

from rollbook_core.tenants.models import ApiKey, TenantModel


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
