"""Which reads served what."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.conf import settings
from django.http import HttpResponse

from governance_app.selectors import served
from governance_app.views.listing import BY_TIME, Link, ReceiptFilters, actor_names, links_to
from rollbook_core.audit.models import Receipt
from rollbook_core.audit.selectors import NEWEST_FIRST, access_receipt
from rollbook_core.pages.access import PageRequest, page
from rollbook_core.pages.responses import show
from rollbook_core.pages.tables import table_page
from rollbook_core.tenants.models import Role

LATEST_READS = 5


@dataclass(frozen=True)
class Read:
    receipt: Receipt
    session: Link | None
    version: int | None
    """Of the item that was asked about."""


@page(Role.ADMIN, "receipt.read")
def receipt_list(request: PageRequest) -> HttpResponse:
    given = ReceiptFilters.given(request)
    table = table_page(request, served.receipts(request.actor, **given), BY_TIME, "-at")
    item = given.get("item", "")
    context = {
        "table": table,
        "reads": _reads(request, table.rows, item),
        "item": item,
        "link": links_to(request, [item]).get(item),
        "filtered": bool(given),
        "actors": actor_names(),
        "retention": settings.RECEIPT_RETENTION_DAYS,
    }
    return show(request, "governance/receipts.html", context)


@page(Role.ADMIN, "receipt.read")
def served_in(request: PageRequest, id: str) -> HttpResponse:
    """The part of an item's own page that `governance/served_in.html` loads."""
    latest = list(served.receipts(request.actor, item=id).order_by(*NEWEST_FIRST)[:LATEST_READS])
    context = {
        "item": id,
        "reads": _reads(request, latest, id),
        "times": served.times_served(request.actor, id),
        "retention": settings.RECEIPT_RETENTION_DAYS,
    }
    return show(request, "governance/served_in.html#loaded", context)


@page(Role.ADMIN, "receipt.read")
def receipt_detail(request: PageRequest, id: str) -> HttpResponse:
    receipt = access_receipt(request.actor, id)
    items = served.as_served(request.actor, receipt)
    links = links_to(request, [receipt.session, *(item.id for item in items)])
    context = {
        "receipt": receipt,
        "session": links.get(receipt.session),
        "items": [(item, links.get(item.id)) for item in items],
    }
    return show(request, "governance/receipt.html", context)


def _reads(request: PageRequest, receipts: Sequence[Receipt], item: str) -> list[Read]:
    sessions = links_to(request, (receipt.session for receipt in receipts))
    versions = served.versions_served(item, receipts) if item else {}
    return [Read(receipt, sessions.get(receipt.session), versions.get(receipt.id)) for receipt in receipts]
