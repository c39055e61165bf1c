"""The steps that bring a command from nothing to a Django that can reach its servers, alone if it must be."""

import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType

import django
from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import Error as DatabaseError
from django.db import connections
from django.db.backends.base.base import BaseDatabaseWrapper

from rollbook.cli.console import progress_bar, step
from rollbook_ops.embedded.child import is_locked, locked, wait_until
from rollbook_ops.embedded.programs import install_programs, programs_installed
from rollbook_ops.embedded.server import Server
from rollbook_ops.embedded.supervisor import sole_server
from rollbook_ops.home import Home, StartError

# One request or migration step makes more than Python's 700, and frees nearly all of them by itself.
# Not more, since a request's objects form cycles, and keep its body in memory until the next collection.
OBJECTS_BETWEEN_COLLECTIONS = 4_000


def interrupt_on_signals() -> None:
    """Make SIGTERM and SIGHUP unwind as Ctrl-C does, and let no further signal cut the cleaning up short."""
    signal.signal(signal.SIGINT, _interrupt)
    signal.signal(signal.SIGTERM, _interrupt)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As under nohup.
        signal.signal(signal.SIGHUP, _interrupt)


def _interrupt(_number: int, _frame: FrameType | None) -> None:
    unwinding = sys.exception()
    while unwinding and not isinstance(unwinding, KeyboardInterrupt):
        unwinding = unwinding.__context__
    if not unwinding:
        raise KeyboardInterrupt


def download_servers() -> None:
    if not programs_installed():
        with step("Downloading PostgreSQL and Valkey (first run only)"):
            install_programs()


@contextmanager
def embedded_servers(home: Home, *, database: bool = True, broker: bool = False) -> Iterator[list[Server]]:
    """Run the servers asked for, except those that DATABASE_URL and REDIS_URL replace."""
    servers: list[Server] = []
    if database and not os.environ.get("DATABASE_URL"):
        from rollbook_ops.embedded.postgres import Postgres

        servers.append(Postgres(home))
    if broker and not os.environ.get("REDIS_URL"):
        from rollbook_ops.embedded.valkey import Valkey

        servers.append(Valkey(home))
    if servers:
        download_servers()
    with ExitStack() as stack:
        yield [stack.enter_context(server.in_use()) for server in servers]


def set_up_django() -> None:
    # Not setdefault: the shell may name the settings of some other Django project.
    os.environ["DJANGO_SETTINGS_MODULE"] = "rollbook.settings"
    # What the imports make lives as long as the process. Searching it for garbage, now or at exit, only takes time.
    gc.disable()
    try:
        django.setup()
    finally:
        gc.freeze()
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
        gc.enable()


@contextmanager
def running_django(home: Home, *, broker: bool = False) -> Iterator[list[Server]]:
    """Django, set up, with a database that answers. Yields the embedded servers in use."""
    with embedded_servers(home, broker=broker) as servers:
        set_up_django()
        _require_connection()
        if broker and os.environ.get("REDIS_URL"):
            _require_plain_broker()
        try:
            yield servers
        finally:
            close_connections()


def close_connections() -> None:
    """Close the pools too, whose threads survive neither a fork nor the server's stop."""
    for each in connections.all():
        each.close()
        each.close_pool()  # type: ignore[attr-defined]


def migrate(home: Home, *, only_if_behind: bool = False) -> None:
    """Bring the tables up to date. Commands that start together take turns."""
    with locked(home.folder("run") / "migrate.lock"):
        if only_if_behind and not _is_behind():
            return
        try:
            call_command("migrate", interactive=False, verbosity=0)
        except CommandError as error:
            raise StartError(str(error)) from error
        except DatabaseError as error:
            raise StartError(f"Could not migrate the database ({_first_line(error)}).") from error


def require_fit_database() -> None:
    """Refuse to serve from outdated tables, as a role that could read across tenants, or with other keys."""
    from rollbook_core.tenants.isolation import require_safe_runtime_role
    from rollbook_core.tenants.keyring import require_keys

    if _is_behind():
        raise StartError("The database is not up to date: run `rollbook manage migrate` first.")
    require_safe_runtime_role()
    require_keys()


def load_model() -> None:
    from rollbook_core.providers.embedding import EmbedderUnavailable
    from rollbook_core.providers.local import default_embedder

    try:
        default_embedder()
    except EmbedderUnavailable as error:
        raise StartError(str(error)) from error


def download_model() -> None:
    """Fetch and compile the local embedder, so that no request waits for that."""
    from rollbook_core.providers.embedding import EmbedderUnavailable
    from rollbook_core.providers.model_files import model_files

    # The hub's own bars would tear the spinner, and clutter a log.
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    try:
        with step("Loading the embedding model"):
            files = model_files(settings.EMBEDDER, settings.MODEL_CACHE)
        with progress_bar("Compiling it, which is done once") as report:
            files.compiled(settings.MODEL_CACHE, report)
    except EmbedderUnavailable as error:
        raise StartError(str(error)) from error


def _owner() -> BaseDatabaseWrapper:
    from rollbook_core.tenants.isolation import OWNER

    return connections[OWNER]


def _is_behind() -> bool:
    from django.db.migrations.executor import MigrationExecutor

    executor = MigrationExecutor(_owner())
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def _require_connection() -> None:
    """Connect directly, since the pool would try for half a minute and then hide the cause."""
    import psycopg

    try:
        psycopg.connect(**{"connect_timeout": 10, **_owner().get_connection_params()}).close()
    except psycopg.Error as error:
        raise StartError(f"Cannot connect to the database ({_first_line(error)}): check DATABASE_URL.") from error


def _require_plain_broker() -> None:
    from rollbook_ops.monitoring.pulse import cluster_refusal

    if refusal := cluster_refusal():
        raise StartError(refusal)


def _first_line(error: Exception) -> str:
    return " ".join(str(error).partition("\n")[0].split())


# A pooler's sessions keep their last client's name, so there only recent work counts. A worker is never that idle.
_OTHERS = """
    SELECT count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND starts_with(application_name, %s)
        AND (pg_backend_pid() = %s OR state <> 'idle' OR state_change > now() - interval '4 seconds')
"""
PATIENCE_SECONDS = 5


@contextmanager
def running_alone(home: Home) -> Iterator[None]:
    """Like `running_django`, but refuses while `serve` runs on this home, or a role on this database.

    It is for the commands that no running server could follow.
    """
    if is_locked(home.folder("run") / "serve.lock"):
        raise StartError(f"Rollbook is running on {home.path}: stop it first. Nothing was changed.")
    with sole_server(home), running_django(home):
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
