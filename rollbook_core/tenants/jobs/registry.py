"""Apps register their background work here, from their `tasks` module."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from rollbook_core.tenants.actors import Actor

if TYPE_CHECKING:
    from rollbook_core.tenants.jobs.runner import Run

DEFAULT_QUEUE = "default"
BULK_QUEUE = "bulk"

Handler = Callable[["Run"], dict[str, Any] | None]
Chore = Callable[[Actor], None]


@dataclass(frozen=True)
class JobKind:
    handler: Handler
    queue: str
    tries: int
    on_failure: Callable[["Run"], None] | None


JOB_KINDS: dict[str, JobKind] = {}
CHORES: list[Chore] = []
FAILURE_LISTENERS: list[Callable[["Run"], None]] = []
"""Each runs in the transaction that gives up a job of any kind."""


def job(
    kind: str, *, queue: str = DEFAULT_QUEUE, tries: int = 5, on_failure: Callable[["Run"], None] | None = None
) -> Callable[[Handler], Handler]:
    """Register a handler, whose return value is the job's result. It may run more than once, so it is idempotent.

    `on_failure` runs in the transaction that gives the job up, with `run.job.error` set.
    """

    def register(handler: Handler) -> Handler:
        JOB_KINDS[kind] = JobKind(handler, queue, tries, on_failure)
        return handler

    return register


def chore(function: Chore) -> Chore:
    """Register housekeeping that runs about once a minute for each tenant, with its system actor."""
    CHORES.append(function)
    return function
