"""For the commands that no running server could follow."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connections

from rollbook.cli import startup
from rollbook.embedded.child import wait_until
from rollbook.embedded.locks import is_locked
from rollbook.embedded.supervisor import sole_server
from rollbook.home import Home, StartError

# A pooler's sessions keep their last client's name, so there only recent work counts. A worker is never that idle.
_OTHERS = """
    SELECT count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND starts_with(application_name, %s)
        AND (pg_backend_pid() = %s OR state <> 'idle' OR state_change > now() - interval '4 seconds')
"""
PATIENCE_SECONDS = 5


@contextmanager
def running_alone(home: Home) -> Iterator[None]:
    """Like `running_django`, but refuses while `serve` runs on this home, or a role on this database."""
    if is_locked(home.folder("run") / "serve.lock"):
        raise StartError(f"Rollbook is running on {home.path}: stop it first. Nothing was changed.")
    with sole_server(home), startup.running_django(home):
        require_no_others()
        yield


def require_no_others() -> None:
    if not wait_until(lambda: not _others(), PATIENCE_SECONDS):
        raise StartError(
            "Other Rollbook processes use this database: stop every web server, worker and scheduler first. "
            "Nothing was changed."
        )


def _others() -> int:
    from rollbook_core.tenants.connections import RUNTIME_APPLICATION
    from rollbook_core.tenants.isolation import OWNER

    with connections[OWNER].cursor() as cursor:
        cursor.execute(_OTHERS, [RUNTIME_APPLICATION, connections[OWNER].connection.info.backend_pid])
        return int(cursor.fetchone()[0])
