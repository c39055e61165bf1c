from django.db import models
from django.utils import timezone

from rollbook_core.tenants.jobs.models import Job
from rollbook_core.tenants.models import Identity, PublicModel, TenantModel


class Upload(PublicModel):
    """A file that waits to be imported, or is being imported."""

    id_prefix = "upl"

    name = models.TextField()
    path = models.TextField()
    """Its name in the default storage."""
    uploaded_by = models.ForeignKey(Identity, models.PROTECT, related_name="+", db_index=False)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)


class ImportClaim(TenantModel):
    """A key or a unique value that a row of a running import has used. Kept here, they take no memory."""

    pk = models.CompositePrimaryKey("upload_id", "digest")
    upload = models.ForeignKey(Upload, models.CASCADE, related_name="+", db_index=False)
    digest = models.BigIntegerField()
    row = models.IntegerField()
    postponed = models.JSONField(null=True)
    """The row's references to records that may come later in the file."""
