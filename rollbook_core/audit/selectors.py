from datetime import datetime

from django.db.models import QuerySet

from rollbook_core.audit.models import Event, Receipt
from rollbook_core.base.errors import NotFound
from rollbook_core.tenants.actors import Actor

NEWEST_FIRST = ("-at", "-id")


def events(
    reader: Actor,
    *,
    actor: str | None = None,
    action: str | None = None,
    target: str | None = None,
    outcome: str | None = None,
    request_id: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
) -> QuerySet[Event]:
    reader.require_admin()
    conditions = {
        "actor__name": actor,
        "action": action,
        "target": target,
        "outcome": outcome,
        "request_id": request_id,
        "at__gte": since,
        "at__lte": until,
    }
    given = {lookup: value for lookup, value in conditions.items() if value is not None}
    return Event.objects.filter(**given).select_related("actor")


def receipts(reader: Actor, *, item: str | None = None) -> QuerySet[Receipt]:
    reader.require_admin()
    found = Receipt.objects.select_related("actor").prefetch_related("items")
    return found if item is None else found.filter(items__item=item)


def access_receipt(reader: Actor, receipt_id: str) -> Receipt:
    receipt = receipts(reader).filter(public_id=receipt_id).first()
    if receipt is None:
        raise NotFound("There is no receipt with this id. It may have passed its retention.")
    return receipt
