"""What an erasure asks of a kind of data. The methods of `Eraser` stand in the order in which they are called."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from django.db.models import QuerySet

from rollbook_core.base.errors import NotFound
from rollbook_core.base.paging import by_key
from rollbook_core.kinds.marks import Marks
from rollbook_core.search.models import Entry, Vector
from rollbook_core.search.postings import count_postings
from rollbook_core.tenants.actors import Actor

Ids = dict[int, str]
"""Public ids, by the keys of their rows."""


@dataclass(frozen=True)
class Subject:
    """What to erase. Items are named by id, so only `scope` is users' text."""

    entity: str | None = None
    scope: str | None = None
    memories: list[str] = field(default_factory=list)
    documents: list[str] = field(default_factory=list)
    sessions: list[str] = field(default_factory=list)


@dataclass
class Erasure:
    """What the erasers of one job share."""

    subject: Subject
    gone: frozenset[str] = frozenset()
    """The ids of all that was found before `erase_ahead` began. What derives from them goes too."""
    found: defaultdict[str, Ids] = field(default_factory=lambda: defaultdict(dict))
    """The items that go, by the names of their kinds."""
    sources: set[str] = field(default_factory=set)
    """The ids among them from whose text other kinds derive items."""
    files: list[str] = field(default_factory=list)
    """Stored files that go, added by `hold`, for the eraser of documents to remove with its own."""


class Eraser:
    """Finds and deletes one kind's share. It searches once without locks, and again under them."""

    counted: ClassVar[Mapping[str, str]] = {}
    """A label for each key of `counts`."""
    restarts: ClassVar[Sequence[str]] = ()
    """The kinds of job that must begin their present step again, since it may rest on what is erased."""

    def __init__(self, erasure: Erasure) -> None:
        self.erasure = erasure

    @classmethod
    def checked(cls, actor: Actor, asked: Subject) -> Subject:
        """Refuse a request that names what is not there, and put ids in place of names."""
        return asked

    @classmethod
    def shown(cls, subject: Subject) -> dict[str, Any]:
        """What the erasure's page needs to show the subject."""
        return {}

    def find(self) -> None:
        """Put its items in `erasure.found`, which holds those of the kinds that it refers to already."""

    def follow(self) -> None:
        """Add what was derived from `erasure.sources`, once every kind has found its own."""

    def names(self) -> Iterable[str]:
        """What its items were called. `Marks` says how other text is searched for these, and for the next five."""
        return ()

    def values(self) -> Iterable[str]:
        return ()

    def addresses(self) -> Iterable[str]:
        return ()

    def others(self) -> Iterable[str]:
        """It is called once."""
        return ()

    def phones(self) -> Iterable[str]:
        return ()

    def texts(self) -> Iterable[str]:
        return ()

    def mentions(self) -> dict[tuple[str, str], str]:
        """By kind and id, why a person should look at an item that stays."""
        return {}

    def read_files(self, actor: Actor, names: Callable[[Any], bool]) -> None:
        """Look for files with a value that `names` accepts. No transaction is open, and this is called once."""

    def jobs(self) -> set[int]:
        """Those that worked on its items, whose errors may quote any part of them."""
        return set()

    def is_large(self) -> bool:
        """Whether deleting its items under the locks would keep the tenant's writers waiting."""
        return False

    def erase_ahead(self, actor: Actor) -> dict[str, int]:
        """Delete a few items under their own locks alone, and count them. It is called until it counts nothing."""
        return {}

    def hold(self) -> None:
        """Lock the rows that a job locks before all else. Every `hold` comes before any `lock`."""

    def lock(self) -> None:
        """Wait for whoever may be writing to its items, or linking to them."""

    def counts(self) -> dict[str, int]:
        return {}

    def erase(self, actor: Actor) -> None:
        raise NotImplementedError

    @classmethod
    def finish(cls, actor: Actor) -> None:
        """After the commit, and again on each retry until it succeeds."""


@dataclass(frozen=True)
class Review:
    """What a person can do with an item that an erasure lists, beside keeping it."""

    strike: Callable[[Actor, str, Marks], None] | None = None
    """Takes the words out of the item with this id, and out of its history."""
    erase: str | Callable[[Actor, str], None] | None = None
    """The field of `Subject` that names such items, or what deletes one that has no copies."""


def among(rows: QuerySet[Any], ids: Collection[str] | None, link: str = "") -> QuerySet[Any]:
    """The rows of the items with these ids, or of all."""
    return rows if ids is None else rows.filter(**{f"{link}{'__' * bool(link)}public_id__in": ids})


def strike_rows(rows: QuerySet[Any], marks: Marks, columns: str, state: Collection[str] = ()) -> None:
    """Strike words out of columns, named with spaces between them, and out of these parts of a version's state."""
    for row in by_key(rows):
        values = {name: marks.struck(getattr(row, name)) for name in columns.split()}
        if state:
            values["state"] = row.state | {name: marks.struck(row.state[name]) for name in state if name in row.state}
        if changed := {name: value for name, value in values.items() if value != getattr(row, name)}:
            rows.filter(pk=row.pk).update(**changed)


def ids_of(rows: QuerySet[Any]) -> Ids:
    return dict(rows.values_list("id", "public_id"))


def index_counts(kind: str, items: Collection[int]) -> dict[str, int]:
    entries = Entry.objects.filter(kind=kind, item__in=items)
    return {
        "vector": Vector.objects.filter(partition__in=entries.values("partition"), item__in=items).count(),
        "posting": sum(map(count_postings, entries.values_list("terms", flat=True))),
    }


def require_present(model: Any, ids: Sequence[str], *, field: str) -> None:
    if missing := set(ids) - set(ids_of(model.objects.filter(public_id__in=ids)).values()):
        message = f"There is none with the id {min(missing)}. It may have been erased already."
        raise NotFound(f"{field}: {message}", errors={field: [message]})
