"""Paging by cursor: a page costs the same at any depth, and rows written meanwhile shift nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import reduce
from typing import Any, Generic, TypeVar

import numpy as np
from django.core import signing
from django.db.models import Aggregate, BinaryField, Model, Q, QuerySet

from rollbook_core.base.errors import Invalid
from rollbook_core.base.sql import integers

DEFAULT_LIMIT = 50
Row = TypeVar("Row", bound=Model)
Read = TypeVar("Read")


@dataclass(frozen=True)
class Page(Generic[Row]):
    rows: list[Row]
    cursor: str | None
    """Leads to the next page, if there is one."""


def paginate(
    rows: QuerySet[Row], order: Sequence[str], *, cursor: str | None = None, limit: int = DEFAULT_LIMIT
) -> Page[Row]:
    """One page of `rows`. The fields in `order` are never null, and together they are unique."""
    salt = f"{rows.model._meta.label}:{','.join(order)}"
    rows = rows.order_by(*order)
    if cursor:
        try:
            rows = rows.filter(_after(order, signing.Signer(salt=salt).unsign_object(cursor)))
        except signing.BadSignature:
            raise Invalid.field("cursor", "This cursor is not from this list. Start again without it.") from None
    found = list(rows[: limit + 1])
    if len(found) <= limit:
        return Page(found, None)
    last = [_value(found[limit - 1], field.lstrip("-")) for field in order]
    return Page(found[:limit], signing.Signer(salt=salt).sign_object(last))


def _value(row: Model, field: str) -> Any:
    value = reduce(getattr, field.split("__"), row)
    return value.isoformat() if isinstance(value, date) else value


def _after(order: Sequence[str], values: Sequence[Any]) -> Q:
    name, beyond = order[0].lstrip("-"), "lt" if order[0].startswith("-") else "gt"
    past = Q(**{f"{name}__{beyond}": values[0]})
    if len(order) == 1:
        return past
    # The first condition is implied by the second, but only it can bound an index scan.
    return Q(**{f"{name}__{beyond}e": values[0]}) & (past | _after(order[1:], values[1:]))


class _PackedKeys(Aggregate):
    template = "string_agg(int8send(%(expressions)s), '')"
    output_field = BinaryField()


def by_key(rows: QuerySet[Any, Read], size: int = 500) -> Iterator[Read]:
    """All of `rows`, read a page at a time. Only their keys are held, at 8 bytes each.

    Use it in place of `QuerySet.iterator`, which loads the whole result while server-side cursors are off.
    """
    keys = np.sort(integers(rows.aggregate(keys=_PackedKeys("pk"))["keys"]))
    for start in range(0, len(keys), size):
        yield from rows.filter(pk__in=keys[start : start + size].tolist())
