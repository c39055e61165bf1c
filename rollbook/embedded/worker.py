"""The Celery worker and its scheduler."""

import os
import sys
import warnings
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from celery.concurrency.base import BasePool, apply_target
from celery.exceptions import SecurityWarning

# What Celery's tracer returns for a task that succeeded: failed, result, seconds.
_DONE = (False, None, 0.0)


class QueuePool(BasePool):
    """Threads of its own for each queue, so that short jobs never wait behind long ones in the same process."""

    threads: Mapping[str, int]
    body_can_be_buffer = True
    signal_safe = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._executors = {queue: ThreadPoolExecutor(count, queue) for queue, count in self.threads.items()}
        self._waiting: set[str] = set()

    def on_apply(
        self, target: Any, args: Any, kwargs: Any, callback: Any = None, accept_callback: Any = None, **_: Any
    ) -> None:
        task, _id, request, *_message = args
        call = repr((task, request["args"], request["kwargs"]))
        # The sweep sends a job again for as long as it waits, and behind a long import the copies would fill memory.
        if call in self._waiting:
            apply_target(lambda: _DONE, (), {}, callback, accept_callback)
            return

        def run() -> None:
            self._waiting.discard(call)
            apply_target(target, args, kwargs, callback, accept_callback)

        self._waiting.add(call)
        self._executors[request["delivery_info"]["routing_key"]].submit(run)

    def on_stop(self) -> None:
        for executor in self._executors.values():
            executor.shutdown(wait=False, cancel_futures=True)
        for executor in self._executors.values():
            executor.shutdown()


def celery_app() -> Any:
    """Celery puts the current folder first on the import path, where a stray `redis.py` would replace the library."""
    path = list(sys.path)
    from rollbook.celery import app

    # While the folder is anywhere on the path, Celery leaves the path alone.
    sys.path[:] = [*path, str(Path.cwd())]
    return app


def run_worker(app: Any, threads: Mapping[str, int]) -> int:
    """Serve each queue with that many threads until a signal arrives, and return the exit status."""
    _quieten()
    QueuePool.threads = threads
    worker = app.Worker(
        pool_cls=QueuePool,
        queues=list(threads),
        concurrency=sum(threads.values()),
        # One limit covers all queues, so waiting bulk jobs would use it up and hold back the others. A worker for bulk
        # jobs alone takes few at a time, which leaves the rest to other workers.
        prefetch_multiplier=1 if list(threads) == ["bulk"] else 0,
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
