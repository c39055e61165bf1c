"""Whether the background processes live, and how much work waits for them.

Workers and schedulers tell Valkey that they live. One that is connected to another Valkey is rightly missed.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from django.conf import settings
from django.db import connections, transaction
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from rollbook_core.base.ids import new_id
from rollbook_core.tenants.isolation import OWNER
from rollbook_core.tenants.jobs.queueing import BULK_QUEUE, DEFAULT_QUEUE, OUTGOING_QUEUE
from rollbook_core.tenants.jobs.runner import JOB_KINDS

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


def cluster_refusal() -> str | None:
    """Why the Valkey is of no use, if it runs in cluster mode. One that is away may yet come."""
    clustered = False
    with suppress(RedisError, ValueError, TypeError), _client() as client:
        # A cluster would refuse any other database, without saying why.
        client.connection_pool.connection_kwargs["db"] = 0
        clustered = bool(client.info("cluster").get("cluster_enabled"))
    refusal = (
        "The Valkey of REDIS_URL runs in cluster mode, which Celery's queues do not work with: "
        "use one with cluster mode disabled. It needs very little memory."
    )
    return refusal if clustered else None


def _client() -> Redis:
    return Redis.from_url(settings.REDIS_URL, socket_connect_timeout=2, socket_timeout=2, retry=Retry(NoBackoff(), 0))


def _now(client: Redis) -> int:
    """Valkey's clock, since those of the machines may differ."""
    return client.time()[0]


def _key(duty: str) -> str:
    return f"rollbook:pulse:{duty}"


_QUEUES = """
    SELECT q.name, count(*) FILTER (WHERE t.due_at <= now()), count(*) FILTER (WHERE t.due_at > now() AND t.leased),
        extract(epoch FROM greatest(now() - min(t.due_at), '0'))::float
    FROM unnest(%s::text[]) q(name) LEFT JOIN jobs_ticket t ON t.queue = q.name GROUP BY q.name
"""
# Naming the tenants lets this use the index on (tenant, status), and skip the many jobs that are done.
_FAILED = """
    SELECT kind, count(*) FROM jobs_job WHERE tenant_id = ANY(ARRAY(SELECT id FROM tenants_tenant))
    AND status = 'failed' AND finished_at > now() - interval '1 hour' GROUP BY kind
"""
_UNSEALED = """
    SELECT count(*), extract(epoch FROM greatest(now() - (
        SELECT e.at FROM audit_unsealed u JOIN audit_event e ON e.tenant_id = u.tenant_id AND e.public_id = u.event
        ORDER BY u.id LIMIT 1
    ), '0'))::float FROM audit_unsealed
"""


@dataclass(frozen=True)
class Backlog:
    waiting: dict[str, int]
    running: dict[str, int]
    longest_wait: dict[str, float]
    """These three are by queue."""
    failed: dict[str, int]
    """In the last hour, by kind."""
    unsealed: int
    unsealed_age: float


def read_backlog() -> Backlog:
    """Only the owner role sees across tenants. It reads counts and times here, and nothing else."""
    with transaction.atomic(using=OWNER), connections[OWNER].cursor() as cursor:
        cursor.execute("SET LOCAL statement_timeout = '5s'")
        cursor.execute(_QUEUES, [[DEFAULT_QUEUE, BULK_QUEUE, OUTGOING_QUEUE]])
        queues, *columns = zip(*cursor.fetchall(), strict=True)
        waiting, running, longest_wait = (dict(zip(queues, column, strict=True)) for column in columns)
        cursor.execute(_FAILED)
        failed = dict(cursor.fetchall())
        cursor.execute(_UNSEALED)
        unsealed, age = cursor.fetchone()
    return Backlog(waiting, running, longest_wait, {kind: failed.get(kind, 0) for kind in JOB_KINDS}, unsealed, age)
