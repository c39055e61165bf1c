"""Which writes an undo is about."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Q, QuerySet

from rollbook_core.audit.models import Event
from rollbook_core.tenants.models import Identity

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
