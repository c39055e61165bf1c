from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from rollbook_core.tenants.models import Identity, PublicModel, Tenant, TenantModel, unchecked_tenant


class Event(PublicModel):
    """One change or refusal. It holds no users' text, so erasure never has to touch the trail."""

    class Outcome(models.TextChoices):
        OK = "ok"
        DENIED = "denied"

    id_prefix = "evt"
    append_only = True

    tenant = unchecked_tenant()
    at = models.DateTimeField(default=timezone.now)
    actor = models.ForeignKey(Identity, models.PROTECT, related_name="+", db_index=False)
    action = models.TextField()
    target = models.TextField(blank=True, db_collation="C")
    version = models.PositiveIntegerField(null=True)
    fields = ArrayField(models.TextField(), default=list)
    outcome = models.TextField(choices=Outcome, default=Outcome.OK)
    code = models.TextField(blank=True)
    """Why it was refused."""
    request_id = models.TextField()
    follows = models.TextField(blank=True)
    """The chain's head when it was written, so that sealing the trail afresh cannot hide a removal."""
    tag = models.TextField(blank=True)
    """Keyed, over all the rest. It proves that the server wrote the event, even before it is sealed."""

    class Meta(PublicModel.Meta):
        indexes = [
            models.Index(fields=["tenant", "at", "id"], name="event_by_time"),
            models.Index(fields=["tenant", "target"], name="event_by_target"),
            models.Index(fields=["tenant", "request_id"], name="event_by_request"),
        ]


class Unsealed(TenantModel):
    """An event that waits for its seal. Written with it, so the sealer never searches the trail or idle tenants."""

    tenant = models.ForeignKey(Tenant, models.DO_NOTHING, db_index=False, db_constraint=False, related_name="+")
    event = models.TextField(db_collation="C")

    class Meta:
        indexes = [models.Index(fields=["tenant", "id"], name="unsealed_in_order")]


class Seal(TenantModel):
    """One link of a tenant's chain. It holds its event's id and no foreign key, so it can name one that was removed."""

    append_only = True

    pk = models.CompositePrimaryKey("tenant_id", "position")
    position = models.BigIntegerField()
    event = models.TextField(db_collation="C")
    link = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "event"], name="seal_event_unique")]


class FirstName(TenantModel):
    """The name under which a renamed member's events are tagged and sealed, before and after the renaming."""

    identity = models.OneToOneField(Identity, models.PROTECT, related_name="+")
    name = models.TextField()
    tag = models.TextField()
    """Keyed, over this name and the present one. It proves that the server made the change."""


class Version(TenantModel):
    """One state of a versioned item, with all that undo needs to know about how it came to be."""

    version = models.PositiveIntegerField()
    action = models.TextField()
    state = models.JSONField()
    fields = ArrayField(models.TextField(), default=list)
    """What differs from the version before."""
    actor = models.ForeignKey(Identity, models.PROTECT, related_name="+", db_index=False)
    proposer = models.ForeignKey(Identity, models.PROTECT, null=True, related_name="+", db_index=False)
    request_id = models.TextField()
    source = models.TextField(blank=True)
    reason = models.TextField(blank=True)
    derived_from = ArrayField(models.TextField(), default=list)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True


class Receipt(PublicModel):
    """The record of one read."""

    id_prefix = "rcp"

    tenant = unchecked_tenant()
    at = models.DateTimeField(default=timezone.now)
    actor = models.ForeignKey(Identity, models.PROTECT, related_name="+", db_index=False)
    action = models.TextField()
    query = models.TextField(blank=True)
    session = models.TextField(blank=True)
    """The id of the session that the read was made for."""
    request_id = models.TextField()

    class Meta(PublicModel.Meta):
        indexes = [models.Index(fields=["tenant", "at"], name="receipt_by_time")]


class ReceiptItem(TenantModel):
    pk = models.CompositePrimaryKey("receipt_id", "position")
    tenant = unchecked_tenant()
    receipt = models.ForeignKey(Receipt, models.CASCADE, related_name="items", db_index=False)
    position = models.PositiveIntegerField()
    kind = models.TextField()
    item = models.TextField(db_collation="C")
    version = models.PositiveIntegerField()

    class Meta:
        ordering = ["position"]
        indexes = [models.Index(fields=["tenant", "item"], name="receipt_item_by_item")]
