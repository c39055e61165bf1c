"""The Celery worker and its scheduler."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from celery.concurrency.base import BasePool, apply_target
from celery.exceptions import CPendingDeprecationWarning, SecurityWarning

# How soon a thread that has come free is given work, at the latest.
POLL_SECONDS = 0.1


class LaneThreads:
    """Threads that serve some of the broker's lanes, each lane while fewer of them are busy than its limit."""

    def __init__(self, limits: Mapping[str, int]) -> None:
        self.limits = limits
        self.size = max(limits.values())
        self.executor = ThreadPoolExecutor(self.size, next(iter(limits)))
        self._busy: set[Future[None]] = set()

    def open_lanes(self) -> list[str]:
        return [lane for lane, limit in self.limits.items() if len(self._busy) < limit]

    def submit(self, work: Callable[[], None]) -> None:
        future = self.executor.submit(work)
        self._busy.add(future)
        future.add_done_callback(self._busy.discard)


class CrewPool(BasePool):
    """A crew for each queue, so that short jobs never wait behind long ones in the same process."""

    crews: Sequence[LaneThreads]
    body_can_be_buffer = True
    signal_safe = False

    def on_apply(
        self, target: Any, args: Any, kwargs: Any, callback: Any = None, accept_callback: Any = None, **_: Any
    ) -> None:
        _task, _id, request, *_message = args
        crew = next(crew for crew in self.crews if request["delivery_info"]["routing_key"] in crew.limits)
        crew.submit(partial(apply_target, target, args, kwargs, callback, accept_callback))

    def register_with_event_loop(self, loop: Any) -> None:
        # While every lane is closed, nothing else wakes the loop to look at them again.
        loop.call_repeatedly(POLL_SECONDS, lambda: None)

    def on_stop(self) -> None:
        for crew in self.crews:
            crew.executor.shutdown()


class OpenLanes:
    """Tells Celery's transport which lanes to take the next message from, in order.

    Celery's own prefetch limit covers all lanes together: waiting imports would use it up and hold back short jobs.
    With this, a worker takes only what it can start at once, and leaves the rest to other workers.
    """

    def __init__(self) -> None:
        self._subscribed: set[str] = set()

    def consume(self, _count: int) -> list[str]:
        return [lane for crew in CrewPool.crews for lane in crew.open_lanes() if lane in self._subscribed]

    def update(self, lanes: Iterable[str]) -> None:
        self._subscribed = set(lanes)

    def rotate(self, _last_used: str) -> None:
        """The order is fixed. No crew can starve another, since a full one takes nothing."""


def run_worker(app: Any, crews: Sequence[LaneThreads]) -> int:
    """Serve the crews' lanes until a signal arrives, and return the exit status."""
    _quieten()
    CrewPool.crews = crews
    app.conf.broker_transport_options.update(queue_order_strategy=OpenLanes, polling_interval=POLL_SECONDS)
    worker = app.Worker(
        pool_cls=CrewPool,
        queues=[lane for crew in crews for lane in crew.limits],
        concurrency=sum(crew.size for crew in crews),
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
