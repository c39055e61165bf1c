"""Types, their records, proposals to change those, and files that wait to be imported."""

from functools import cached_property
from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from entities_app.values.cleaning import field_error
from entities_app.values.fields import ATTRIBUTE, Field
from rollbook_core.audit.models import Version
from rollbook_core.tenants.jobs.models import Job
from rollbook_core.tenants.models import Identity, PublicModel, Tenant, TenantModel, unchecked_tenant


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
    tenant = unchecked_tenant()
    upload = models.ForeignKey(Upload, models.CASCADE, related_name="+", db_index=False)
    digest = models.BigIntegerField()
    row = models.IntegerField()
    note = models.JSONField(null=True)
    postponed = models.JSONField(null=True)
    """The row's references to records that may come later in the file."""


class EntityType(PublicModel):
    """Its row is also the lock that the writers of its records take."""

    id_prefix = "typ"

    name = models.TextField(db_collation="C")
    definition = models.JSONField(default=list)
    """Its fields, in order."""
    default_owner = models.ForeignKey(Identity, models.PROTECT, null=True, related_name="+", db_index=False)
    archive_after_days = models.PositiveIntegerField(null=True)
    version = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta(PublicModel.Meta):
        constraints = [models.UniqueConstraint(fields=["tenant", "name"], name="entity_type_unique")]

    @cached_property
    def fields(self) -> dict[str, Field]:
        return {stored["name"]: Field.from_json(stored) for stored in self.definition}

    def field(self, name: str, *, part: str = "attributes") -> Field:
        if name not in self.fields:
            known = f"Its fields are: {', '.join(self.fields)}." if self.fields else "It has none yet."
            raise field_error(name, f"The type {self.name} has no such field. {known}", part=part)
        return self.fields[name]


class EntityTypeVersion(Version):
    type = models.ForeignKey(EntityType, models.CASCADE, related_name="versions", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["type", "version"], name="entity_type_version_unique")]


class SavedView(TenantModel):
    """A list's search, filters, sort and columns under a name, for the whole team."""

    type = models.ForeignKey(EntityType, models.CASCADE, related_name="views", db_index=False)
    name = models.TextField()
    query = models.JSONField()
    """The pairs of its query string."""
    saved_by = models.ForeignKey(Identity, models.PROTECT, related_name="+", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["type", "name"], name="saved_view_unique")]


class Entity(PublicModel):
    """A record as it is now. Each state that it has had is an `EntityVersion`."""

    id_prefix = "ent"
    KIND = "entity"
    """Its name in the search index and on receipts."""

    tenant = unchecked_tenant()
    type = models.ForeignKey(EntityType, models.PROTECT, related_name="records", db_index=False)
    key = models.TextField(db_collation="C")
    name = models.TextField()
    sort_name = models.TextField(db_collation="C")
    aliases = ArrayField(models.TextField(), default=list)
    attributes = models.JSONField(default=dict)
    written_in = models.JSONField(default=dict)
    """For each path, the number of the version that last wrote it. Provenance is read from those versions."""
    given_in = models.JSONField(default=dict)
    """By an imported source's hash and by path, the version at which that source last agreed with another's write."""
    source = models.TextField(blank=True)
    owner = models.ForeignKey(Identity, models.PROTECT, related_name="+", db_index=False)
    archived = models.BooleanField(default=False)
    merged_into = models.ForeignKey("self", models.PROTECT, null=True, related_name="+", db_index=False)
    survivor = models.ForeignKey("self", models.PROTECT, null=True, related_name="+", db_index=False)
    """Where the chain of `merged_into` ends."""
    version = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta(PublicModel.Meta):
        constraints = [models.UniqueConstraint(fields=["type", "key"], name="entity_key_unique")]
        indexes = [
            models.Index(fields=["type", "id"], name="entity_by_age"),
            models.Index(fields=["type", "sort_name", "id"], name="entity_by_name"),
            models.Index(fields=["type", "updated_at", "id"], name="entity_by_change"),
            models.Index(fields=["owner", "type", "id"], name="entity_by_owner"),
            models.Index(fields=["survivor"], condition=models.Q(survivor__isnull=False), name="entity_by_survivor"),
            models.Index(fields=["merged_into"], condition=models.Q(merged_into__isnull=False), name="entity_by_merge"),
        ]

    @property
    def reference(self) -> str:
        return f"{self.type.name}/{self.key}"

    def value_at(self, path: str) -> Any:
        """The stored value of `name`, `aliases`, `archived` or `attributes.<field>`."""
        return self.attributes.get(path.removeprefix(ATTRIBUTE)) if path.startswith(ATTRIBUTE) else getattr(self, path)


class EntityVersion(Version):
    tenant = unchecked_tenant()
    entity = models.ForeignKey(Entity, models.CASCADE, related_name="versions", db_index=False)
    override = models.BooleanField(default=False)
    """An admin wrote it in the owner's place, for the `reason` given."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["entity", "version"], name="entity_version_unique")]
        indexes = [models.Index(fields=["tenant", "at"], name="entity_version_by_time")]


class LookupRow(TenantModel):
    """Worked out from a record whenever it is saved. A merged record has none."""

    tenant = models.ForeignKey(Tenant, models.DO_NOTHING, db_index=False, db_constraint=False, related_name="+")
    entity = models.ForeignKey(Entity, models.CASCADE, db_index=False, related_name="+")
    digest = models.BigIntegerField()

    class Meta:
        abstract = True


class EntityValue(LookupRow):
    """One value of one field, in columns that stay fast under row-level security. See `values.comparing`."""

    pk = models.CompositePrimaryKey("entity_id", "slot", "position")
    slot = models.BigIntegerField()
    position = models.IntegerField()
    rank = models.TextField(db_collation="C")
    whole = models.TextField(null=True)  # noqa: DJ001
    """A long text, folded like its rank but not cut short."""
    unique = models.BooleanField()
    target = models.ForeignKey(Entity, models.CASCADE, null=True, db_index=False, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["digest", "tenant"], condition=models.Q(unique=True), name="entity_value_unique"
            )
        ]
        indexes = [
            models.Index(fields=["slot", "rank", "entity"], name="entity_value_by_rank"),
            models.Index(fields=["digest", "entity"], name="entity_value_by_digest"),
            models.Index(fields=["target"], condition=models.Q(target__isnull=False), name="entity_value_by_target"),
        ]


class EntityHandle(LookupRow):
    """The hash of something that a record is known by."""

    class Kind(models.IntegerChoices):
        NAME = 1
        LIKENESS = 2
        CONTACT = 3
        FORMER = 4
        """An address or a unique value that it once held. These stay, also on a merged record."""

    pk = models.CompositePrimaryKey("entity_id", "digest")
    kind = models.SmallIntegerField(choices=Kind)

    class Meta:
        indexes = [models.Index(fields=["tenant", "digest"], name="entity_handle_by_digest")]


class DistinctPair(TenantModel):
    """Someone has judged that two records are not duplicates. `first` is the older."""

    first = models.ForeignKey(Entity, models.CASCADE, related_name="+", db_index=False)
    second = models.ForeignKey(Entity, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["first", "second"], name="distinct_pair_unique")]


class Proposal(PublicModel):
    """A change that waits for its owner."""

    class Status(models.TextChoices):
        PENDING = "pending"
        ACCEPTED = "accepted"
        REJECTED = "rejected"
        WITHDRAWN = "withdrawn"

    id_prefix = "prp"

    entity = models.ForeignKey(Entity, models.CASCADE, related_name="proposals")
    change = models.JSONField()
    before = models.JSONField()
    """What each path that it touches held when it was made."""
    base_version = models.PositiveIntegerField()
    fingerprint = models.BigIntegerField()
    """Equal for proposals that repeat each other."""
    proposer = models.ForeignKey(Identity, models.PROTECT, related_name="+", db_index=False)
    owner = models.ForeignKey(Identity, models.PROTECT, null=True, related_name="+", db_index=False)
    """Who decides. None if its fields have since passed to several owners, which leaves it to an admin."""
    source = models.TextField(blank=True)
    reason = models.TextField(blank=True)
    derived_from = ArrayField(models.TextField(), default=list)
    request_id = models.TextField()
    status = models.TextField(choices=Status, default=Status.PENDING)
    created_at = models.DateTimeField(default=timezone.now)
    decided_by = models.ForeignKey(Identity, models.PROTECT, null=True, related_name="+", db_index=False)
    decided_at = models.DateTimeField(null=True)
    decision_reason = models.TextField(blank=True)

    class Meta(PublicModel.Meta):
        indexes = [
            models.Index(fields=["tenant", "status", "id"], name="proposal_by_status"),
            models.Index(fields=["owner", "status", "id"], name="proposal_by_owner"),
        ]

    @property
    def record(self) -> Entity:
        """The record that it would change now, through any merge."""
        return self.entity.survivor or self.entity
