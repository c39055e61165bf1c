"""Noticing a PostgreSQL that keeps its connections open and answers nothing.

A time limit on statements cannot tell that from a long export. So when a connection has waited a while, a new one asks
the server something trivial. If that gets no answer either, and nor does anything else, the waiting ones are cut.
"""

import logging
import os
import select
import socket
import threading
import time
from contextlib import closing, suppress
from typing import Any
from weakref import WeakSet

import psycopg

SUSPECT_SECONDS = 2.0
ANSWER_SECONDS = 5

logger = logging.getLogger(__name__)


class Watchdog:
    def __init__(self) -> None:
        self.hung = False
        """While it is set, callers need not wait to find that out."""
        self.answered_at = 0.0
        self._connections: WeakSet[Any] = WeakSet()
        self._address: tuple[Any, Any] = (), {}
        self._lock = threading.Lock()
        self._process = 0

    def watch(self, connection: Any, args: Any, options: dict[str, Any]) -> None:
        """The connection has `waiting_since`, which is None while it waits for nothing."""
        with self._lock:
            # A fork has no threads but its own.
            if self._process != os.getpid():
                self._process, self._connections, self.hung = os.getpid(), WeakSet(), False
                threading.Thread(target=self._keep_watch, name="watchdog", daemon=True).start()
            self._connections.add(connection)
            self._address = args, options

    def _keep_watch(self) -> None:
        while True:
            time.sleep(SUSPECT_SECONDS / 2)
            began = time.monotonic()
            if self.hung or (self._waiting(began - SUSPECT_SECONDS) and self.answered_at < began - SUSPECT_SECONDS):
                silent = self._is_silent() and self.answered_at < began
                if silent and not self.hung:
                    logger.error("The database has stopped answering. Requests get 503 until it does again.")
                self.hung = silent
                for connection in self._waiting(time.monotonic()) if silent else ():
                    _cut(connection)

    def _waiting(self, since: float) -> list[Any]:
        with self._lock:
            return [each for each in self._connections if (each.waiting_since or since) < since]

    def _is_silent(self) -> bool:
        """A refusal is an answer, unless it took as long as silence does, as when a pooler gives up."""
        (args, options), deadline = self._address, time.monotonic() + ANSWER_SECONDS
        # A wait of ours would go on for ever too, so the answer is only looked for, and never read.
        with (
            suppress(psycopg.Error),
            closing(psycopg.connect(*args, **options | {"connect_timeout": ANSWER_SECONDS})) as probe,
        ):
            probe.pgconn.send_query(b"SELECT 1")
            poll = select.poll()
            poll.register(probe.fileno(), select.POLLIN)
            poll.poll(1000 * max(0, deadline - time.monotonic()))
        return time.monotonic() > deadline - ANSWER_SECONDS / 10


def _cut(connection: Any) -> None:
    """Its own thread then wakes with an error, and closes it."""
    with suppress(OSError, psycopg.Error), socket.socket(fileno=os.dup(connection.fileno())) as copy:
        copy.shutdown(socket.SHUT_RDWR)


watchdog = Watchdog()
