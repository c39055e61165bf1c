from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from functools import reduce
from operator import or_
from typing import Any

from django.db.models import Q, QuerySet

from rollbook_core.audit.models import Event, Receipt, ReceiptItem, Seal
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


def access_event(reader: Actor, event_id: str) -> Event:
    event = events(reader).filter(public_id=event_id).first()
    if event is None:
        raise NotFound("There is no event with this id.")
    return event


def seal_position(event: Event) -> int | None:
    return Seal.objects.filter(event=event.public_id).values_list("position", flat=True).first()


def receipts(
    reader: Actor,
    *,
    actor: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
) -> QuerySet[Receipt]:
    reader.require_admin()
    found = Receipt.objects.filter(**_given(actor__name=actor, at__gte=since, at__lte=until))
    return found.select_related("actor").prefetch_related("items")


def access_receipt(reader: Actor, receipt_id: str) -> Receipt:
    receipt = receipts(reader).filter(public_id=receipt_id).first()
    if receipt is None:
        raise NotFound("There is no receipt with this id. It may have passed its retention.")
    return receipt


def _given(**conditions: Any) -> dict[str, Any]:
    return {lookup: value for lookup, value in conditions.items() if value is not None}


@dataclass(frozen=True)
class Difference:
    """One value in two versions of an item, as a page shows it."""

    label: str
    before: Any
    after: Any


def state_differences(states: Sequence[dict[str, Any]]) -> list[Difference]:
    """What the last of one or two states changed."""
    before, after = states[0] if len(states) == 2 else {}, states[-1]
    names = [name for name, now in after.items() if (now != before.get(name) if before else now)]
    return [Difference(name.replace("_", " "), before.get(name), after[name]) for name in names]


# What a read served, as it was then.


class ServedStatus(StrEnum):
    AVAILABLE = "available"
    PRIVATE = "private"
    EXPIRED = "expired"
    ERASED = "erased"
    REMOVED = "removed"
    """Deleted or erased, with the document or session that held it."""


@dataclass(frozen=True)
class AsServed:
    id: str
    version: int
    status: ServedStatus = ServedStatus.AVAILABLE
    content: str | None = None
    state: dict[str, Any] = field(default_factory=dict)
    current_version: int | None = None
    kind: str = ""


def at_versions(link: str, items: Sequence[ReceiptItem]) -> Q:
    return reduce(or_, (Q(**{f"{link}__public_id": each.item, "version": each.version}) for each in items))
