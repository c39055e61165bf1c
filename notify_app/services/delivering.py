"""From the audit trail to an endpoint.

Deliveries are written in the transaction that seals their events, so each committed event gives exactly one for each
webhook, and no request pays for it. One job for each webhook sends them, so a dead one holds one thread at most.
"""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from http import HTTPStatus
from typing import Any

import httpx2
from django.conf import settings
from django.db.models import F, QuerySet
from django.utils import timezone
from standardwebhooks import Webhook as Signer

from memory_app.services.analysis.states import ANALYSE
from memory_app.services.archiving import ARCHIVE
from memory_app.services.pairs import COMPARE
from memory_app.services.sessions.summary import SUMMARISE
from notify_app.models import Delivery, EventType, Webhook
from rollbook_core.audit.chain import Facts
from rollbook_core.audit.models import Event
from rollbook_core.audit.trail import Change, record
from rollbook_core.base.encryption import CannotDecrypt, decrypt
from rollbook_core.base.outbound import OutboundError, guarded_client
from rollbook_core.tenants.actors import Actor, system_actor
from rollbook_core.tenants.jobs.queueing import OUTGOING_QUEUE, enqueue
from rollbook_core.tenants.jobs.runner import JOB_KINDS, Postpone, Run
from rollbook_core.tenants.transactions import require_no_transaction

SEND = "webhook.send"
PENDING = Delivery.Status.PENDING
ANSWER_SECONDS = 15
TURN_SECONDS = 5
# The schedule that the Standard Webhooks specification suggests: about three days in all.
WAITS = [timedelta(seconds=5), *(timedelta(minutes=each) for each in (5, 30, 120, 300, 600, 840, 1_200, 1_440))]
LONGEST_REST = timedelta(minutes=1)
GIVE_UP_AFTER = timedelta(days=4)
KEPT_FOR = timedelta(days=30)
HOUSEKEEPING = (ANALYSE, ARCHIVE, COMPARE, SUMMARISE)
"""Jobs that follow from writes, and that nobody asked for."""


def payload_of(kind: str, at: datetime, **data: Any) -> dict[str, Any]:
    return {"type": kind, "timestamp": at.isoformat().replace("+00:00", "Z"), "data": data}


def type_of(event: Facts) -> str | None:
    if event.outcome != Event.Outcome.OK:
        return event.action if event.action == EventType.JOB_FAILED else None
    if event.action in EventType.values:
        return event.action
    if event.action == "proposal.reopened":
        return EventType.PROPOSAL_CREATED.value
    return EventType.ENTITY_UPDATED.value if event.action.startswith("entity.") and event.version else None


def fan_out(events: Sequence[Facts]) -> None:
    """Call in the transaction that seals these events."""
    told = [(kind, event) for event in events if (kind := type_of(event))]
    if not told:
        return
    # The lock keeps a webhook from being deleted under its new deliveries.
    for webhook in Webhook.objects.filter(enabled=True).select_for_update(no_key=True).order_by("id"):
        wanted = [(kind, event) for kind, event in told if kind in webhook.events and event.at >= webhook.created_at]
        if Delivery.objects.bulk_create(Delivery(webhook=webhook, payload=_payload(*each)) for each in wanted):
            queue_sending(system_actor(webhook.tenant), webhook)


def _payload(kind: str, event: Facts) -> dict[str, Any]:
    """Not the actor or the fields: a member's address and a field's name are users' text."""
    data = {"id": event.target, "version": event.version, "action": event.action, "event": event.public_id}
    return payload_of(kind, event.at, **data, request_id=event.request_id)


def record_finished_job(run: Run) -> None:
    """Only while a webhook listens, since the trail has no other use for it."""
    if run.job.kind in HOUSEKEEPING or JOB_KINDS[run.job.kind].queue == OUTGOING_QUEUE:
        return
    if Webhook.objects.filter(enabled=True, events__contains=[EventType.JOB_FINISHED]).exists():
        record(run.system, Change(EventType.JOB_FINISHED.value, run.job.public_id))


def queue_sending(actor: Actor, webhook: Webhook) -> None:
    enqueue(actor=actor, kind=SEND, key=webhook.public_id)


def due_deliveries() -> QuerySet[Delivery]:
    return Delivery.objects.filter(status=PENDING, next_try_at__lte=timezone.now(), webhook__enabled=True)


def send_due(run: Run) -> None:
    turn_ends = time.monotonic() + TURN_SECONDS
    with guarded_client(allowed_hosts=settings.ALLOWED_PRIVATE_HOSTS, max_seconds=ANSWER_SECONDS) as http:
        while time.monotonic() < turn_ends:
            with run.transaction():
                line = due_deliveries().filter(webhook__public_id=run.job.key).select_related("webhook")
                delivery = line.order_by("next_try_at", "id").first()
            if delivery is None:
                return
            outcome = _post(http, delivery)
            with run.system.transaction():
                _note(run.system, delivery, outcome)
            if outcome.error:
                # An endpoint that is down is not tried with each of the messages that wait for it.
                raise Postpone(min(WAITS[0] * 2 ** min(delivery.webhook.failures, 10), LONGEST_REST))
    raise Postpone


@dataclass(frozen=True)
class _Outcome:
    http_status: int | None = None
    error: str = ""


def _post(http: httpx2.Client, delivery: Delivery) -> _Outcome:
    require_no_transaction()
    body, now = json.dumps(delivery.payload, separators=(",", ":")), timezone.now()
    try:
        headers = {
            "Content-Type": "application/json",
            "webhook-id": delivery.public_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": Signer(decrypt(delivery.webhook.encrypted_secret)).sign(delivery.public_id, now, body),
        }
        url = delivery.webhook.url
        with http.stream("POST", url, content=body, headers=headers, follow_redirects=False) as answer:
            status = answer.status_code
    except CannotDecrypt:
        return _Outcome(error="The server has lost the key to this webhook's secret. Make a new secret.")
    except OutboundError as error:
        return _Outcome(error=error.detail)
    except httpx2.TimeoutException:
        return _Outcome(error=f"The endpoint did not answer within {ANSWER_SECONDS} seconds.")
    except httpx2.HTTPError:
        return _Outcome(error="The endpoint could not be reached. Check its URL and its certificate.")
    if answer.is_success:
        return _Outcome(status)
    if status == HTTPStatus.GONE:
        return _Outcome(status, "The endpoint answered 410, so the webhook was switched off.")
    advice = " Redirects are not followed, so give the final URL." if answer.is_redirect else ""
    return _Outcome(status, f"The endpoint answered {status}.{advice}")


def _note(actor: Actor, delivery: Delivery, outcome: _Outcome) -> None:
    now, webhook = timezone.now(), Webhook.objects.filter(id=delivery.webhook_id)
    webhook.update(failures=F("failures") + 1 if outcome.error else 0)
    again = now + WAITS[delivery.tries] if outcome.error and delivery.tries < len(WAITS) else None
    status = PENDING if again else Delivery.Status.FAILED if outcome.error else Delivery.Status.DELIVERED
    # A resend during the try stands.
    Delivery.objects.filter(id=delivery.id, queued_at=delivery.queued_at).update(
        status=status, next_try_at=again, tries=delivery.tries + 1, tried_at=now, **vars(outcome)
    )
    if outcome.http_status == HTTPStatus.GONE and webhook.filter(url=delivery.webhook.url).update(enabled=False):
        record(actor, Change("webhook.updated", delivery.webhook.public_id, fields=["enabled"]))


def deliveries_to_tend() -> list[QuerySet[Delivery]]:
    """Those that are due, that have waited too long, and that the log keeps no longer."""
    now = timezone.now()
    return [
        due_deliveries(),
        Delivery.objects.filter(status=PENDING, queued_at__lt=now - GIVE_UP_AFTER),
        Delivery.objects.filter(queued_at__lt=now - KEPT_FOR),
    ]


def tend_deliveries(actor: Actor) -> None:
    due, overdue, old = deliveries_to_tend()
    with actor.transaction():
        error = f"It could not be delivered in {GIVE_UP_AFTER.days} days."
        overdue.update(status=Delivery.Status.FAILED, next_try_at=None, error=error)
        old.delete()
    with actor.transaction():
        for webhook in Webhook.objects.filter(id__in=due.values("webhook")).order_by("id"):
            queue_sending(actor, webhook)
