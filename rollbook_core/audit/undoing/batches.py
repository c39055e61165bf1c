"""Carrying out an undo on one kind of item, a batch to a transaction. A dry run rolls each of them back."""

from abc import ABC, abstractmethod
from collections import Counter, deque
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import datetime
from itertools import groupby, takewhile
from operator import attrgetter
from typing import Any

from django.db import transaction
from django.db.models import BooleanField, ExpressionWrapper, F, Q, QuerySet

from rollbook_core.audit.models import Event, Version
from rollbook_core.audit.trail import Cause
from rollbook_core.audit.undoing.replay import UNDONE, Decision, Rules, decide
from rollbook_core.base.errors import Problem
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.runner import Run
from rollbook_core.tenants.models import Identity

# What an undo answers. It names items by id and holds none of their text, since not every admin may read all.


LISTED = 500
CHANGED_SINCE = "changed_since"


@dataclass(frozen=True)
class Reversal:
    kind: str
    id: str
    outcome: str
    version: int | None = None
    """The item's version before the undo."""
    fields: dict[str, int | None] = field(default_factory=dict)
    """Each field that changes, with the version that it gets its value from."""
    mixes: dict[str, list[tuple[int, int]]] = field(default_factory=dict)
    """For a list or a mapping that no version holds, the version and the position of each entry."""


@dataclass(frozen=True)
class Clash:
    """Something that was left as it is."""

    kind: str
    id: str
    code: str
    fields: list[str] = field(default_factory=list)
    by: str | None = None
    version: int | None = None


@dataclass
class Report:
    counts: Counter[str] = field(default_factory=Counter)
    changes: list[Reversal] = field(default_factory=list)
    conflicts: list[Clash] = field(default_factory=list)

    def add(self, reversal: Reversal) -> None:
        """All are counted, and the first `LISTED` of each kind are listed."""
        self.counts[reversal.kind] += 1
        if self.counts[reversal.kind] <= LISTED:
            self.changes.append(reversal)

    def as_json(self) -> dict[str, Any]:
        return {
            "reverted": self.counts.total(),
            "counts": dict(self.counts),
            "changes": [{k: v for k, v in asdict(each).items() if v or k != "mixes"} for each in self.changes],
            "conflicts": [asdict(each) for each in self.conflicts],
        }


# Which writes an undo is about.


# One job analyses everyone's memories, under the id of whichever request happened to start it.
_ANALYSIS = Q(source="analysis") & ~Q(derived_from=[])

Origins = dict[str, datetime]
"""The ids of items whose text is taken back, each with the time from which what was derived from it goes too."""


@dataclass(frozen=True)
class Target:
    """A write must meet all that are given."""

    author: Identity | None = None
    source: str | None = None
    request_id: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    items: Sequence[str] | None = None
    """Of the items with such a write, only these."""

    def covers(self, public_id: str) -> bool:
        return self.items is None or public_id in self.items

    def versions(self) -> Q:
        """An accepted proposal counts as its proposer's, and not as the owner's who accepted it."""
        by_author = Q(proposer=self.author) | Q(proposer=None, actor=self.author) if self.author else Q()
        return by_author & self._caused() & self._window("at")

    def proposals(self) -> Q:
        return (Q(proposer=self.author) if self.author else Q()) & self._caused() & self._window("created_at")

    def events(self) -> QuerySet[Event]:
        """For what leaves no version behind. Events know no source, so a target that names one has none."""
        if self.source is not None:
            return Event.objects.none()
        given = {"actor": self.author, "request_id": self.request_id}
        wanted = {name: value for name, value in given.items() if value is not None}
        return Event.objects.filter(self._window("at"), outcome=Event.Outcome.OK, **wanted)

    def _caused(self) -> Q:
        found = Q() if self.source is None else Q(source=self.source)
        if self.request_id is not None:
            found &= Q(request_id=self.request_id) & (found or ~_ANALYSIS)
        return found

    def _window(self, column: str) -> Q:
        ends = {f"{column}__gte": self.since, f"{column}__lte": self.until}
        return Q(**{lookup: moment for lookup, moment in ends.items() if moment})


def derives(sources: list[str], at: datetime, origins: Origins) -> bool:
    return any(source in origins and origins[source] <= at for source in sources)


BATCH = 500


@dataclass
class Undo:
    run: Run
    actor: Actor
    target: Target
    reason: str = ""
    dry_run: bool = False
    force: bool = False
    report: Report = field(default_factory=Report)
    origins: Origins = field(default_factory=dict)
    """What the kinds so far have taken back, for later ones to follow."""
    progress: tuple[float, float] = (0, 1)
    """The share of the job that is done before and after the present kind."""

    @contextmanager
    def step(self) -> Iterator[None]:
        with self.run.transaction():
            yield
            if self.dry_run:
                transaction.set_rollback(True)


@dataclass(frozen=True)
class Item:
    id: int
    public_id: str
    decision: Decision
    cause: Cause
    done: bool
    """An earlier run of this job has written it."""


class Undoer(Rules, ABC):
    """One kind of item, for one undo."""

    kind: str
    """Also the name of the key from its versions to the item."""
    model: Any

    def __init__(self, undo: Undo) -> None:
        self.undo = undo
        self.derived: set[int] = set()
        """The ids of versions to take back although the target does not name them."""
        self._groups: dict[int, Hashable] = {}

    @abstractmethod
    def lock(self, ids: Sequence[int]) -> None: ...

    @abstractmethod
    def write(self, items: Sequence[Item]) -> None:
        """Save all of these locked items, or raise a `Problem`."""

    def prepare(self, items: Sequence[Item]) -> None:
        """Do what must happen outside a transaction before these are written."""

    def group(self, item: Item) -> Hashable:
        """Equal for items that may need each other to make way, and so belong in one batch."""
        return item.id

    def named(self) -> set[int]:
        """The items with a version that the target names."""
        with self.undo.run.transaction():
            versions = self.model.objects.filter(self.undo.target.versions())
            if self.undo.target.items is not None:
                versions = versions.filter(**{f"{self.kind}__public_id__in": self.undo.target.items})
            return set(versions.values_list(self.kind, flat=True).distinct())

    def survey(self, ids: Collection[int]) -> Iterator[Item]:
        """Decide on these items without a lock, and note them for `carry_out`."""
        ordered = sorted(ids)
        for start in range(0, len(ordered), BATCH):
            for item in self._read(ordered[start : start + BATCH]):
                self._groups[item.id] = self.group(item)
                yield item

    def note(self, ids: Collection[int]) -> None:
        """`survey`, for a kind from which nothing is derived."""
        deque(self.survey(ids), maxlen=0)

    def carry_out(self) -> None:
        finished, (before, after) = 0, self.undo.progress
        for ids in self._batches():
            if not self.undo.dry_run:
                self.prepare([item for item in self._read(ids) if item.decision.writes and not item.done])
            with self.undo.step():
                self.lock(ids)
                items = self._read(ids)
                refused = self._write_what_can_be([item for item in items if item.decision.writes and not item.done])
            for item in items:
                self._report(item, refused)
            finished += len(ids)
            self.undo.run.report(before + (after - before) * finished / len(self._groups))

    def _batches(self) -> Iterator[list[int]]:
        groups: dict[Hashable, list[int]] = {}
        for id, group in self._groups.items():
            groups.setdefault(group, []).append(id)
        batch: list[int] = []
        for ids in groups.values():
            batch += ids
            if len(batch) >= BATCH:
                yield batch
                batch = []
        if batch:
            yield batch

    def _read(self, ids: Sequence[int]) -> list[Item]:
        named = ExpressionWrapper(self.undo.target.versions() & Q(version__gt=0), BooleanField())
        versions = self.model.objects.filter(**{f"{self.kind}__in": ids}).select_related("actor", "proposer")
        versions = versions.annotate(named=named, item=F(self.kind), item_name=F(f"{self.kind}__public_id"))
        with self.undo.run.transaction():
            rows = list(versions.order_by("item", "version"))
        return [self._item(list(history)) for _, history in groupby(rows, attrgetter("item"))]

    def _item(self, history: Sequence[Any]) -> Item:
        # A job that runs again sees each item as it did the first time, and so gives the same answer.
        before = list(takewhile(lambda version: not self._is_own(version), history))
        id, public_id = history[0].item, history[0].item_name
        decision = decide(self, before, self._chosen, force=self.undo.force and self.undo.target.covers(public_id))
        cause = Cause(reason=self.undo.reason, derived_from=decision.marks(public_id))
        return Item(id, public_id, decision, cause, done=len(before) < len(history))

    def _chosen(self, version: Any) -> bool:
        return bool(version.named) or version.id in self.derived

    def _is_own(self, version: Version) -> bool:
        return version.request_id == self.undo.actor.request_id and version.action.endswith(UNDONE)

    def _write_what_can_be(self, items: Sequence[Item]) -> dict[int, str]:
        """Returns the code of the refusal of each that cannot. One item may make way for another, so order matters."""
        if not items or self._refusal(items) is None:
            return {}
        while True:
            refused = {item.id: code for item in items if (code := self._refusal([item]))}
            if len(refused) in (0, len(items)):
                return refused
            items = [item for item in items if item.id in refused]

    def _refusal(self, items: Sequence[Item]) -> str | None:
        try:
            with self.undo.actor.transaction():
                self.write(items)
        except Problem as problem:
            return problem.code
        return None

    def _report(self, item: Item, refused: Mapping[int, str]) -> None:
        decision, report = item.decision, self.undo.report
        version = decision.history[-1].version
        if item.id in refused:
            report.conflicts.append(Clash(self.kind, item.public_id, refused[item.id], sorted(decision.values)))
        elif decision.writes:
            removed = self.life is not None and (1, self.life) in decision.taken
            outcome = "removed" if removed else "reverted"
            report.add(Reversal(self.kind, item.public_id, outcome, version, decision.sources, decision.mixes))
        for keeper in dict.fromkeys(decision.kept.values()):
            paths = sorted(path for path, each in decision.kept.items() if each == keeper)
            by = (keeper.proposer or keeper.actor).name
            report.conflicts.append(Clash(self.kind, item.public_id, CHANGED_SINCE, paths, by, keeper.version))
