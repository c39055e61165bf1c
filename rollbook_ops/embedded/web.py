"""The web server: gunicorn, with threads. Import it after Django is set up."""

import gc
import sys
from typing import Any
from wsgiref.types import WSGIApplication

from django.urls import get_resolver
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger

from rollbook_core.tenants.shares import WAITING_ROOM, share_threads
from rollbook_ops.embedded.address import ListenAddress
from rollbook_ops.embedded.warming import load_shared, warm_up

# After each query, a request waits this long to get Python back from a thread that computes. The default is 5 ms.
SWITCH_SECONDS = 0.0005


class GunicornLogger(Logger):  # type: ignore[misc]
    """Sends gunicorn's lines the way of all others. Its own handler would print paths and headers."""

    def setup(self, cfg: Any) -> None:
        super().setup(cfg)
        self.error_log.handlers.clear()
        self.error_log.propagate = True


class WebServer(BaseApplication):  # type: ignore[misc]
    def __init__(self, application: WSGIApplication, address: ListenAddress, *, processes: int, threads: int) -> None:
        self._application = application
        share_threads(threads)
        self._options = {
            "bind": [str(address)],
            "workers": processes,
            "worker_class": "gthread",
            "threads": threads * WAITING_ROOM,
            "preload_app": True,
            "post_worker_init": lambda _worker: warm_up(),
            # Gunicorn's most. One scope can take 3,072 bytes of a URL once it is percent-encoded.
            "limit_request_line": 8190,
            # Longer than clients and proxies keep an idle connection, so that none is closed under a request.
            "keepalive": 75,
            "timeout": 120,
            "graceful_timeout": 7,
            "loglevel": "warning",
            "logger_class": GunicornLogger,
            "control_socket_disable": True,
        }
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        """Import every view before the fork, so that the processes share that memory and no request waits for it."""
        get_resolver().check()
        load_shared()
        sys.setswitchinterval(SWITCH_SECONDS)
        # Collecting writes to every object, which would give each process its own copy.
        gc.freeze()
        return self._application
