"""What a read served, as it was then. A receipt holds only ids, so this comes from the items' versions."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.db.models import Count, QuerySet

from rollbook_core.audit import selectors
from rollbook_core.audit.models import Event, Receipt, ReceiptItem
from rollbook_core.audit.selectors import AsServed, ServedStatus
from rollbook_core.kinds import all_kinds, kind_named, kind_of
from rollbook_core.tenants.actors import Actor


def receipts(
    reader: Actor, *, item: str | None = None, session: str | None = None, **filters: Any
) -> QuerySet[Receipt]:
    """The id of a document stands for all its chunks. A session goes by its uid, or by the id that its caller gave."""
    found = selectors.receipts(reader, **filters)
    if session is not None:
        sessions = kind_named("session")
        uids = sessions.called(reader, unicodedata.normalize("NFC", session)) if sessions and sessions.called else ()
        found = found.filter(session__in=[session, *uids])
    return found if item is None else found.filter(id__in=servings(item).values("receipt"))


def servings(item: str) -> QuerySet[ReceiptItem]:
    if (kind := kind_of(item)) and kind.served_through:
        return ReceiptItem.objects.filter(item__in=kind.served_through(item).values("public_id"))
    return ReceiptItem.objects.filter(item=item)


def versions_served(item: str, among: Sequence[Receipt]) -> dict[int, int]:
    """The version of the item that each of these receipts holds."""
    return dict(servings(item).filter(receipt__in=among).values_list("receipt", "version"))


def times_served(reader: Actor, item: str) -> dict[str, int]:
    reader.require_admin()
    reads, readers = Count("receipt", distinct=True), Count("receipt__actor", distinct=True)
    return servings(item).aggregate(reads=reads, readers=readers)


def as_served(reader: Actor, receipt: Receipt) -> list[AsServed]:
    reader.require_admin()
    items = list(receipt.items.all())
    found: dict[tuple[str, int], AsServed] = {}
    for kind in all_kinds():
        if kind.as_served and (some := [each for each in items if kind.owns(each.item)]):
            found |= {(shown.id, shown.version): shown for shown in kind.as_served(reader, some)}
    return [replace(found.get((e.item, e.version)) or _gone(receipt, e), kind=e.kind) for e in items]


def _gone(receipt: Receipt, item: ReceiptItem) -> AsServed:
    """The last event of the item, or of a message's session, says how it went."""
    kind = kind_named(item.kind)
    targets = [item.item, receipt.session] if kind and kind.ends_with_session and receipt.session else [item.item]
    last = Event.objects.filter(target__in=targets, outcome=Event.Outcome.OK).order_by(*selectors.NEWEST_FIRST).first()
    deed = last.action.rpartition(".")[2] if last else ""
    return AsServed(
        item.item,
        item.version,
        ServedStatus(deed) if deed in (ServedStatus.EXPIRED, ServedStatus.ERASED) else ServedStatus.REMOVED,
    )
