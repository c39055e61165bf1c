"""One page of a table, sorted and paged as the URL says."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Generic

from django.db.models import QuerySet

from rollbook_core.base.errors import Invalid
from rollbook_core.base.paging import DEFAULT_LIMIT, Row, paginate
from rollbook_core.pages.access import PageRequest


@dataclass(frozen=True)
class Table(Generic[Row]):
    rows: list[Row]
    cursor: str | None = None
    sort: str = ""
    """A column's name, after a minus sign if it descends."""


def table_page(
    request: PageRequest,
    rows: QuerySet[Row],
    sorts: Mapping[str, Sequence[str]],
    default: str,
    *,
    limit: int = DEFAULT_LIMIT,
) -> Table[Row]:
    """`sorts` gives each sortable column its fields, in ascending order: never null, and together unique."""
    sort = request.GET.get("sort") or default
    fields = sorts.get(sort.removeprefix("-"))
    if fields is None:
        raise Invalid.field("sort", f"This list can be sorted by {', '.join(sorts)}.")
    order = [f"-{field}" for field in fields] if sort.startswith("-") else fields
    found = paginate(rows, order, cursor=request.GET.get("cursor"), limit=limit)
    return Table(found.rows, found.cursor, sort)
