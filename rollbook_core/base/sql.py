"""Plain SQL where the ORM costs more than the query: prepared reads, their plans, and bulk inserts.

The queries of every request take longer to build and to plan than to run. Each connection plans such a statement once,
except behind a pooler, where `prepare_threshold` is None.

PostgreSQL takes a tenant that its statistics have not seen yet for one row. So any index that begins with the tenant
seems as good as the right one, and a loop within a loop seems free. Both take quadratic time, and `planned_without` and
`by_index` keep queries off those plans.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import date, timedelta
from functools import cache
from operator import attrgetter
from typing import Any, Literal, Self
from uuid import UUID

import numpy as np
from django.db import connection
from django.db.models import Model
from numpy.typing import NDArray
from psycopg import Cursor

Row = tuple[Any, ...]


class _Once(Cursor[Row]):
    """Unlike Django's cursor, it has the server bind the values, and takes rows in binary."""

    prepare = False

    def execute(self, query: Any, params: Any = None, **_: Any) -> Self:
        return super().execute(query, params, prepare=self.prepare, binary=True)


class PreparedCursor(_Once):
    prepare = True


def select(sql: str, values: Mapping[str, Any] | Sequence[Any], *, prepare: bool = True) -> list[Row]:
    """The rows of one statement, if it gives any. One whose text varies from call to call is not worth preparing."""
    connection.ensure_connection()
    wrap = connection.make_debug_cursor if connection.queries_logged else connection.make_cursor
    with wrap((PreparedCursor if prepare else _Once)(connection.connection)) as cursor:  # type: ignore[arg-type]
        cursor.execute(sql, values)
        return [] if cursor.rownumber is None else list(cursor.fetchall())


def numbers(values: Iterable[int]) -> str:
    """An array's literal, which costs a fraction of what the driver takes to adapt a list."""
    return "{" + ",".join(map(str, values)) + "}"


def integers(packed: bytes | None) -> NDArray[np.int64]:
    """What `string_agg(int8send(…), '')` gave, which is the cheapest way for many numbers to come back."""
    return np.frombuffer(packed or b"", ">i8").astype(np.int64)


def select_models(models: Sequence[type[Model]], source: str, values: Mapping[str, Any]) -> list[list[Any]]:
    """An instance of each model for each row. `source` is what follows FROM, and names each table by its model."""
    fields = [_fields(model) for model in models]
    found = []
    for row in select(f"SELECT {', '.join(map(_columns, models))} FROM {source}", values):
        instances, start = [], 0
        for model, names in zip(models, fields, strict=True):
            instances.append(model.from_db(connection.alias, names, row[start : start + len(names)]))
            start += len(names)
        found.append(instances)
    return found


@cache
def _fields(model: type[Model]) -> list[str]:
    return [field.attname for field in model._meta.concrete_fields]


@cache
def _columns(model: type[Model]) -> str:
    return ", ".join(f'{model._meta.model_name}."{field.column}"' for field in model._meta.concrete_fields)


def insert_all(instances: Sequence[Model]) -> None:
    """Save new instances of one model, in order, and give each its key. No field's `pre_save` is called.

    They go as one JSON value, since `bulk_create` spends longer on each field than PostgreSQL does on the row.
    """
    if not instances:
        return
    meta = instances[0]._meta
    fields = [field for field in meta.concrete_fields if field is not meta.auto_field]
    names = [field.attname for field in fields]
    values = attrgetter(*names)
    rows = json.dumps(
        [dict(zip(names, values(each), strict=True)) for each in instances],
        default=_as_text,
        ensure_ascii=False,
        allow_nan=False,
    )
    columns = ", ".join(f'"{name}"' for name in names)
    keys = select(
        f"""INSERT INTO {meta.db_table} ({columns})
            SELECT {columns} FROM json_populate_recordset(NULL::{meta.db_table}, %s::json) WITH ORDINALITY
            ORDER BY ordinality RETURNING {meta.auto_field.column if meta.auto_field else "NULL"}""",
        [rows],
    )
    alias = connection.alias
    for instance, (key,) in zip(instances, keys, strict=True):
        instance._state.adding, instance._state.db = False, alias
        if key is not None:
            instance.pk = key


def _as_text(value: Any) -> str:
    match value:
        case date():
            return value.isoformat()
        case timedelta():
            return f"{value.days} days {value.seconds}.{value.microseconds:06} seconds"
        case bytes():
            return "\\x" + value.hex()
        case UUID():
            return str(value)
    raise TypeError(f"A {type(value).__name__} cannot be inserted as JSON.")


# Before version 18, a step that is off but has to be taken costs so much that the query would be compiled.
_SETTINGS = {
    "plan_cache_mode": "force_generic_plan",
    "enable_seqscan": "off",
    "enable_sort": "off",
    "jit": "off",
    "max_parallel_workers_per_gather": "0",
}
BY_INDEX = "; ".join(f"SET LOCAL {name} = {value}" for name, value in _SETTINGS.items())
BY_INDEX_CALLS = ", ".join(f"set_config('{name}', '{value}', true)" for name, value in _SETTINGS.items())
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
