"""Keeping queries off the plans that PostgreSQL picks for a tenant that its statistics have not seen yet.

It takes such a tenant for one row, so any index that begins with the tenant seems as good as the right one, and a loop
within a loop seems free. Both take quadratic time.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

from django.db import connection

# Before version 18, a step that is off but has to be taken costs so much that the query would be compiled.
_SETTINGS = {
    "plan_cache_mode": "force_generic_plan",
    "enable_seqscan": "off",
    "enable_sort": "off",
    "jit": "off",
    "max_parallel_workers_per_gather": "0",
}
BY_INDEX = "; ".join(f"SET LOCAL {name} = {value}" for name, value in _SETTINGS.items())
_RESET = "; ".join(f"SET LOCAL {name} TO DEFAULT" for name in _SETTINGS)

_by_index: ContextVar[bool] = ContextVar("by_index", default=False)


@contextmanager
def planned_without(step: Literal["sort", "nestloop"]) -> Iterator[None]:
    """Use inside a transaction. Without `sort`, a query's ORDER BY picks its index."""
    _execute(f"SET LOCAL enable_{step} = off")
    yield
    _execute(f"SET LOCAL enable_{step} TO DEFAULT")


@contextmanager
def by_index(*, in_force: bool = False) -> Iterator[None]:
    """Use inside a transaction, around prepared statements. It may be nested.

    A connection keeps the plan for every tenant, and while the tables grow, so the plan must not follow from what the
    statistics say at first: each statement walks the index that its conditions and its ORDER BY name.
    `in_force` says that the transaction began with `BY_INDEX`.
    """
    sets = not (in_force or _by_index.get())
    token = _by_index.set(True)
    try:
        if sets:
            _execute(BY_INDEX)
        yield
        if sets:
            _execute(_RESET)
    finally:
        _by_index.reset(token)


def _execute(sql: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(sql)
