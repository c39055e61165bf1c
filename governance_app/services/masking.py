"""Choosing which secrets a tenant masks."""

from collections.abc import Collection

from rollbook_core.audit.models import Event
from rollbook_core.audit.trail import Change, record
from rollbook_core.base.errors import Invalid
from rollbook_core.base.masking.finding import Secret
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Tenant


def set_masking(*, actor: Actor, kinds: Collection[str]) -> None:
    """It holds from the next request on. What is stored already stays as it is."""
    actor.require_admin()
    if not set(kinds) <= set(Secret):
        raise Invalid.field("kinds", f"Choose among: {', '.join(Secret)}.")
    chosen = [kind.value for kind in Secret if kind in kinds]
    with actor.transaction():
        Tenant.objects.filter(id=actor.tenant.id).update(masking=chosen)
        record(actor, Change("tenant.updated", "", fields=["masking"]))
    actor.tenant.masking = chosen


def has_chosen_masking(actor: Actor) -> bool:
    """Leaving it off is a choice too."""
    choices = Event.objects.filter(target="", action="tenant.updated", fields=["masking"])
    return bool(actor.tenant.masking) or choices.exists()
