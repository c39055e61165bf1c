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

from rollbook_core.base.sql import integers, numbers, select
from rollbook_core.search.models import Partition

_GROUPS = """
    SELECT kind, embedder, string_agg(int8send(id) || int8send(size), ''), sum(total_length)::bigint
    FROM search_partition WHERE {granted} GROUP BY kind, embedder
"""
# Conditions with more values than this come in too many shapes to keep a plan for each.
FEW_VALUES = 20


@dataclass(frozen=True)
class Group:
    """The granted partitions of one kind and one embedder, which are searched as one corpus."""

    kind: str
    embedder: str
    ids: NDArray[np.int64]
    sizes: NDArray[np.int64]
    total_length: int

    @cached_property
    def size(self) -> int:
        return int(self.sizes.sum())

    @property
    def average_length(self) -> float:
        return self.total_length / self.size or 1.0

    @cached_property
    def literal(self) -> str:
        return numbers(np.sort(self.ids).tolist())


def granted_groups(granted: Q) -> list[Group]:
    """Call inside `by_index`."""
    try:
        condition, values = (_compiled_before if _is_plain(granted) else _compiled)(granted)
    except EmptyResultSet:
        return []
    groups = []
    for kind, embedder, packed, total_length in select(
        _GROUPS.format(granted=condition), values, prepare=len(values) <= FEW_VALUES
    ):
        ids, sizes = integers(packed).reshape(-1, 2).T
        groups.append(Group(kind, embedder, ids, sizes, total_length))
    return sorted(groups, key=lambda group: group.embedder)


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
