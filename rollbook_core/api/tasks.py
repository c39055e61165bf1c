from django.utils import timezone

from rollbook_core.api.idempotency import LIFETIME
from rollbook_core.api.models import NarrowedKey, Reply
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.registry import chore


@chore
def drop_old_replies(actor: Actor) -> None:
    with actor.transaction():
        Reply.objects.filter(created_at__lt=timezone.now() - LIFETIME).delete()


@chore
def drop_expired_narrowed_keys(actor: Actor) -> None:
    with actor.transaction():
        NarrowedKey.objects.filter(expires_at__lte=timezone.now()).delete()
