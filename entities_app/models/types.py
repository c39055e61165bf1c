from functools import cached_property

from django.db import models
from django.utils import timezone

from entities_app.values.cleaning import field_error
from entities_app.values.fields import Field
from rollbook_core.audit.models import Version
from rollbook_core.tenants.models import Identity, PublicModel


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
