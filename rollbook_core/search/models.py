"""The index. An `item` is the key of a row in the app that owns its `kind`; the index never holds that row's text."""

from django.db import models
from pgvector.django import HalfVectorField

from rollbook_core.tenants.models import Tenant, TenantModel


class Partition(TenantModel):
    """Records that are granted together, such as one scope's. Word statistics are summed over the ones searched."""

    kind = models.TextField()
    name = models.TextField(db_collation="C")
    private_to = models.BigIntegerField(default=0)
    """The identity that alone may read it, or 0. Private records then cannot sway anyone else's scores."""
    embedder = models.TextField(blank=True)
    """Blank for the tenant's own."""
    size = models.BigIntegerField(default=0)
    total_length = models.BigIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["tenant", "kind", "name", "private_to"], name="partition_unique")
        ]


class IndexRow(TenantModel):
    """Only `indexing` writes these, many at a time. A foreign key would add a look-up to each of them."""

    tenant = models.ForeignKey(Tenant, models.DO_NOTHING, db_index=False, db_constraint=False, related_name="+")
    partition = models.BigIntegerField()

    class Meta:
        abstract = True


class Entry(IndexRow):
    """What ranking needs to know about one record. Threads and speakers are hashes, and 0 stands for none.

    No index begins with the tenant, so none can tempt the planner to read all of a tenant's entries.
    """

    pk = models.CompositePrimaryKey("item", "kind", "tenant_id")
    item = models.BigIntegerField()
    kind = models.TextField()
    digest = models.BigIntegerField()
    thread = models.BigIntegerField()
    speaker = models.BigIntegerField()
    observed_at = models.DateTimeField(null=True)
    importance = models.FloatField()
    length = models.PositiveIntegerField()
    terms = models.BinaryField()

    class Meta:
        indexes = [
            models.Index(fields=["partition", "thread", "item"], include=["tenant"], name="entry_by_thread"),
            models.Index(fields=["speaker", "partition"], condition=~models.Q(speaker=0), name="entry_by_speaker"),
        ]


class Posting(IndexRow):
    """One term in one record. The key holds every column, so a keyword search reads only that B-tree."""

    pk = models.CompositePrimaryKey("tenant_id", "term", "partition", "holder")
    holder = models.BigIntegerField()
    """The item, with the term's count and the record's length in its low bits. See `packing`."""
    term = models.IntegerField()
    """Half of the term's hash. A rare mix-up only nominates a record in vain: its entry has the whole hashes."""


class Vector(IndexRow):
    pk = models.CompositePrimaryKey("partition", "item")
    item = models.BigIntegerField()
    model = models.BigIntegerField()
    """The hash of the embedder's key."""
    embedding = HalfVectorField()
