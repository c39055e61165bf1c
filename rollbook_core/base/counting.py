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

# As a script it is one round trip, and no count can be left without an expiry.
_COUNT = """
local count = redis.call('INCR', KEYS[1])
if count == 1 then redis.call('EXPIRE', KEYS[1], ARGV[1]) end
return {count, redis.call('PTTL', KEYS[1])}
"""

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class MinuteCount:
    """A window opens with its first count."""

    count: int
    seconds_left: float


class Counter:
    def __init__(self, url: str) -> None:
        self._valkey = redis.Redis.from_url(
            url, socket_timeout=PATIENCE_SECONDS, socket_connect_timeout=PATIENCE_SECONDS, retry=Retry(NoBackoff(), 0)
        )
        self._lock = threading.Lock()
        self._own: dict[str, tuple[int, float]] = {}
        self._next_look: float | None = None
        """Set while Valkey is away."""

    def count(self, name: str) -> MinuteCount:
        if self._next_look is None:
            try:
                return self._count_shared(name)
            except redis.RedisError as error:
                logger.warning("Valkey is away (%s); this process counts requests by itself.", type(error).__name__)
                self._next_look = time.monotonic() + REST_SECONDS
        return self._count_alone(name)

    def _count_shared(self, name: str) -> MinuteCount:
        count, milliseconds = self._valkey.execute_command(  # type: ignore[no-untyped-call]
            "EVAL", _COUNT, 1, f"rollbook:count:{name}", WINDOW_SECONDS
        )
        return MinuteCount(count, milliseconds / 1000)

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


def count(name: str) -> MinuteCount:
    return _counter(settings.REDIS_URL).count(name)
