from django.db.models import QuerySet

from notify_app.models import Delivery, Webhook
from rollbook_core.base.errors import NotFound
from rollbook_core.tenants.actors import Actor


def list_webhooks(actor: Actor) -> QuerySet[Webhook]:
    actor.require_admin()
    return Webhook.objects.all()


def access_webhook(actor: Actor, webhook_id: str, *, lock: bool = False) -> Webhook:
    named = list_webhooks(actor).filter(public_id=webhook_id)
    if webhook := (named.select_for_update() if lock else named).first():
        return webhook
    raise NotFound("There is no webhook with this id.")


def list_deliveries(webhook: Webhook, status: str | None = None) -> QuerySet[Delivery]:
    return webhook.deliveries.filter(status=status) if status else webhook.deliveries.all()
