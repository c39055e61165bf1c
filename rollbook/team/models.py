from django.db import models

from rollbook_core.audit.models import Version
from rollbook_core.tenants.models import Agent, Member, TenantModel


class LoginLink(TenantModel):
    """Signs one member in, once. Only the token's hash is stored."""

    member = models.ForeignKey(Member, models.CASCADE, related_name="+")
    digest = models.TextField(unique=True)
    expires_at = models.DateTimeField()
    used_at = models.DateTimeField(null=True)


class AgentVersion(Version):
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="versions", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "version"], name="agent_version_unique")]
