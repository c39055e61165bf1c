"""The one way to call a URL that a tenant chose."""

from rollbook_core.base.outbound.client import guarded_client
from rollbook_core.base.outbound.download import Download, fetch
from rollbook_core.base.outbound.rules import OutboundError, check_url, is_public

__all__ = ["Download", "OutboundError", "check_url", "fetch", "guarded_client", "is_public"]
