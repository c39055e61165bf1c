"""Reading store items. A read writes a receipt, and renews the lives of the items that it serves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from uuid import UUID

from django.db.models import F, QuerySet, Value
from django.utils import timezone

from memory_app.items import scope_of
from memory_app.models import Memory
from memory_app.selectors.memories import items_below, readable_below
from memory_app.services.fields import fingerprint
from memory_app.services.recall import Recall, granted_partitions
from memory_app.services.saving import lock_scopes
from rollbook_core.audit.trail import Served, write_receipt
from rollbook_core.base.errors import Invalid
from rollbook_core.base.filters import Comparison, matching
from rollbook_core.search.filtering import SearchFilter
from rollbook_core.search.queries import Query, prepare_query
from rollbook_core.search.ranking import Ranked
from rollbook_core.search.searching import Notice, search
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.scopes import ROOT

KEY_BYTES = 1_024
FIRST_DEPTH = 50


@dataclass(frozen=True)
class ItemPath:
    scope: str
    key: str

    @classmethod
    def of(cls, namespace: Sequence[str], key: str, root: str = ROOT) -> "ItemPath":
        if not namespace:
            raise Invalid.field("namespace", "A namespace has at least one label.")
        if len(key.encode()) > KEY_BYTES:
            raise Invalid.field("key", f"A key has at most {KEY_BYTES:,} bytes.")
        return cls(scope_of(namespace, root), key)

    @property
    def fingerprint(self) -> UUID | None:
        return fingerprint(Memory(scope=self.scope, key=self.key))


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
    passages: dict[int, str]
    """By item, the part that matched of each long one."""
    notices: list[Notice]
    receipt: str


def get_items(*, actor: Actor, wanted: Sequence[tuple[ItemPath, bool]]) -> list[Memory | None]:
    """The item at each address, if there is one. The flag says whether to renew it."""
    for address, _ in wanted:
        readable_below(actor, address.scope)
    with actor.transaction():
        found = items_below(actor, ROOT).filter(fingerprint__in=[address.fingerprint for address, _ in wanted])
        items = {ItemPath(item.scope, item.key or ""): item for item in found}
        for renew in (True, False):
            if served := {items[address]: None for address, flag in wanted if flag is renew and address in items}:
                _serve(actor, list(served), "store.read", "", renew)
        return [items.get(address) for address, _ in wanted]


def search_items(*, actor: Actor, request: ItemSearch) -> FoundItems:
    """The best matches of the query, or without one the latest written."""
    partitions = granted_partitions(actor, Recall(request.query, readable_below(actor, request.scope)))
    query = prepare_query(actor, request.query, partitions) if request.query.strip() else None
    page = slice(request.offset, request.offset + request.limit)
    with actor.transaction():
        items = items_below(actor, request.scope).filter(matching("value", request.filter))
        hits, notices = _rank(query, items, page.stop) if query else ({}, [])
        if query:
            wanted = list(hits)[page]
            found = sorted(items.filter(id__in=wanted), key=lambda item: wanted.index(item.id))
            parts = {item.id: query.passage(item.content, hits[item.id].part_meanings) for item in found}
        else:
            found, parts = list(items.order_by("-updated_at", "-id")[page]), {}
        return FoundItems(
            found,
            {item: hit.score for item, hit in hits.items()},
            {item: part for item, part in parts.items() if part},
            notices,
            _serve(actor, found, "store.searched", request.query, request.renew),
        )


def _rank(query: Query, items: QuerySet[Memory], wanted: int) -> tuple[dict[int, Ranked], list[Notice]]:
    """By item, best first, with scores from 0 to 1.

    A deeper search can order the same items differently. So every page is cut from the same series of searches, each
    of which only adds to the one before, and paging neither repeats nor skips an item.
    """
    hits: dict[int, Ranked] = {}
    depth, lowest = FIRST_DEPTH, 1.0
    while True:
        results = search(query, Memory.KIND, limit=depth, narrowing=SearchFilter(only=items))
        best = max([1.0, *(hit.score for hit in results.hits)])
        for hit in results.hits:
            if len(hits) < depth and hit.item not in hits:
                hits[hit.item] = replace(hit, score=(lowest := min(lowest, hit.score / best)))
        if depth >= wanted or len(results.hits) < depth:
            return hits, results.notices
        depth *= 10


def _serve(actor: Actor, items: Sequence[Memory], action: str, query: str, renew: bool) -> str:
    if renew and (mortal := [item for item in items if item.ttl is not None]):
        lock_scopes(item.scope for item in mortal)
        living = Memory.objects.filter(id__in=[item.id for item in mortal], ttl__isnull=False)
        living.update(expires_at=F("ttl") + Value(timezone.now()))
    served = [Served(Memory.KIND, item.public_id, item.version) for item in items]
    return write_receipt(actor, action=action, query=query, items=served)
