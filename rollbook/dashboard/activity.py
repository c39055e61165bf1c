"""A tenant's writes, recalls and refusals by day, counted from its trail and its receipts."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import reduce
from operator import or_
from typing import Any

from django.core.cache.backends.locmem import LocMemCache
from django.db.models import Count, Q, QuerySet
from django.db.models.functions import TruncDate
from django.utils import timezone

from rollbook_core.audit.models import Event
from rollbook_core.audit.selectors import events, receipts
from rollbook_core.pages.charts import Bar, bars_by_day
from rollbook_core.tenants.actors import Actor

WRITTEN_KINDS = ("memory", "session", "message", "entity", "proposal", "document")
# An event has the time at which it was made, and may commit a little later.
SETTLES_AFTER = timedelta(minutes=10)

_WRITE = Q(outcome=Event.Outcome.OK) & reduce(or_, (Q(action__startswith=f"{kind}.") for kind in WRITTEN_KINDS))
# A day that is over no longer changes, so a process counts it once, and a visit reads only today's rows.
_past_days = LocMemCache("activity", {"TIMEOUT": 24 * 3600, "OPTIONS": {"MAX_ENTRIES": 50_000}})

Counts = dict[str, int]


@dataclass(frozen=True)
class Series:
    bars: list[Bar]

    @property
    def total(self) -> int:
        return sum(bar.value for bar in self.bars)


def activity(actor: Actor, days: int) -> dict[str, Series]:
    """`writes`, `recalls` and `refusals` on the last `days` days in UTC, today included."""
    actor.require_admin()
    now = timezone.now()
    period = [now.date() - timedelta(days=back) for back in reversed(range(days))]
    keys = {day: f"{actor.tenant.id}/{day}" for day in period}
    counts: dict[date, Counts] = {day: known for day in period if (known := _past_days.get(keys[day])) is not None}
    missing = [day for day in period if day not in counts]
    fresh = _counted(actor, datetime.combine(missing[0], time.min, UTC))
    for day in missing:
        counts[day] = fresh.get(day, {})
        if day < (now - SETTLES_AFTER).date():
            _past_days.set(keys[day], counts[day])
    return {
        name: Series(bars_by_day({day: counts[day].get(name, 0) for day in period}, period[0], days))
        for name in ("writes", "recalls", "refusals")
    }


def _counted(actor: Actor, since: datetime) -> dict[date, Counts]:
    refused = Q(outcome=Event.Outcome.DENIED)
    rows = [
        *_by_day(events(actor, since=since), writes=Count("id", filter=_WRITE), refusals=Count("id", filter=refused)),
        *_by_day(receipts(actor, since=since), recalls=Count("*")),
    ]
    counts: dict[date, Counts] = {}
    for row in rows:
        counts.setdefault(row.pop("day"), {}).update(row)
    return counts


def _by_day(rows: QuerySet[Any], **figures: Count) -> list[dict[str, Any]]:
    return list(rows.prefetch_related(None).values(day=TruncDate("at", tzinfo=UTC)).annotate(**figures).order_by())
