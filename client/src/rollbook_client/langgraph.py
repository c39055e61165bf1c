"""A LangGraph store that keeps its items in Rollbook."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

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
from rollbook_client._memory_tools import memory_functions
from rollbook_client._paths import several
from rollbook_client._requests import PAGE_ITEMS, encoded, given
from rollbook_client._roots import checked_root

__all__ = ["RollbookStore", "memory_tools"]

_ITEM_FIELDS = ("key", "value", "created_at", "updated_at")
_MOST = {"gets": 1_000, "searches": 100, "listings": 100, "puts": 1_000}
_BATCH_BYTES = 4_000_000


class _Step(NamedTuple):
    """One operation as the batch route takes it, and the place of its result."""

    kind: str
    body: dict[str, Any]
    place: int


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
        results: list[Any] = [None if isinstance(op, GetOp | PutOp) else [] for op in ops]
        steps = [step for place, op in enumerate(ops) for step in self._steps(op, results, place)]
        self._send(sorted(steps, key=lambda step: step.kind == "puts"), results)
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def _steps(self, op: Op, results: list[Any], place: int) -> Iterator[_Step]:
        if isinstance(op, SearchOp | ListNamespacesOp):
            yield from self._last_page(op, results, place)
        elif isinstance(op, PutOp) and (op.namespace or op.value is not None):
            options = given({"index": self._index if op.index is None else op.index, "ttl": op.ttl})
            value = None if op.value is None else dict(op.value)
            yield _Step("puts", {"namespace": op.namespace, "key": op.key, "value": value, **options}, place)
        elif isinstance(op, GetOp) and op.namespace:
            yield _Step("gets", {"namespace": op.namespace, "key": op.key, "refresh_ttl": op.refresh_ttl}, place)

    def _last_page(self, op: SearchOp | ListNamespacesOp, results: list[Any], place: int) -> Iterator[_Step]:
        """The pages before it are fetched at once, since each says whether there is another."""
        kind, body = ("searches", _search(op)) if isinstance(op, SearchOp) else ("listings", _listing(op))
        for start in range(0, op.limit, PAGE_ITEMS):
            if body is None or len(results[place]) < start:
                return
            page = _Step(kind, body | {"offset": op.offset + start, "limit": min(PAGE_ITEMS, op.limit - start)}, place)
            if start + PAGE_ITEMS >= op.limit:
                yield page
            else:
                self._send([page], results)

    def _send(self, steps: Sequence[_Step], results: list[Any]) -> None:
        for batch in _in_batches(steps):
            body = {kind: [step.body | {"root": self.root} for step in batch if step.kind == kind] for kind in _MOST}
            answers = self.client.request("POST", "store/batch", body, slow=len(batch) > 2)
            for kind, _, place in batch:
                answer = None if kind == "puts" else answers[kind].pop(0)
                if answer and kind == "gets":
                    results[place] = Item(**_fields(answer))
                elif answer and kind == "searches":
                    results[place] += [SearchItem(**_fields(item), score=item["score"]) for item in answer["items"]]
                elif answer:
                    results[place] += map(tuple, answer["namespaces"])


def _in_batches(steps: Sequence[_Step]) -> Iterator[list[_Step]]:
    """Each step takes a share of a request, by its size or by its kind, whichever is more."""
    batch, filled = list[_Step](), 0.0
    for step in steps:
        share = max(len(encoded(step.body)) / _BATCH_BYTES, 1 / _MOST[step.kind])
        if batch and filled + share > 1.0001:
            yield batch
            batch, filled = [], 0
        batch.append(step)
        filled += share
    if batch:
        yield batch


def _search(op: SearchOp) -> dict[str, Any]:
    body = {"namespace_prefix": op.namespace_prefix, "filter": op.filter or None, "query": op.query}
    return given(body, refresh_ttl=op.refresh_ttl)


def _listing(op: ListNamespacesOp) -> dict[str, Any] | None:
    conditions = op.match_conditions or ()
    prefix = _overlaid(each.path for each in conditions if each.match_type == "prefix")
    suffix = _overlaid(each.path[::-1] for each in conditions if each.match_type == "suffix")
    if prefix is None or suffix is None:
        return None
    return given({"prefix": prefix, "suffix": suffix[::-1], "max_depth": op.max_depth})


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
