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
    next_embedder = models.TextField(null=True)  # noqa: DJ001
    """The one that takes over once it has embedded every record."""
    size = models.BigIntegerField(default=0)
    total_length = models.BigIntegerField(default=0)
    parts = models.BigIntegerField(db_default=0)
    version = models.BigIntegerField(db_default=0)
    """Every change to its entries or vectors raises it. It follows the clock, so none ever comes again."""
    edition = models.SmallIntegerField(db_default=1)
    """The oldest `indexing.EDITION` that any of its entries may have."""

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
    traits = models.IntegerField(db_default=0)
    parts = models.IntegerField(db_default=0)
    """How many vectors it needs beside that of its whole text. See `passages`."""
    version = models.BigIntegerField(db_default=0)
    """Its partition's, when it or its vectors last changed."""

    class Meta:
        indexes = [
            models.Index(fields=["partition", "version"], include=["item", "tenant"], name="entry_by_version"),
            models.Index(fields=["partition", "thread", "item"], include=["tenant"], name="entry_by_thread"),
            models.Index(fields=["speaker", "partition"], condition=~models.Q(speaker=0), name="entry_by_speaker"),
        ]


class Posting(IndexRow):
    """One term in one record. The key holds every column, so a keyword search reads only that B-tree."""

    pk = models.CompositePrimaryKey("tenant_id", "term", "partition", "holder")
    holder = models.BigIntegerField()
    """The item, with the term's count and the record's length in its low bits. See `postings`."""
    term = models.IntegerField()
    """Half of the term's hash. A rare mix-up only nominates a record in vain: its entry has the whole hashes."""


class OrderedValue(IndexRow):
    """The start of one value that a record may be filtered by. See `ranges`."""

    pk = models.CompositePrimaryKey("partition", "item", "key")
    item = models.BigIntegerField()
    key = models.BinaryField()

    class Meta:
        indexes = [models.Index(fields=["tenant", "key"], include=["partition", "item"], name="ordered_value_by_key")]


class Vector(IndexRow):
    pk = models.CompositePrimaryKey("partition", "item", "model", "part")
    item = models.BigIntegerField()
    model = models.BigIntegerField()
    """The hash of the embedder's key."""
    part = models.IntegerField(db_default=0)
    """0 for the whole text."""
    embedding = HalfVectorField()
