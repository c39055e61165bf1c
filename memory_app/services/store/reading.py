"""Reading store items. A read writes a receipt, and renews the lives of the items that it serves."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import F, QuerySet, Value
from django.utils import timezone

from memory_app.models import Memory
from memory_app.selectors.store import items_below, readable_below
from memory_app.services.recall import Recall, granted_partitions
from memory_app.services.saving import lock_scopes
from memory_app.services.store.writing import Address, find_item
from rollbook_core.audit.receipts import Served, write_receipt
from rollbook_core.base.errors import NotFound
from rollbook_core.base.filters import Comparison, matching
from rollbook_core.search.narrowing import Narrowing
from rollbook_core.search.queries import Query, prepare_query
from rollbook_core.search.searching import Notice, search
from rollbook_core.tenants.actors import Actor

FIRST_DEPTH = 50


@dataclass(frozen=True)
class ItemSearch:
    scope: str
    filter: Sequence[Comparison] = ()
    query: str = ""
    limit: int = 10
    offset: int = 0
    renew: bool = True


@dataclass(frozen=True)
class FoundItems:
    items: list[Memory]
    scores: dict[int, float]
    """By item, if there was a query."""
    notices: list[Notice]
    receipt: str


def get_item(*, actor: Actor, address: Address, renew: bool = True) -> Memory:
    with actor.transaction():
        item = find_item(actor, address)
        if item is None:
            raise NotFound("There is no item with this namespace and key that you may read.")
        _serve(actor, [item], "store.read", "", renew)
        return item


def search_items(*, actor: Actor, request: ItemSearch) -> FoundItems:
    """The best matches of the query, or without one the latest written."""
    partitions = granted_partitions(actor, Recall(request.query, readable_below(actor, request.scope)))
    query = prepare_query(actor, request.query, partitions) if request.query.strip() else None
    page = slice(request.offset, request.offset + request.limit)
    with actor.transaction():
        items = items_below(actor, request.scope).filter(matching("value", request.filter))
        scores, notices = _rank(query, items, page.stop) if query else ({}, [])
        if query:
            wanted = list(scores)[page]
            found = sorted(items.filter(id__in=wanted), key=lambda item: wanted.index(item.id))
        else:
            found = list(items.order_by("-updated_at", "-id")[page])
        return FoundItems(found, scores, notices, _serve(actor, found, "store.searched", request.query, request.renew))


def _rank(query: Query, items: QuerySet[Memory], wanted: int) -> tuple[dict[int, float], list[Notice]]:
    """Scores from 0 to 1 by item, best first.

    A deeper search can order the same items differently. So every page is cut from the same series of searches, each
    of which only adds to the one before, and paging neither repeats nor skips an item.
    """
    scores: dict[int, float] = {}
    depth, lowest = FIRST_DEPTH, 1.0
    while True:
        results = search(query, Memory.KIND, limit=depth, narrowing=Narrowing(only=items))
        best = max([1.0, *(hit.score for hit in results.hits)])
        for hit in results.hits:
            if len(scores) < depth and hit.item not in scores:
                scores[hit.item] = lowest = min(lowest, hit.score / best)
        if depth >= wanted or len(results.hits) < depth:
            return scores, results.notices
        depth *= 10


def _serve(actor: Actor, items: Sequence[Memory], action: str, query: str, renew: bool) -> str:
    if renew and (mortal := [item for item in items if item.ttl is not None]):
        lock_scopes(item.scope for item in mortal)
        living = Memory.objects.filter(id__in=[item.id for item in mortal], ttl__isnull=False)
        living.update(expires_at=F("ttl") + Value(timezone.now()))
    served = [Served(Memory.KIND, item.public_id, item.version) for item in items]
    return write_receipt(actor, action=action, query=query, items=served)
