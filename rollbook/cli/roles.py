"""`rollbook web`, `worker` and `scheduler`: one role each, for a process manager to run."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from rollbook.cli import startup
from rollbook_core.tenants.jobs.lanes import lane_limits
from rollbook_ops.embedded.address import ListenAddress
from rollbook_ops.home import Home
from rollbook_ops.monitoring.sharing import shared_counts
from rollbook_ops.role_sizes import DEFAULT_ROLE_SIZES, ROLE_SIZE

host_option = click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 lets other machines in.")
port_option = click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))


def _count_option(name: str, variable: str, meaning: str) -> Callable[[Any], Any]:
    shown: dict[str, Any] = {"show_default": True, "show_envvar": True}
    return click.option(
        name, envvar=variable, default=DEFAULT_ROLE_SIZES[variable], type=ROLE_SIZE, help=meaning, **shown
    )


def announce_address(address: ListenAddress) -> None:
    """Tell the settings, here and in any child, where the site is, unless the operator has said so."""
    if not os.environ.get("ROLLBOOK_BASE_URL"):
        os.environ["ROLLBOOK_BASE_URL"] = address.url
        if address.is_wildcard and not os.environ.get("ROLLBOOK_ALLOWED_HOSTS"):
            os.environ["ROLLBOOK_ALLOWED_HOSTS"] = "*"


def log_by_default(level: str) -> None:
    os.environ["ROLLBOOK_LOG_LEVEL"] = os.environ.get("ROLLBOOK_LOG_LEVEL") or level


@contextmanager
def _serving(role: str) -> Iterator[Home]:
    home = Home.from_environment()
    startup.interrupt_on_signals()
    log_by_default("INFO")
    try:
        with startup.running_django(home, broker=True):
            from rollbook_ops.monitoring.lines import log_as

            startup.require_fit_database()
            startup.close_connections()
            log_as(role)
            yield home
    except KeyboardInterrupt:
        sys.exit(0)


@click.command()
@host_option
@port_option
@_count_option("--processes", "ROLLBOOK_WEB_PROCESSES", "Server processes.")
@_count_option("--threads", "ROLLBOOK_WEB_THREADS", "Requests that each process handles at once.")
def web(host: str, port: int, processes: int, threads: int) -> None:
    """Serve the API and the dashboard."""
    address = ListenAddress.free(host, port)
    announce_address(address)
    with shared_counts(), _serving("web"):
        from rollbook.wsgi import application
        from rollbook_ops.embedded.web import WebServer

        startup.download_model()
        # Before the fork, so that the processes share its tokenizer.
        startup.load_model()
        WebServer(application, address, processes=processes, threads=threads).run()


@click.command()
@click.option("--queue", type=click.Choice(["default", "bulk"]), help="Serve only this queue.")
@_count_option("--threads", "ROLLBOOK_WORKER_THREADS", "Short jobs to run at once.")
@_count_option("--bulk-threads", "ROLLBOOK_BULK_THREADS", "Long jobs, such as imports, to run at once.")
def worker(queue: str | None, threads: int, bulk_threads: int) -> None:
    """Run background jobs."""
    # The sweep and the sealer have threads of their own, so that slow jobs cannot make them late.
    # Webhooks and mail have theirs, so that they make nothing else late.
    short = [{"clock": 2}, lane_limits("default", threads), lane_limits("outgoing", 3)]
    lanes = {"default": short, "bulk": [lane_limits("bulk", bulk_threads)]}
    with _serving("worker"):
        from rollbook_ops.embedded.worker import run_worker
        from rollbook_ops.monitoring.pulse import pulsing

        served = lanes[queue] if queue else lanes["default"] + lanes["bulk"]
        with pulsing([queue] if queue else list(lanes)):
            sys.exit(run_worker(_celery_app(), served))


@click.command()
def scheduler() -> None:
    """Send periodic jobs to the workers. Run only one."""
    with _serving("scheduler") as home:
        from rollbook_ops.embedded.worker import run_scheduler
        from rollbook_ops.monitoring.pulse import SCHEDULER, pulsing

        with pulsing([SCHEDULER]):
            run_scheduler(_celery_app(), home.folder("scheduler"))


def _celery_app() -> Any:
    """Celery puts the current folder first on the import path, where a stray `redis.py` would replace the library."""
    path = list(sys.path)
    from rollbook.celery import app

    # While the folder is anywhere on the path, Celery leaves the path alone.
    sys.path[:] = [*path, str(Path.cwd())]
    return app
