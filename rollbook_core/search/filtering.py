"""Applying an app's filter inside a search, before any limit, in the way that suits how much the filter keeps."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from django.conf import settings
from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import QuerySet
from numpy.typing import NDArray

from rollbook_core.base.sql import Row, by_index, integers, numbers, select
from rollbook_core.search.indexing import EDITION
from rollbook_core.search.partitions import Group
from rollbook_core.search.postings import AnyOf, read_holders
from rollbook_core.search.ranges import Range

# Of `EXACT_SEARCH_RECORDS`. Looking up one record costs about as much as passing several in a scan.
LISTED_SHARE = 0.3
# Of the records searched. A walk of the index would meet too few of those that such a filter keeps.
NARROW_SHARE = 0.015

Items = NDArray[np.int64]


@dataclass(frozen=True)
class SearchFilter:
    """What an app adds to a search of its partitions."""

    only: QuerySet[Any] | None = None
    """The app's rows, whose keys are items."""
    labels: Sequence[AnyOf | Range] = ()
    """Every row of `only` has a label from each of these, or a key in it."""
    without: Sequence[int] = ()
    named: Callable[[Sequence[int]], Set[int]] | None = None
    """Which of these items are about something that the query names."""


@dataclass(frozen=True)
class AllowedItems:
    """Which items a search may use: those that are `listed`, if any list is known, and that a `probe` finds, if any."""

    listed: Items | None = None
    probe: str = ""
    without: Sequence[int] = ()

    def select(self, sql: str, values: dict[str, Any], *, prepare: bool = True) -> list[Row]:
        """Run a query, in which `{allowed}` stands for whether `item` may be used."""
        conditions = []
        # IS TRUE and OFFSET 0 keep each of these from being planned as a join.
        if self.listed is not None:
            conditions.append("(item IN (SELECT unnest(%(listed)s::bigint[]))) IS TRUE")
            values = values | {"listed": numbers(self.listed.tolist())}
        if self.without:
            conditions.append("item NOT IN (SELECT unnest(%(without)s::bigint[]))")
            values = values | {"without": numbers(self.without)}
        if self.probe:
            conditions.append(f"EXISTS (SELECT FROM ({self.probe}) kept (key) WHERE key = item OFFSET 0)")
        sql = sql.replace("{allowed}", " AND ".join(conditions) or "true")
        return select(sql, values, prepare=prepare and not self.probe)

    def first(self, items: Items, wanted: int) -> list[int]:
        """The first of these items that may be used."""
        if self.listed is not None:
            items = items[np.isin(items, self.listed)]
        if self.without:
            items = items[np.isin(items, self.without, invert=True)]
        if not (self.probe and len(items)):
            return [int(item) for item in items[:wanted]]
        sql = "SELECT item FROM unnest(%(items)s::bigint[]) item WHERE {allowed} LIMIT %(wanted)s"
        values = {"items": numbers(items.tolist()), "wanted": wanted}
        return [item for (item,) in AllowedItems(probe=self.probe).select(sql, values)]

    def spelt_out(self) -> "AllowedItems":
        """The same with every item listed, however long that takes."""
        return AllowedItems(_list(self.probe), without=self.without) if self.probe else self


def allowed_among(items: NDArray[np.integer[Any]], narrowing: SearchFilter) -> NDArray[np.bool_]:
    """Which of these items may be used, when they are all that is searched."""
    allowed = np.ones(len(items), np.bool_)
    if narrowing.only is not None and len(items):
        with by_index():
            allowed &= np.isin(items, _list(_sql(narrowing.only)))
    if narrowing.without:
        allowed &= np.isin(items, narrowing.without, invert=True)
    return allowed


def allowed_in(group: Group, narrowing: SearchFilter, *, probing: bool) -> AllowedItems:
    """With `probing`, a filter that keeps many records is checked on those that the search meets, and never listed."""
    without = narrowing.without
    if narrowing.only is None:
        return AllowedItems(without=without)
    rows = _sql(narrowing.only)
    if group.vectors <= settings.EXACT_SEARCH_RECORDS:
        return AllowedItems(_list(rows), without=without)
    few = int(LISTED_SHARE * settings.EXACT_SEARCH_RECORDS)
    # An entry of an earlier edition lacks some of them.
    labels = narrowing.labels if group.edition >= EDITION else ()
    if (labelled := _labelled(group, labels, max(few, int(NARROW_SHARE * group.size)))) is not None:
        return AllowedItems(labelled, rows, without)
    if not probing:
        return AllowedItems(_list(rows), without=without)
    if not labels and len(listed := _list(f"{rows} LIMIT {few + 1}")) <= few:
        return AllowedItems(listed, without=without)
    return AllowedItems(probe=rows, without=without)


def _labelled(group: Group, wanted: Sequence[AnyOf | Range], most: int) -> Items | None:
    """A short list that holds every item with these labels and in these ranges, if there is one."""
    labels = [each for each in wanted if not isinstance(each, Range)]
    holders = read_holders(group, list({label for any_of in labels for label in any_of}), most)
    lists = [
        np.unique(np.concatenate([np.empty(0, np.int64), *(held.items for held in found)]))
        for found in ([holders[label] for label in any_of if label in holders] for any_of in labels)
        if all(held.whole for held in found)
    ]
    in_ranges = [each.holders(group, most) for each in wanted if isinstance(each, Range)]
    lists += [np.unique(items) for items in in_ranges if items is not None]
    shared = reduce(np.intersect1d, lists) if lists else None
    return shared if shared is not None and len(shared) <= most else None


def _list(rows: str) -> Items:
    ((packed,),) = select(f"SELECT string_agg(int8send(key), '') FROM ({rows}) kept (key)", {}, prepare=False)
    return integers(packed)


def _sql(rows: QuerySet[Any]) -> str:
    try:
        sql, parameters = rows.order_by().values("pk").query.sql_with_params()
    except EmptyResultSet:
        return "SELECT 0::bigint WHERE false"
    return str(connection.ops.compose_sql(sql, parameters)).replace("%", "%%")  # type: ignore[attr-defined]
