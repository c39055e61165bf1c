"""Django's PostgreSQL engine, with a pool that says quickly when the database is away."""

import select
import time
from typing import Any

from django.db.backends.postgresql import base, operations
from psycopg import Connection, OperationalError
from psycopg_pool import PoolTimeout

from rollbook_core.tenants.connections import RuntimeConnection
from rollbook_core.tenants.transactions import as_runtime_role
from rollbook_core.tenants.watchdog import watchdog

WHILE_BUSY_SECONDS = 10


class DatabaseOperations(operations.DatabaseOperations):
    def last_executed_query(self, cursor: Any, sql: Any, params: Any) -> str:
        """The driver keeps no text of a prepared statement."""
        return str(super().last_executed_query(cursor, sql, params) or sql)


class DatabaseWrapper(base.DatabaseWrapper):
    ops_class = DatabaseOperations

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.execute_wrappers.append(as_runtime_role)

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        """Wait long for a pool that is only busy. If it cannot connect, give up after its own short timeout."""
        deadline = time.monotonic() + WHILE_BUSY_SECONDS
        while True:
            if watchdog.hung:
                raise OperationalError("The database does not answer.")
            try:
                connection = super().get_new_connection(conn_params)
            except PoolTimeout:
                if RuntimeConnection.last_attempt_failed or time.monotonic() > deadline:
                    raise
                continue
            pool = self.pool  # type: ignore[attr-defined]
            if not (pool and (connection.on_standby or _hung_up(connection))):
                return connection
            connection.close()
            pool.putconn(connection)


def _hung_up(connection: Connection[Any]) -> bool:
    """A server says nothing on an idle connection but goodbye, so this check needs no round trip."""
    poll = select.poll()
    poll.register(connection.fileno(), select.POLLIN)
    return bool(poll.poll(0))
