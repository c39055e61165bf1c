"""Inserting many rows as one JSON value. `bulk_create` spends longer on each field than PostgreSQL does on the row."""

import json
from collections.abc import Sequence
from datetime import date, timedelta
from operator import attrgetter
from typing import Any
from uuid import UUID

from django.db import connection
from django.db.models import Model

from rollbook_core.base.prepared import select


def insert_all(instances: Sequence[Model]) -> None:
    """Save new instances of one model, in order, and give each its key. No field's `pre_save` is called."""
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
