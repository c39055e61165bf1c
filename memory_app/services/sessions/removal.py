"""Deleting a session, on request or when its life is over. Memories promoted from it stay."""

from django.utils import timezone

from memory_app.models.sessions import Session
from memory_app.selectors.sessions import Address
from memory_app.services.sessions.saving import lock_again, lock_session, remove
from rollbook_core.audit.trail import require_version
from rollbook_core.tenants.actors import Actor

SWEEP_BATCH = 200


def delete_session(*, actor: Actor, address: Address, if_match: int | None = None) -> None:
    with actor.transaction():
        session = lock_session(actor, address)
        require_version(session.version, if_match, target=session.public_id)
        remove(actor, session, "session.deleted")


def remove_expired_sessions(*, actor: Actor) -> None:
    """One transaction a session, so that live sessions that share its lock hardly wait."""
    due = Session.objects.filter(expires_at__lte=timezone.now()).exclude(promotion=Session.Promotion.PENDING)
    while True:
        with actor.transaction():
            batch = list(due.only("scope", "name")[:SWEEP_BATCH])
        if not batch:
            return
        for found in batch:
            with actor.transaction():
                session = lock_again(found)
                if session and session.expired:
                    remove(actor, session, "session.expired")
