"""Plain SQL where the ORM costs more than the query: prepared reads, their plans, and bulk inserts.

The queries of every request take longer to build and to plan than to run. Each connection plans such a statement once,
except behind a pooler.

PostgreSQL takes a tenant that its statistics have not seen yet for one row. So any index that begins with the tenant
seems as good as the right one, and a loop within a loop seems free. Both take quadratic time, and `planned_without` and
`by_index` keep queries off those plans.
"""

import struct
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import timedelta
from functools import cache
from operator import itemgetter
from typing import Any, Literal, TypeVar

import numpy as np
from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import BinaryField, DurationField, Model
from django.db.models.base import ModelState
from numpy.typing import ArrayLike, NDArray
from psycopg import Error, adapters
from psycopg.adapt import Dumper
from psycopg.pq import Format
from pydantic_core import to_json

from rollbook_core.base.piping import PipingConnection, Statement, Values
from rollbook_core.base.piping import Row as Row

AnyModel = TypeVar("AnyModel", bound=Model)

_overlapping: ContextVar[bool] = ContextVar("overlapping", default=False)


class _Cursor:
    """As much of one as Django's wrappers need, which count statements and keep them inside their tenant."""

    _query = None

    def __init__(self, server: PipingConnection, *, prepare: bool, wait: bool) -> None:
        self._server, self._prepare, self._wait = server, prepare, wait
        self.ahead: list[Statement] = []
        self.rows: list[Row] = []

    def execute(self, sql: str, values: Values) -> None:
        self._server.send([*self.ahead, Statement(sql, values, self._prepare)])
        if self._wait:
            self.rows = self._server.receive()


def select(sql: str, values: Values, *, prepare: bool = True) -> list[Row]:
    """The rows of one statement, if it gives any. One whose text varies from call to call is not worth preparing."""
    return _run(sql, values, prepare=prepare, wait=True)


def send(sql: str, values: Values) -> None:
    """Run a statement that gives no rows. Inside `overlapping`, the caller goes on while PostgreSQL works."""
    _run(sql, values, prepare=True, wait=not _overlapping.get())


def _run(sql: str, values: Any, *, prepare: bool, wait: bool) -> list[Row]:
    database = connections[DEFAULT_DB_ALIAS]
    if database.connection is None:
        database.ensure_connection()
    cursor: Any = _Cursor(database.connection, prepare=prepare, wait=wait)
    (database.make_debug_cursor if database.queries_logged else database.make_cursor)(cursor).execute(sql, values)
    return list(cursor.rows)


@contextmanager
def overlapping() -> Iterator[None]:
    """What `send` began has ended by the next statement, or with this block, and its error is raised there."""
    token = _overlapping.set(True)
    try:
        yield
        with connection.wrap_database_errors:
            _settle()
    finally:
        _overlapping.reset(token)
        with suppress(Error):
            _settle()


def _settle() -> None:
    if server := connection.connection:
        server.receive()


def preceded(first: Statement, execute: Callable[..., Any], sql: str, values: Any, many: bool, context: Any) -> Any:
    """For a wrapper of Django's cursors: run `first` in the round trip, and the transaction, of what it wraps."""
    database, cursor = context["connection"], context["cursor"].cursor
    if isinstance(cursor, _Cursor):
        cursor.ahead.append(first)
        return execute(sql, values, many, context)
    with database.wrap_database_errors:
        database.connection.receive()
        with database.connection.pipeline():
            database.connection.execute(first.sql, first.values)
            return execute(sql, values, many, context)


def numbers(values: Iterable[int]) -> str:
    """An array's literal, which costs a fraction of what the driver takes to adapt a list."""
    return "{" + ",".join(map(str, values)) + "}"


class Binary(bytes):
    """A value in PostgreSQL's own binary form, for a `%b` whose type the statement gives."""


class _AsItIs(Dumper):
    format = Format.BINARY

    def dump(self, obj: Binary) -> bytes:
        return obj


adapters.register_dumper(Binary, _AsItIs)


def binary_array(type_id: int, items: NDArray[Any]) -> Binary:
    """An array of items that have one size, and are big-endian. Many numbers are slow to spell out and to parse."""
    sized = np.empty(len(items), [("size", ">i4"), ("item", items.dtype, items.shape[1:])])
    sized["size"], sized["item"] = sized.itemsize - 4, items
    return Binary(struct.pack(">iiIii", 1, 0, type_id, len(items), 1) + sized.tobytes())


def bigints(values: ArrayLike) -> Binary:
    """For `%b::bigint[]`."""
    return binary_array(adapters.types["int8"].oid, np.asarray(values, ">i8"))


def integers(packed: bytes | None) -> NDArray[np.int64]:
    """What `string_agg(int8send(…), '')` gave, which is the cheapest way for many numbers to come back."""
    return np.frombuffer(packed or b"", ">i8").astype(np.int64)


def select_models(models: Sequence[type[Model]], source: str, values: Mapping[str, Any]) -> list[list[Any]]:
    """An instance of each model for each row. `source` is what follows FROM, and names each table by its model."""
    rows, start, columns = select(f"SELECT {', '.join(map(_columns, models))} FROM {source}", values), 0, []
    for model in models:
        names = _fields(model)
        some = slice(start, start := start + len(names))
        columns.append([_instance(model, dict(zip(names, row[some], strict=True)), stored=True) for row in rows])
    return list(map(list, zip(*columns, strict=True)))


def unsaved(model: type[AnyModel], **values: Any) -> AnyModel:
    """What `model(**values)` gives, in a fifth of the time. It is for the rows that a batch makes by the thousand."""
    fixed, called, links = _defaults(model)
    linked = {name: values.pop(name) for name in links.keys() & values.keys()}
    values |= {links[name]: None if other is None else other.pk for name, other in linked.items()}
    if not values.keys() <= fixed.keys():
        raise TypeError(f"{model.__name__} has no field {min(values.keys() - fixed.keys())}.")
    instance = _instance(model, fixed | {name: make() for name, make in called if name not in values} | values)
    instance._state.fields_cache = linked
    return instance


def _instance(model: type[AnyModel], columns: dict[str, Any], *, stored: bool = False) -> AnyModel:
    instance = model.__new__(model)
    instance.__dict__ = columns
    instance._state = state = ModelState()
    if stored:
        state.adding, state.db = False, DEFAULT_DB_ALIAS
    return instance


@cache
def _defaults(model: type[Model]) -> tuple[dict[str, Any], list[tuple[str, Callable[[], Any]]], dict[str, str]]:
    """Those that are the same for every row, those that a function gives, and the column of each link."""
    fields = model._meta.concrete_fields
    called = {field.attname: field.default for field in fields if field.has_default() and callable(field.default)}
    fixed = {field.attname: None if field.attname in called else field.get_default() for field in fields}
    return fixed, list(called.items()), {field.name: field.attname for field in fields if field.is_relation}


@cache
def _fields(model: type[Model]) -> list[str]:
    return [field.attname for field in model._meta.concrete_fields]


@cache
def _columns(model: type[Model]) -> str:
    return ", ".join(f'{model._meta.model_name}."{field.column}"' for field in model._meta.concrete_fields)


def insert_all(instances: Sequence[Model], *, keys: bool = True) -> None:
    """Save new instances of one model, in order. No field's `pre_save` is called.

    They go as one JSON value, since `bulk_create` spends longer on each field than PostgreSQL does on the row.
    Without `keys` they do not learn theirs, and are written by `send`.
    """
    if not instances:
        return
    meta = instances[0]._meta
    fields = [field for field in meta.concrete_fields if field is not meta.auto_field]
    names = [field.attname for field in fields]
    values = itemgetter(*names)
    rows = [dict(zip(names, values(vars(each)), strict=True)) for each in instances]
    for name in (field.attname for field in fields if isinstance(field, BinaryField | DurationField)):
        for row in rows:
            row[name] = _as_text(row[name])
    columns = ", ".join(f'"{name}"' for name in names)
    insert = f"""
        INSERT INTO {meta.db_table} ({columns})
        SELECT {columns} FROM json_populate_recordset(NULL::{meta.db_table}, %s::json) WITH ORDINALITY
        ORDER BY ordinality
    """
    if keys and meta.auto_field:
        found = select(f"{insert} RETURNING {meta.auto_field.column}", [as_json(rows)])
        for instance, (key,) in zip(instances, found, strict=True):
            vars(instance)[meta.auto_field.attname] = key
    else:
        send(insert, [as_json(rows)])
    for instance in instances:
        instance._state.adding, instance._state.db = False, DEFAULT_DB_ALIAS


def as_json(rows: Any) -> str:
    """Times are spelt as PostgreSQL reads them."""
    return to_json(rows).decode()


def _as_text(value: timedelta | bytes | None) -> str | None:
    if isinstance(value, timedelta):
        return f"{value.days} days {value.seconds}.{value.microseconds:06} seconds"
    return None if value is None else "\\x" + value.hex()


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
