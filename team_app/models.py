from django.db import models
from django.utils import timezone

from rollbook_core.audit.models import Version
from rollbook_core.tenants.models import Agent, Identity, Member, PublicModel, Role, TenantModel


class LoginLink(TenantModel):
    """Signs one member in, once. Only the token's hash is stored."""

    member = models.ForeignKey(Member, models.CASCADE, related_name="+")
    digest = models.TextField(unique=True)
    expires_at = models.DateTimeField()
    used_at = models.DateTimeField(null=True)


class Invitation(PublicModel):
    """Lets whoever holds its link join under one address, once. Only the token's hash is stored."""

    id_prefix = "inv"

    email = models.TextField()
    role = models.TextField(choices=Role)
    digest = models.TextField()
    mailed = models.BooleanField()
    """The link went to the address and to nobody else, so holding it proves the address."""
    invited_by = models.ForeignKey(Identity, models.PROTECT, related_name="+", db_index=False)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()

    class Meta(PublicModel.Meta):
        constraints = [models.UniqueConstraint(fields=["tenant", "email"], name="invitation_unique")]

    @property
    def expired(self) -> bool:
        return self.expires_at <= timezone.now()


class AgentVersion(Version):
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="versions", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "version"], name="agent_version_unique")]
