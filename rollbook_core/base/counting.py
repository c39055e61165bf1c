"""How often something has happened in a minute, across all processes.

Valkey keeps the counts. While it is away, each process keeps its own, and no request waits for Valkey to return.
"""

import logging
import threading
import time
from dataclasses import dataclass
from functools import cache

import redis
from django.conf import settings
from redis.backoff import NoBackoff
from redis.retry import Retry

WINDOW_SECONDS = 60
PATIENCE_SECONDS = 0.25
REST_SECONDS = 2
# Far below a limit, a process may keep this share of it to itself before it tells Valkey.
UNTOLD_SHARE = 0.005
MOST_NAMES = 10_000

# As a script it is one round trip, and no count can be left without an expiry.
_COUNT = """
local count = redis.call('INCRBY', KEYS[1], ARGV[2])
if count == tonumber(ARGV[2]) then redis.call('EXPIRE', KEYS[1], ARGV[1]) end
return {count, redis.call('PTTL', KEYS[1])}
"""

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class MinuteCount:
    """A window opens with its first count."""

    count: int
    seconds_left: float
    added: int = 1
    """How many were counted at once."""


@dataclass
class _Untold:
    known: int
    end: float
    count: int = 0


class Counter:
    def __init__(self, url: str) -> None:
        self._valkey = redis.Redis.from_url(
            url, socket_timeout=PATIENCE_SECONDS, socket_connect_timeout=PATIENCE_SECONDS, retry=Retry(NoBackoff(), 0)
        )
        self._lock = threading.Lock()
        self._own: dict[str, tuple[int, float]] = {}
        self._untold: dict[str, _Untold] = {}
        self._next_look: float | None = None
        """Set while Valkey is away."""

    def count(self, name: str, limit: int = 0) -> MinuteCount:
        """Given the limit that the count will be held against, it spares most round trips in the lower half of that."""
        if self._next_look is None:
            try:
                return self._count_in_lots(name, limit) if limit * UNTOLD_SHARE >= 1 else self._count_shared(name)
            except redis.RedisError as error:
                logger.warning("Valkey is away (%s); this process counts requests by itself.", type(error).__name__)
                self._next_look = time.monotonic() + REST_SECONDS
        return self._count_alone(name)

    def _count_in_lots(self, name: str, limit: int) -> MinuteCount:
        with self._lock:
            untold, now, amount = self._untold.pop(name, None), time.monotonic(), 1
            if untold and untold.end > now:
                untold.count = amount = untold.count + 1
                if amount <= limit * UNTOLD_SHARE and untold.known + amount < limit / 2:
                    self._untold[name] = untold
                    return MinuteCount(untold.known + amount, untold.end - now)
        window = self._count_shared(name, amount)
        with self._lock:
            if len(self._untold) >= MOST_NAMES:
                self._untold.clear()
            self._untold.setdefault(name, _Untold(window.count, now + window.seconds_left))
        return window

    def _count_shared(self, name: str, amount: int = 1) -> MinuteCount:
        count, milliseconds = self._valkey.execute_command(  # type: ignore[no-untyped-call]
            "EVAL", _COUNT, 1, f"rollbook:count:{name}", WINDOW_SECONDS, amount
        )
        return MinuteCount(count, milliseconds / 1000, amount)

    def _count_alone(self, name: str) -> MinuteCount:
        with self._lock:
            now = time.monotonic()
            if self._next_look is not None and self._next_look <= now:
                self._next_look = now + REST_SECONDS
                self._own = {other: window for other, window in self._own.items() if window[1] > now}
                threading.Thread(target=self._look_for_valkey, daemon=True).start()
            count, end = self._own.get(name, (0, now))
            if end <= now:
                count, end = 0, now + WINDOW_SECONDS
            self._own[name] = count + 1, end
        return MinuteCount(count + 1, end - now)

    def _look_for_valkey(self) -> None:
        """It counts rather than pings, since a Valkey that is full or read-only still answers a ping."""
        try:
            self._count_shared("probe")
        except redis.RedisError:
            return
        self._next_look = None


@cache
def _counter(url: str) -> Counter:
    return Counter(url)


def count(name: str, limit: int = 0) -> MinuteCount:
    return _counter(settings.REDIS_URL).count(name, limit)
