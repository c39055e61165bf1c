"""Sharing a web process's threads between tenants. A request beyond its tenant's share waits, and holds nothing."""

import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from django.db import connection
from django.http import HttpRequest

from rollbook_core.base.errors import RateLimited
from rollbook_core.base.limits import KB

WAITING_ROOM = 16
"""The server's threads for each request that may be at work. One tenant may fill half of them."""
BULK_BYTES = 16 * KB
COMPANY_SECONDS = 10
"""How long a tenant counts as present after its last request."""


@dataclass(eq=False)
class _Turn:
    tenant: int
    bulk: bool
    begun: threading.Event = field(default_factory=threading.Event)


class Shares:
    """A quarter of the threads is kept from any one tenant. While others are present, its bulk writes go one by one."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._share = max(1, threads * 3 // 4)
        self._lock = threading.Lock()
        self._working: list[_Turn] = []
        self._waiting: list[_Turn] = []
        self._last_tenant: int | None = None
        self._company_until = 0.0

    @contextmanager
    def turn(self, tenant: int, *, bulk: bool) -> Iterator[None]:
        turn = _Turn(tenant, bulk)
        self._join(turn)
        try:
            if not turn.begun.is_set():
                connection.close()
                turn.begun.wait()
            yield
        finally:
            with self._lock:
                (self._working if turn.begun.is_set() else self._waiting).remove(turn)
                self._admit()

    def _join(self, turn: _Turn) -> None:
        with self._lock:
            if sum(each.tenant == turn.tenant for each in self._waiting) >= self._threads * WAITING_ROOM // 2:
                raise RateLimited(
                    "Too many of this tenant's requests are waiting. Send fewer at once.", extra={"retry_after": 1}
                )
            if self._last_tenant not in (None, turn.tenant):
                self._company_until = time.monotonic() + COMPANY_SECONDS
            self._last_tenant = turn.tenant
            self._waiting.append(turn)
            self._admit()

    def _admit(self) -> None:
        """The tenant with the least at work goes first."""
        alone = time.monotonic() > self._company_until
        while self._waiting and len(self._working) < self._threads:
            at_work = Counter(each.tenant for each in self._working)
            in_bulk = set() if alone else {each.tenant for each in self._working if each.bulk}
            ready = [
                each
                for each in self._waiting
                if at_work[each.tenant] < self._share and not (each.bulk and each.tenant in in_bulk)
            ]
            if not ready:
                return
            _, place = min((at_work[each.tenant], place) for place, each in enumerate(ready))
            self._waiting.remove(ready[place])
            self._working.append(ready[place])
            ready[place].begun.set()


_shares: Shares | None = None


def share_threads(threads: int) -> None:
    """The web server calls this. Elsewhere, nothing waits."""
    global _shares
    _shares = Shares(threads)


@contextmanager
def tenants_turn(tenant: int, request: HttpRequest) -> Iterator[None]:
    """Enter outside any transaction, and before the body is read."""
    if _shares is None:
        yield
        return
    length = str(request.META.get("CONTENT_LENGTH", ""))
    # An upload takes as long as its sender does, and a worker does its work.
    upload = request.META.get("CONTENT_TYPE", "").startswith("multipart/")
    large = not upload and length.isdecimal() and int(length) > BULK_BYTES
    with _shares.turn(tenant, bulk=large or request.path.endswith("/batch")):
        yield
