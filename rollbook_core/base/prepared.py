"""Plain SQL for the queries of every request, which take longer to build and to plan than to run.

Each connection plans such a statement once, except behind a pooler, where `prepare_threshold` is None.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any, Self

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


class _Prepared(_Once):
    prepare = True


def select(sql: str, values: Mapping[str, Any] | Sequence[Any], *, prepare: bool = True) -> list[Row]:
    """The rows of one statement, if it gives any. One whose text varies from call to call is not worth preparing."""
    connection.ensure_connection()
    wrap = connection.make_debug_cursor if connection.queries_logged else connection.make_cursor
    with wrap((_Prepared if prepare else _Once)(connection.connection)) as cursor:  # type: ignore[arg-type]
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
