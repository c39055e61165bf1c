"""The Celery worker and its scheduler."""

import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from celery import bootsteps, signals
from celery.exceptions import CPendingDeprecationWarning, SecurityWarning

# How long one wait for a message lasts. A lane that has opened meanwhile is part of the next.
POLL_SECONDS = 0.1

LaneLimits = Mapping[str, int]
"""Lanes that share some threads. Each is served while fewer of those are busy than its limit."""


class LaneGate(bootsteps.StartStopStep):
    """Has the worker listen only to the lanes whose next job it can start at once, and leave the rest to others.

    Celery's own prefetch limit covers all lanes together: waiting imports would use it up and hold back short jobs.
    """

    requires = ("celery.worker.consumer.tasks:Tasks",)

    def __init__(self, consumer: Any, *, lane_groups: Sequence[LaneLimits], **options: Any) -> None:
        super().__init__(consumer, **options)
        self._groups = lane_groups
        self._running: dict[str, str] = {}
        """The lane of each task, by its id."""
        self._timer: Any = None
        signals.task_received.connect(self._on_received)
        signals.task_postrun.connect(self._on_done)
        signals.task_revoked.connect(self._on_expired)

    def start(self, consumer: Any) -> None:
        """Runs again after each lost connection. Only the consumer's thread may use that, so a timer opens lanes."""
        self._adjust(consumer)
        self._timer = consumer.timer.call_repeatedly(POLL_SECONDS / 2, self._adjust, (consumer,))

    def stop(self, consumer: Any) -> None:
        if self._timer:
            self._timer.cancel()

    shutdown = stop

    def _on_received(self, sender: Any, request: Any, **_: Any) -> None:
        self._running[request.id] = request.delivery_info["routing_key"]
        self._adjust(sender)

    def _on_done(self, task_id: str, **_: Any) -> None:
        self._running.pop(task_id, None)

    def _on_expired(self, request: Any, **_: Any) -> None:
        self._running.pop(request.id, None)

    def _adjust(self, consumer: Any) -> None:
        running = list(self._running.values())
        for limits in self._groups:
            busy = sum(lane in limits for lane in running)
            for lane, limit in limits.items():
                listening = consumer.task_consumer.consuming_from(lane)
                if busy < limit and not listening:
                    consumer.add_task_queue(lane)
                elif busy >= limit and listening:
                    consumer.cancel_task_queue(lane)


def run_worker(app: Any, lane_groups: Sequence[LaneLimits]) -> int:
    """Serve the lanes until a signal arrives, and return the exit status."""
    _quieten()
    # By name, a queue's own lane comes before its backlog. No group can starve another, since a full one takes nothing.
    app.conf.broker_transport_options.update(queue_order_strategy="sorted", polling_interval=POLL_SECONDS)
    app.steps["consumer"].add(LaneGate)
    worker = app.Worker(
        pool_cls="threads",
        lane_groups=lane_groups,
        queues=[lane for limits in lane_groups for lane in limits],
        concurrency=sum(max(limits.values()) for limits in lane_groups),
        prefetch_multiplier=0,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
        loglevel="WARNING",
        quiet=True,
    )
    worker.start()
    return int(worker.exitcode or 0)


def run_scheduler(app: Any, folder: Path) -> None:
    _quieten()
    app.Beat(schedule=str(folder / "last-runs"), loglevel="WARNING", quiet=True).run()


def _quieten() -> None:
    # Django's checks import every view, which a process without pages has no use for.
    os.environ["CELERY_SKIP_CHECKS"] = "1"
    # Celery warns root on account of pickled messages, and ours are JSON.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    # At each lost connection it warns of a setting for tasks that are acknowledged late, and ours are not.
    warnings.filterwarnings("ignore", category=CPendingDeprecationWarning)
