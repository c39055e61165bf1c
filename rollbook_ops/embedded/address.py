"""Where the web server listens."""

import errno
import http.client
import socket
from contextlib import closing
from dataclasses import dataclass

from rollbook_ops.home import StartError

_LOOPBACK_FOR_WILDCARD = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@dataclass(frozen=True)
class ListenAddress:
    host: str
    port: int

    @classmethod
    def free(cls, host: str, port: int) -> "ListenAddress":
        """The address, if it can be listened on. Port 0 stands for any free port."""
        host = host.strip("[]") or "0.0.0.0"
        try:
            with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                probe.bind((host, port))
                return cls(host, probe.getsockname()[1])
        except (OSError, TypeError) as error:  # A name that cannot be encoded is a TypeError.
            if getattr(error, "errno", None) == errno.EADDRINUSE:
                raise StartError(f"Port {port} is already in use: stop what uses it, or pass another --port.") from None
            cause = getattr(error, "strerror", error)
            raise StartError(f"Cannot listen on {host}:{port} ({cause}): pass another --host or --port.") from None

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def is_wildcard(self) -> bool:
        return self.host in _LOOPBACK_FOR_WILDCARD

    @property
    def url(self) -> str:
        return f"http://{self._local}"

    def answers(self) -> bool:
        """Any status counts: the server may be set up to refuse this machine's own name."""
        try:
            with closing(http.client.HTTPConnection(str(self._local), timeout=5)) as connection:
                connection.request("GET", "/healthz")
                connection.getresponse().read()
        except (OSError, http.client.HTTPException):
            return False
        return True

    @property
    def _local(self) -> "ListenAddress":
        return ListenAddress(_LOOPBACK_FOR_WILDCARD.get(self.host, self.host), self.port)
