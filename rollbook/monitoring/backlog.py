"""The background work that waits, counted over all tenants."""

from dataclasses import dataclass

from django.db import connections, transaction

from rollbook_core.tenants.isolation import OWNER
from rollbook_core.tenants.jobs.registry import BULK_QUEUE, DEFAULT_QUEUE, JOB_KINDS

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
        cursor.execute(_QUEUES, [[DEFAULT_QUEUE, BULK_QUEUE]])
        queues, *columns = zip(*cursor.fetchall(), strict=True)
        waiting, running, longest_wait = (dict(zip(queues, column, strict=True)) for column in columns)
        cursor.execute(_FAILED)
        failed = dict(cursor.fetchall())
        cursor.execute(_UNSEALED)
        unsealed, age = cursor.fetchone()
    return Backlog(waiting, running, longest_wait, {kind: failed.get(kind, 0) for kind in JOB_KINDS}, unsealed, age)
