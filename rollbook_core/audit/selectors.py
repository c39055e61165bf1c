from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from rollbook_core.audit.models import Event, Receipt, ReceiptItem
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
    """An `action` without a dot, such as `memory`, stands for all of that kind."""
    reader.require_admin()
    given = _given(
        actor__name=actor, target=target, outcome=outcome, request_id=request_id, at__gte=since, at__lte=until
    )
    if action is not None:
        given |= {"action": action} if "." in action else {"action__startswith": f"{action}."}
    return Event.objects.filter(**given).select_related("actor")


def receipts(
    reader: Actor,
    *,
    item: str | None = None,
    actor: str | None = None,
    session: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
) -> QuerySet[Receipt]:
    reader.require_admin()
    found = Receipt.objects.filter(**_given(actor__name=actor, session=session, at__gte=since, at__lte=until))
    if item is not None:
        found = found.filter(id__in=ReceiptItem.objects.filter(item=item).values("receipt"))
    return found.select_related("actor").prefetch_related("items")


def access_receipt(reader: Actor, receipt_id: str) -> Receipt:
    receipt = receipts(reader).filter(public_id=receipt_id).first()
    if receipt is None:
        raise NotFound("There is no receipt with this id. It may have passed its retention.")
    return receipt


def _given(**conditions: Any) -> dict[str, Any]:
    return {lookup: value for lookup, value in conditions.items() if value is not None}
