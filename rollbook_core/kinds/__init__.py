"""A tenant's kinds of data. Each app declares its own in a `kinds` module, and governance loops over them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Q, QuerySet

from rollbook_core.audit.selectors import AsServed, Difference
from rollbook_core.audit.undoing.batches import Undo
from rollbook_core.kinds.erasing import Eraser, Review
from rollbook_core.kinds.personal import Person
from rollbook_core.kinds.tables import Table
from rollbook_core.search.indexing import RECORD_SOURCES, Record, RecordSource
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.quotas import METERS, Resource


@dataclass(frozen=True)
class Naming:
    """How the trail names an item, and links to its page."""

    label: str
    """The path of the field that names it."""
    page: str
    parts: tuple[str, ...] = ("public_id",)
    """The paths of the page's arguments."""


@dataclass(frozen=True)
class Indexed:
    again: RecordSource
    """Reads the records of some indexed items again, to embed them later or to rebuild their entries."""
    records: Callable[[Actor], Iterator[tuple[Sequence[Record], str]]]
    """After an import, all that belongs in the index: in batches, each with its embedder's name or a blank."""


@dataclass(frozen=True)
class Total:
    """A count on the pages that export and delete a tenant."""

    exported: str
    """Its label for an export, which holds every row."""
    deleted: str
    distinct: Q = field(default_factory=Q)
    """The rows that a deletion counts."""


@dataclass(frozen=True, kw_only=True)
class DataKind:
    name: str
    """As the index, receipts, undo and erasure call it."""
    model: Any
    visible: Callable[[Actor], QuerySet[Any]] | None = None
    """The items that an actor may see. The trail names no others."""
    naming: Naming | None = None
    called: Callable[[Actor, str], Iterable[str]] | None = None
    """The ids of the items that callers know by this name."""
    quota: tuple[Resource, Callable[[], int]] | None = None
    """What it counts against, and how much of that the open tenant uses."""
    total: Total | None = None

    # Its text.
    indexed: Indexed | None = None
    users_text: Callable[[Collection[str] | None], Iterable[tuple[str, Any]]] | None = None
    """Of these items or all: ids, each with JSON of what users wrote, history included, for an erasure to search."""
    review: Review = Review()  # noqa: RUF009
    as_served: Callable[[Actor, Sequence[Any]], Iterator[AsServed]] | None = None
    """What some `ReceiptItem`s stood for when they were served. It leaves out those that are gone."""
    served_through: Callable[[str], QuerySet[Any]] | None = None
    """From an item's id, the parts of it that receipts name in its place."""
    ends_with_session: bool = False
    """Whether it goes, without an event of its own, with the session that its receipt names."""
    differences: Callable[[Actor, Sequence[Any]], list[Difference] | None] | None = None
    """What the last of one or two versions changed, if their plain states do not show it. None withholds it."""

    # Export and import.
    tables: Sequence[Table] = ()
    left_out: Mapping[Any, str] = field(default_factory=dict)
    """Its other models, each with the reason why no export holds it."""
    check_import: Callable[[], None] | None = None
    """Raises `Invalid` if the loaded rows do not fit each other."""
    resume: Callable[[Actor], None] | None = None
    """Starts the jobs again that were under way at the export. Chores need no start."""
    personal: Callable[[Person], dict[str, Any]] | None = None
    """Its sections of one person's export."""

    # Undo and erasure. Text in place of code says what else sees to it, or why nothing does.
    undo: Callable[[Undo], None] | str
    undone_value: Callable[[Actor, dict[str, Any], str], Any] | None = None
    """What a version's state holds at a path, as the preview of an undo shows it."""
    why_left: Mapping[str, str] = field(default_factory=dict)
    """A sentence for each code with which its undo leaves an item as it is."""
    eraser: type[Eraser] | str
    listed: bool = True
    """Whether the preview of an erasure lists these, which it need not if it lists what they are part of."""

    def owns(self, public_id: str) -> bool:
        return hasattr(self.model, "id_prefix") and public_id.startswith(f"{self.model.id_prefix}_")


_DECLARED: dict[int, Sequence[DataKind]] = {}


def register(*kinds: DataKind, place: int) -> None:
    """Declare an app's kinds, each after those that it refers to. `place` orders the apps in the same way."""
    if place in _DECLARED:
        raise ValueError(f"The kind {_DECLARED[place][0].name} has the place {place} already.")
    _DECLARED[place] = kinds
    for kind in kinds:
        if kind.indexed:
            RECORD_SOURCES[kind.name] = kind.indexed.again
        if kind.quota:
            resource, meter = kind.quota
            METERS[resource] = meter


def all_kinds() -> list[DataKind]:
    """In the order of import: each after those that it refers to."""
    return [kind for place in sorted(_DECLARED) for kind in _DECLARED[place]]


def dependants_first() -> list[DataKind]:
    """In the order of undo and erasure: the apps as they are installed, and each one's kinds backwards."""
    return [kind for kinds in _DECLARED.values() for kind in reversed(kinds)]


def all_tables() -> list[Table]:
    return [table for kind in all_kinds() for table in kind.tables]


def kind_named(name: str) -> DataKind | None:
    return next((kind for kind in all_kinds() if kind.name == name), None)


def kind_of(public_id: str) -> DataKind | None:
    return next((kind for kind in all_kinds() if kind.owns(public_id)), None)
