"""How a model's fields are spelt in a file. Links are names and public ids, never the database's own keys."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.core.exceptions import ValidationError
from django.db import models

from rollbook_core.base.text import storable
from rollbook_core.kinds import all_tables
from rollbook_core.kinds.tables import Table


class BadValue(ValueError):
    pass


@dataclass(frozen=True)
class Column:
    field: Any

    @cached_property
    def name(self) -> str:
        return "id" if self.field.name == "public_id" else str(self.field.name)

    @cached_property
    def key(self) -> tuple[str, ...]:
        """For a link, what names its target. A key of several parts is written as a list."""
        if not self.field.is_relation:
            return ()
        return {table.model: table.key for table in all_tables()}[self.field.related_model]

    @cached_property
    def paths(self) -> list[str]:
        """What an export reads."""
        return [f"{self.field.name}__{part}" for part in self.key] or [self.field.name]

    @property
    def optional(self) -> bool:
        """Whether a file may lack it, as one from before the column was added does."""
        return bool(self.field.has_default() or self.field.null or self.field.blank)

    def dump(self, values: tuple[Any, ...]) -> Any:
        if len(values) > 1:
            return None if values[0] is None else list(values)
        if isinstance(values[0], datetime):
            return values[0].astimezone(UTC).isoformat().replace("+00:00", "Z")
        if isinstance(values[0], timedelta):
            return values[0].total_seconds()
        return values[0].isoformat() if isinstance(values[0], date) else values[0]

    def load(self, value: Any) -> Any:
        """The checked value, or for a link its target's key as a tuple."""
        if value is None:
            if self.field.null:
                return None
            raise BadValue("cannot be null")
        if not self.key:
            return _checked(self.field, value)
        parts = value if isinstance(value, list) else [value]
        kinds = [int if part == "version" else str for part in self.key]
        if [type(part) for part in parts] != kinds or not storable(parts[0]):
            raise BadValue("must be an id and a version" if len(kinds) > 1 else "must be an id or a name")
        return tuple(parts)


def columns_of(table: Table) -> list[Column]:
    return [Column(table.model._meta.get_field(name)) for name in table.columns.split()]


def _checked(field: Any, value: Any) -> Any:
    if isinstance(field, ArrayField):
        _require(isinstance(value, list), "a list")
        return [_checked(field.base_field, item) for item in value]
    if isinstance(field, models.JSONField):
        _require(field.default not in (dict, list) or isinstance(value, field.default), "JSON of another shape")
    elif isinstance(field, models.DateField):
        return _time(field, value)
    elif isinstance(field, models.DurationField):
        _require(type(value) in (int, float) and 0 <= value < 1e12, "a number of seconds")
        return timedelta(seconds=value)
    elif isinstance(field, models.BooleanField):
        _require(isinstance(value, bool), "true or false")
    elif isinstance(field, models.IntegerField):
        _require(type(value) is int, "a whole number")
        try:
            field.run_validators(value)
        except ValidationError:
            raise BadValue("is out of range") from None
    elif isinstance(field, models.FloatField):
        _require(type(value) in (int, float) and abs(value) < 1e308, "a finite number")
    else:
        _require(isinstance(value, str) and storable(value), "text without NUL or a lone surrogate")
    if field.choices:
        allowed = [choice for choice, _ in field.choices]
        _require(value in allowed, f"one of {', '.join(map(str, allowed))}")
    return value


def _time(field: Any, value: Any) -> date:
    try:
        if not isinstance(field, models.DateTimeField):
            return date.fromisoformat(value)
        moment = datetime.fromisoformat(value)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (TypeError, ValueError, OverflowError):
        raise BadValue("must be an RFC 3339 time or date") from None


def _require(holds: bool, kind: str) -> None:
    if not holds:
        raise BadValue(f"must be {kind}")
