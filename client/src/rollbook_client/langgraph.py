"""A LangGraph store that keeps its items in Rollbook."""

import asyncio
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import Any

from langchain_core.tools import BaseTool, StructuredTool
from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    TTLConfig,
)

from rollbook_client._client import Rollbook
from rollbook_client._errors import NotFound
from rollbook_client._memory_tools import memory_functions
from rollbook_client._paths import several
from rollbook_client._requests import PAGE_ITEMS, given
from rollbook_client._roots import checked_root

__all__ = ["RollbookStore", "memory_tools"]

_ITEM_FIELDS = ("key", "value", "created_at", "updated_at")


class RollbookStore(BaseStore):
    """For `compile(store=...)`. Namespaces count from the scope `root`, and the server does the embedding.

    `index` has the paths to search an item by, where its `put` names none.
    """

    supports_ttl = True

    def __init__(
        self,
        client: Rollbook | None = None,
        *,
        root: str | None = None,
        index: Sequence[str] | None = None,
        ttl: TTLConfig | None = None,
    ) -> None:
        self.client = client or Rollbook()
        self.root = checked_root(self.client, root)
        self.ttl_config = ttl
        self._index = None if index is None else several("index", index)

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """Reads see the state before the batch's puts, and the last put of a key wins."""
        ops = list(ops)
        results = [None if isinstance(op, PutOp) else self._read(op) for op in ops]
        for put in {(tuple(op.namespace), op.key): op for op in ops if isinstance(op, PutOp)}.values():
            self._write(put)
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def _read(self, op: GetOp | SearchOp | ListNamespacesOp) -> Result:
        if isinstance(op, GetOp):
            return self._get(op)
        return self._search(op) if isinstance(op, SearchOp) else self._namespaces(op)

    def _get(self, op: GetOp) -> Item | None:
        if not op.namespace:
            return None
        params = {"root": self.root, "namespace": ".".join(op.namespace), "key": op.key, "refresh_ttl": op.refresh_ttl}
        try:
            return Item(**_fields(self.client.request("GET", "store/items", params=params)))
        except NotFound:
            return None

    def _search(self, op: SearchOp) -> list[SearchItem]:
        body = {"namespace_prefix": op.namespace_prefix, "filter": op.filter or None, "query": op.query}
        found = self._pages("store/items/search", "items", op, given(body, refresh_ttl=op.refresh_ttl))
        return [SearchItem(**_fields(item), score=item["score"]) for item in found]

    def _namespaces(self, op: ListNamespacesOp) -> list[tuple[str, ...]]:
        conditions = op.match_conditions or ()
        prefix = _overlaid(each.path for each in conditions if each.match_type == "prefix")
        suffix = _overlaid(each.path[::-1] for each in conditions if each.match_type == "suffix")
        if prefix is None or suffix is None:
            return []
        body = given({"prefix": prefix, "suffix": suffix[::-1], "max_depth": op.max_depth})
        return [tuple(labels) for labels in self._pages("store/namespaces", "namespaces", op, body)]

    def _pages(self, route: str, member: str, op: SearchOp | ListNamespacesOp, body: dict[str, Any]) -> list[Any]:
        found: list[Any] = []
        for start in range(0, op.limit, PAGE_ITEMS):
            window = {"root": self.root, "offset": op.offset + start, "limit": min(PAGE_ITEMS, op.limit - start)}
            found += self.client.request("POST", route, body | window)[member]
            if len(found) < start + PAGE_ITEMS:
                break
        return found

    def _write(self, op: PutOp) -> None:
        address = {"root": self.root, "namespace": op.namespace, "key": op.key}
        if op.value is not None:
            index = self._index if op.index is None else op.index
            self.client.request("PUT", "store/items", given(address, value=dict(op.value), index=index, ttl=op.ttl))
        elif op.namespace:
            self.client.request("DELETE", "store/items", address)


def _fields(item: dict[str, Any]) -> dict[str, Any]:
    return {"namespace": tuple(item["namespace"]), **{name: item[name] for name in _ITEM_FIELDS}}


def _overlaid(patterns: Iterable[Sequence[str]]) -> list[str] | None:
    """The one pattern that matches what all of these do, or None if nothing can."""
    columns = [set(labels) - {"*"} for labels in zip_longest(*patterns, fillvalue="*")]
    return None if any(len(labels) > 1 for labels in columns) else [min(labels, default="*") for labels in columns]


def memory_tools(
    client: Rollbook | None = None, *, scope: str | None = None, entities: Sequence[str] | None = None
) -> list[BaseTool]:
    """`remember`, `recall` and `mark_outdated`, kept to this scope and to memories about these records."""
    return [
        StructuredTool.from_function(each, parse_docstring=True) for each in memory_functions(client, scope, entities)
    ]
