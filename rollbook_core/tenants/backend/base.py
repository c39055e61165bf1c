"""Django's PostgreSQL engine, with a pool that says quickly when the database is away."""

import select
import time
from typing import Any

from django.db.backends.postgresql import base
from psycopg import Connection
from psycopg_pool import PoolTimeout

from rollbook_core.tenants.connections import RuntimeConnection

WHILE_BUSY_SECONDS = 10


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        """Wait long for a pool that is only busy. If it cannot connect, give up after its own short timeout."""
        deadline = time.monotonic() + WHILE_BUSY_SECONDS
        while True:
            try:
                connection = super().get_new_connection(conn_params)
            except PoolTimeout:
                if RuntimeConnection.last_attempt_failed or time.monotonic() > deadline:
                    raise
                continue
            pool = self.pool  # type: ignore[attr-defined]
            if not (pool and _hung_up(connection)):
                return connection
            connection.close()
            pool.putconn(connection)


def _hung_up(connection: Connection[Any]) -> bool:
    """A server says nothing on an idle connection but goodbye, so this check needs no round trip."""
    poll = select.poll()
    poll.register(connection.fileno(), select.POLLIN)
    return bool(poll.poll(0))
