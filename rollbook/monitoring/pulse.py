"""Workers and schedulers tell Valkey that they live. One that is connected to another Valkey is rightly missed."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from django.conf import settings
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from rollbook_core.base.ids import new_id
from rollbook_core.tenants.jobs.registry import BULK_QUEUE, DEFAULT_QUEUE

SCHEDULER = "scheduler"
DUTIES = (DEFAULT_QUEUE, BULK_QUEUE, SCHEDULER)
BEAT_SECONDS = 3
MISSED_AFTER_SECONDS = 15


@contextmanager
def pulsing(duties: Sequence[str]) -> Iterator[None]:
    name, ended = new_id("process"), threading.Event()

    def beat() -> None:
        while True:
            with suppress(RedisError), _client() as client:
                now = _now(client)
                for duty in duties:
                    client.zadd(_key(duty), {name: now})
                    client.zremrangebyscore(_key(duty), 0, now - MISSED_AFTER_SECONDS)
            if ended.wait(BEAT_SECONDS):
                return

    thread = threading.Thread(target=beat, name="pulse", daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
        with suppress(RedisError), _client() as client:
            for duty in duties:
                client.zrem(_key(duty), name)


def count_living() -> dict[str, int]:
    """The processes for each duty. Raises `RedisError` if Valkey is away."""
    with _client() as client:
        since = _now(client) - MISSED_AFTER_SECONDS
        return {duty: client.zcount(_key(duty), since, "+inf") for duty in DUTIES}


def _client() -> Redis:
    return Redis.from_url(settings.REDIS_URL, socket_connect_timeout=2, socket_timeout=2, retry=Retry(NoBackoff(), 0))


def _now(client: Redis) -> int:
    """Valkey's clock, since those of the machines may differ."""
    return client.time()[0]


def _key(duty: str) -> str:
    return f"rollbook:pulse:{duty}"
