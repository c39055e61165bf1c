"""What held at an earlier time, by `observed_at`."""

from collections.abc import Sequence
from datetime import datetime

from django.db.models import Q

from memory_app.models import Memory
from rollbook_core.tenants.scopes import within

_PAST = "#"
"""It sorts before "/", so no search of scopes meets a partition that begins with it."""


def past_partition(scope: str) -> str:
    """Where the index keeps a scope's superseded memories."""
    return _PAST + scope


def past_partitions(scopes: Sequence[str]) -> Q:
    return within("name", [past_partition(scope).rstrip("/") for scope in scopes])


def held_at(moment: datetime) -> Q:
    said = Q(observed_at__lte=moment) | Q(observed_before__0__lte=moment)
    return said & (Q(status=Memory.Status.ACTIVE) | Q(status=Memory.Status.SUPERSEDED, valid_until__gt=moment))


def last_said(memory: Memory, as_of: datetime | None) -> datetime:
    """When it had last been said, at that time."""
    return memory.observed_at if as_of is None else max((at for at in memory.times if at <= as_of), default=as_of)
