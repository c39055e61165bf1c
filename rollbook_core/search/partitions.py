"""The partitions that a search covers. A tenant may have one for each of its customers, so they come as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from django.core.exceptions import EmptyResultSet
from django.db.models import Q
from django.db.models.sql import Query
from numpy.typing import NDArray

from rollbook_core.base.sql import Row, integers, numbers, select
from rollbook_core.search.models import Partition

_GROUPS = """
    SELECT (
        SELECT array_agg(ROW(kind, embedder, next_embedder, packed, total_length, parts, edition)) FROM (
            SELECT kind, embedder, next_embedder, min(edition) edition,
                string_agg(int8send(id) || int8send(size) || int8send(version), '') packed,
                sum(total_length)::bigint total_length, sum(parts)::bigint parts
            FROM search_partition WHERE {granted} GROUP BY kind, embedder, next_embedder
        ) grouped
    ), {more}
"""
# Conditions with more values than this come in too many shapes to keep a plan for each.
FEW_VALUES = 20


@dataclass(frozen=True, eq=False)
class Group:
    """The granted partitions of one kind and one embedder, which are searched as one corpus."""

    kind: str
    embedder: str
    next_embedder: str | None
    ids: NDArray[np.int64]
    sizes: NDArray[np.int64]
    versions: NDArray[np.int64]
    total_length: int
    parts: int
    edition: int

    @cached_property
    def size(self) -> int:
        return int(self.sizes.sum())

    @property
    def vectors(self) -> int:
        return self.size + self.parts

    @property
    def average_length(self) -> float:
        return self.total_length / self.size or 1.0

    @cached_property
    def literal(self) -> str:
        return numbers(self.ids.tolist())


def granted_groups(granted: Q, more: str, more_values: Sequence[Any]) -> tuple[list[Group], Row]:
    """With the values of `more` columns, which are read in the same round trip. Call inside `by_index`."""
    try:
        condition, values = (_compiled_before if _is_plain(granted) else _compiled)(granted)
    except EmptyResultSet:
        condition, values = "false", []
    sql = _GROUPS.format(granted=condition, more=more)
    ((found, *rest),) = select(sql, [*values, *more_values], prepare=len(values) <= FEW_VALUES)
    groups = []
    for kind, embedder, next_embedder, packed, *totals in found or ():
        rows = integers(packed).reshape(-1, 3)
        ids, sizes, versions = rows[rows[:, 0].argsort()].T
        groups.append(Group(kind, embedder, next_embedder, ids, sizes, versions, *totals))
    return sorted(groups, key=lambda group: group.embedder), tuple(rest)


def _compiled(granted: Q) -> tuple[str, Sequence[Any]]:
    query = Query(Partition)
    condition, values = query.get_compiler("default").compile(query.build_where(granted))
    return condition, values


# An agent asks about the same scopes all through a conversation, and compiling costs more than the query.
_compiled_before = lru_cache(maxsize=1_000)(_compiled)


def _is_plain(granted: Q) -> bool:
    """Whether it is short and holds no subquery, and so can be a cache's key."""
    return len(granted) <= FEW_VALUES and all(
        _is_plain(child)
        if isinstance(child, Q)
        else isinstance(child, tuple) and isinstance(child[1], str | int | list)
        for child in granted.children
    )
