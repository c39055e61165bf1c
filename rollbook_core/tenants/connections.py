from typing import Any, ClassVar, Self

from django.conf import settings
from psycopg import Connection

RUNTIME_APPLICATION = "rollbook-runtime"
"""The policies show the owner role no rows under this `application_name`, which a pooler keeps for each client."""


class RuntimeConnection(Connection[Any]):
    """Becomes the runtime role as it opens, so that a query outside a tenant's transaction finds nothing.

    Django's `assume_role` cannot do this for a pool: it waits for a pooled connection to quote the role's name.
    """

    last_attempt_failed: ClassVar[bool] = False

    direct: bool
    """False behind a pooler such as PgBouncer, where whatever is left in a session passes to other clients."""

    @classmethod
    def connect(cls, *args: Any, **options: Any) -> Self:
        try:
            connection = super().connect(*args, **options | {"application_name": RUNTIME_APPLICATION})
            # A pooler greets its clients with a process id of its own making.
            connection.direct = (
                connection.execute(
                    "SELECT set_config('role', %s, false) WHERE pg_backend_pid() = %s",
                    [settings.RUNTIME_ROLE, connection.info.backend_pid],
                ).rowcount
                == 1
            )
            connection.commit()
            # Django's cursors never prepare, so this only lets `base.prepared` do it.
            connection.prepare_threshold = 1_000_000 if connection.direct else None
        except Exception:
            cls.last_attempt_failed = True
            raise
        cls.last_attempt_failed = False
        return connection
