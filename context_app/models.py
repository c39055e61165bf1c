from django.db import models

from rollbook_core.tenants.models import ApiKey, Identity, PublicModel


class Connection(PublicModel):
    """An assistant that an admin has let act as an agent over MCP. Of its tokens only hashes are stored."""

    id_prefix = "con"

    api_key = models.OneToOneField(ApiKey, models.CASCADE, related_name="+")
    """A key whose secret nobody holds. It gives the connection its agent, its rate limit, its last use and its end."""
    granted_by = models.ForeignKey(Identity, models.PROTECT, related_name="+", db_index=False)
    client_id = models.TextField()
    client_name = models.TextField()
    redirect_uri = models.TextField()
    code_challenge = models.TextField()
    code_digest = models.TextField(blank=True)
    access_digest = models.TextField(blank=True)
    refresh_digest = models.TextField(blank=True)
    spent_digest = models.TextField(blank=True)
    """The code or refresh token that was used last."""
    issued_at = models.DateTimeField(null=True)
    """When it last got tokens."""
