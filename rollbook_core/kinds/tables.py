"""How a kind of data says what an export holds of it, and what its own part of an import needs."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from django.db.models import QuerySet

from rollbook_core.base.errors import Invalid
from rollbook_core.base.paging import Row
from rollbook_core.base.sql import planned_without
from rollbook_core.tenants.actors import Actor

VERSION = "version action at actor proposer request_id source reason derived_from fields state"
"""The columns of every table of versions."""
REBUILT = "Worked out again on import."
SECRET = "A secret."
IN_FLIGHT = "Belongs to work under way on this server."
BATCH = 256


@dataclass(frozen=True, eq=False)
class Table:
    """One file of an export. A link to a later table, or to its own, is set in a second pass."""

    name: str
    model: Any
    columns: str
    """Field names, with spaces between them."""
    left_out: Mapping[str, str] = field(default_factory=dict)
    """Its other fields, each with the reason."""
    save: Callable[[list[Any]], object] | None = None
    """Checks, completes and inserts a batch of imported rows, if they need more than an insert."""
    key: tuple[str, ...] = ("public_id",)
    """The paths by which links name one of its rows."""
    originals: str = ""
    """The storage's folder, if each row has a file there under `stored_as`. The zip holds it under the `sha256`."""

    @property
    def file(self) -> str:
        return f"{self.name}.jsonl"


def require_clean(given: str, clean: str) -> None:
    if given != clean:
        raise Invalid(f"{given!r} must be spelt {clean!r}.")


def in_batches(actor: Actor, rows: QuerySet[Row]) -> Iterator[list[Row]]:
    """No transaction is open while the caller has a batch."""
    after = 0
    while True:
        with actor.transaction(), planned_without("sort"):
            batch = list(rows.filter(pk__gt=after).order_by("pk")[:BATCH])
        if not batch:
            return
        yield batch
        after = batch[-1].pk
