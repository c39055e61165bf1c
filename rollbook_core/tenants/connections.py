import time
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self, TypeVar

from django.conf import settings
from psycopg import OperationalError
from psycopg.errors import ReadOnlySqlTransaction

from rollbook_core.base.piping import PipingConnection, Row, Statement
from rollbook_core.tenants.watchdog import watchdog

RUNTIME_APPLICATION = "rollbook-runtime"
"""The policies show the owner role no rows under this `application_name`. Not every pooler keeps it."""

Answer = TypeVar("Answer")


class RuntimeConnection(PipingConnection):
    """Becomes the runtime role as it opens, so that a query outside a tenant's transaction finds nothing.

    Django's `assume_role` cannot do this for a pool: it waits for a pooled connection to quote the role's name.
    """

    last_attempt_failed: ClassVar[bool] = False

    waiting_since: float | None = None
    on_standby = False
    """It is then not used again, since its address may lead to the new primary by now."""

    @classmethod
    def connect(cls, *args: Any, **options: Any) -> Self:
        try:
            options |= {"application_name": RUNTIME_APPLICATION}
            connection = super().connect(*args, **options)
            watchdog.watch(connection, args, options)
            # A pooler greets its clients with a process id of its own making.
            connection.direct = (
                connection.execute(
                    "SELECT set_config('role', %s, false) WHERE pg_backend_pid() = %s",
                    [settings.RUNTIME_ROLE, connection.info.backend_pid],
                ).rowcount
                == 1
            )
            connection.commit()
        except Exception:
            cls.last_attempt_failed = True
            raise
        cls.last_attempt_failed = False
        return connection

    def send(self, statements: Sequence[Statement]) -> None:
        self.receive()
        self.watched(super().send, statements)

    def receive(self) -> list[Row]:
        return self.watched(super().receive) if self.awaiting else []

    def wait(self, *args: Any, **options: Any) -> Any:
        self.receive()
        return self.watched(super().wait, *args, **options)

    def watched(self, ask: Callable[..., Answer], *args: Any, **options: Any) -> Answer:
        """Wait for the server, under the watchdog's eye."""
        self.waiting_since = time.monotonic()
        try:
            answer = ask(*args, **options)
        except ReadOnlySqlTransaction as error:
            self.on_standby = True
            raise OperationalError("The database is a standby, as during a failover.") from error
        finally:
            self.waiting_since = None
        if not self.closed:
            watchdog.answered_at = time.monotonic()
        return answer
