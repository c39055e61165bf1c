"""The tenant's own monthly cap."""

from rollbook_core.audit.trail import Change, record
from rollbook_core.base.errors import Invalid
from rollbook_core.providers.models import ModelSettings
from rollbook_core.tenants.actors import Actor

LARGEST_CAP = 10**15


def set_monthly_cap(*, actor: Actor, monthly_tokens: int | None) -> None:
    """None lifts it. The operator's cap on a server-wide provider holds whatever is set here."""
    actor.require_admin()
    if monthly_tokens is not None and not 0 <= monthly_tokens <= LARGEST_CAP:
        raise Invalid.field("monthly_tokens", f"Give a number from 0 to {LARGEST_CAP:,}, or none for no cap.")
    with actor.transaction():
        ModelSettings.objects.update_or_create(defaults={"monthly_tokens": monthly_tokens})
        record(actor, Change("usage_cap.updated", "", fields=["monthly_tokens"]))
