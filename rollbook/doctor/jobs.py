"""Valkey, the processes that listen to it, and whether they keep up."""

import os

from redis import RedisError

from rollbook.doctor.findings import Findings, error, first_line, warning
from rollbook.monitoring.backlog import read_backlog
from rollbook.monitoring.pulse import SCHEDULER, count_living

LONG_WAIT_SECONDS = 600
LATE_SEAL_SECONDS = 60


def check_processes() -> Findings:
    try:
        living = count_living()
    except (RedisError, ValueError, TypeError) as failure:  # The last two come from options in the URL.
        yield error(
            "broker_away",
            f"Cannot use Valkey ({first_line(failure)}), so no job runs.",
            "Check REDIS_URL and its password, and that Valkey runs and admits this machine.",
        )
        return
    if not os.environ.get("REDIS_URL") and not any(living.values()):
        yield warning("stopped", "Rollbook is not running on this home.", "Start it with `rollbook serve`.")
        return
    schedulers = living.pop(SCHEDULER)
    for queue, count in living.items():
        if not count:
            fix = f"Start `rollbook worker`, or `rollbook worker --queue {queue}`, with this REDIS_URL."
            yield error("no_worker", f"No worker serves the queue {queue}.", fix)
    if not schedulers:
        cause = "No scheduler is running, so failed jobs are not retried, events are not sealed and nothing expires."
        yield error("no_scheduler", cause, "Start `rollbook scheduler` with this REDIS_URL.")


def check_backlog() -> Findings:
    backlog = read_backlog()
    for queue, seconds in backlog.longest_wait.items():
        if seconds > LONG_WAIT_SECONDS:
            cause = f"A job has waited {seconds / 60:,.0f} minutes in the queue {queue}."
            yield warning("slow_queue", cause, f"Add a `rollbook worker --queue {queue}`.")
    if backlog.unsealed_age > LATE_SEAL_SECONDS:
        yield warning(
            "unsealed",
            f"An audit event has waited {backlog.unsealed_age:,.0f} seconds for its seal.",
            "Sealing needs the scheduler and a worker for the queue default. Read their logs.",
        )
