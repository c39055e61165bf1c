"""What admins do with webhooks."""

import base64
import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from django.conf import settings
from django.utils import timezone

from notify_app.models import Delivery, EventType, Webhook
from notify_app.selectors import access_webhook, list_webhooks
from notify_app.services.delivering import payload_of, queue_sending
from rollbook_core.audit.trail import Change, record
from rollbook_core.base.encryption import CannotDecrypt, encrypt, reencrypted
from rollbook_core.base.errors import Conflict, Invalid, NotFound
from rollbook_core.base.outbound import OutboundError, check_url
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.transactions import lock_names

MOST_WEBHOOKS = 20
TEST = "webhook.test"


@dataclass(frozen=True)
class WithSecret:
    webhook: Webhook
    secret: str


def create_webhook(*, actor: Actor, url: str, events: Sequence[str]) -> WithSecret:
    actor.require_admin()
    webhook = Webhook(tenant=actor.tenant, url=_clean_url(url), events=_clean_events(events))
    with actor.transaction():
        lock_names("webhooks", [""])
        if list_webhooks(actor).count() >= MOST_WEBHOOKS:
            raise Conflict(f"A tenant has at most {MOST_WEBHOOKS} webhooks. Delete one first.")
        return _with_new_secret(actor, webhook, "webhook.created")


def update_webhook(
    *,
    actor: Actor,
    webhook_id: str,
    url: str | None = None,
    events: Sequence[str] | None = None,
    enabled: bool | None = None,
) -> Webhook:
    """What is left out stays as it is."""
    with actor.transaction():
        webhook = access_webhook(actor, webhook_id, lock=True)
        given = {
            "url": None if url is None else _clean_url(url),
            "events": None if events is None else _clean_events(events),
            "enabled": enabled,
        }
        if changed := [name for name, value in given.items() if value not in (None, getattr(webhook, name))]:
            vars(webhook).update({name: given[name] for name in changed}, failures=0)
            webhook.save()
            record(actor, Change("webhook.updated", webhook.public_id, fields=changed))
        return webhook


def rotate_secret(*, actor: Actor, webhook_id: str) -> WithSecret:
    with actor.transaction():
        return _with_new_secret(actor, access_webhook(actor, webhook_id, lock=True), "webhook.rotated")


def delete_webhook(*, actor: Actor, webhook_id: str) -> None:
    with actor.transaction():
        access_webhook(actor, webhook_id, lock=True).delete()
        record(actor, Change("webhook.deleted", webhook_id))


def send_test(*, actor: Actor, webhook_id: str) -> Delivery:
    with actor.transaction():
        webhook = _enabled(actor, webhook_id)
        payload = payload_of(TEST, timezone.now(), id=webhook_id, action=TEST, request_id=actor.request_id)
        record(actor, Change("webhook.tested", webhook_id))
        queue_sending(actor, webhook)
        return Delivery.objects.create(webhook=webhook, payload=payload)


def resend(*, actor: Actor, webhook_id: str, delivery_id: str) -> Delivery:
    """Start a delivery's tries afresh, under the same id."""
    with actor.transaction():
        webhook = _enabled(actor, webhook_id)
        named, now = webhook.deliveries.filter(public_id=delivery_id), timezone.now()
        if not named.update(status=Delivery.Status.PENDING, tries=0, queued_at=now, next_try_at=now):
            raise NotFound("This webhook has no delivery with this id.")
        record(actor, Change("webhook.resent", webhook_id))
        queue_sending(actor, webhook)
        return named.get()


def reencrypt_secrets(*, actor: Actor) -> list[str]:
    """Put the secrets under the server's newest key. Returns the ids of the webhooks whose secret no key opens."""
    unreadable = []
    with actor.transaction():
        for webhook in list_webhooks(actor).select_for_update(no_key=True).order_by("id"):
            try:
                webhook.encrypted_secret = reencrypted(webhook.encrypted_secret)
                webhook.save(update_fields=["encrypted_secret"])
            except CannotDecrypt:
                unreadable.append(webhook.public_id)
    return unreadable


def _enabled(actor: Actor, webhook_id: str) -> Webhook:
    webhook = access_webhook(actor, webhook_id, lock=True)
    if not webhook.enabled:
        raise Conflict("This webhook is switched off. Enable it first.", target=webhook_id)
    return webhook


def _with_new_secret(actor: Actor, webhook: Webhook, action: str) -> WithSecret:
    secret = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
    webhook.encrypted_secret = encrypt(secret)
    webhook.save()
    record(actor, Change(action, webhook.public_id))
    return WithSecret(webhook, secret)


def _clean_url(url: str) -> str:
    try:
        return check_url(url, allowed_hosts=settings.ALLOWED_PRIVATE_HOSTS)
    except OutboundError as error:
        raise Invalid(error.detail, code=error.code, errors={"url": [error.detail]}) from None


def _clean_events(events: Sequence[str]) -> list[str]:
    if not events or not set(events) <= set(EventType.values):
        raise Invalid.field("events", f"Choose one or more of: {', '.join(EventType.values)}.")
    return [each for each in EventType.values if each in events]
