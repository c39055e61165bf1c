"""An HTTP client that connects only where the rules allow, and bounds the time and size of each answer."""

import socket
import ssl
import time
from collections.abc import Collection, Iterable, Iterator
from contextvars import ContextVar
from typing import Any

import httpcore2
import httpx2

from rollbook_core.base.limits import MB
from rollbook_core.base.outbound.rules import OutboundError, check_url, is_allowed, is_public, private_address

MAX_BYTES = 100 * MB
MAX_SECONDS = 120.0
MAX_REDIRECTS = 5
_CONNECT_SECONDS = 10.0
_DEADLINE_EXTENSION = "rollbook.deadline"

# Connections outlive requests and serve many threads, so a socket learns its present deadline from here.
_deadline: ContextVar[float] = ContextVar("deadline")


def guarded_client(
    *,
    allowed_hosts: Collection[str] = (),
    max_bytes: int = MAX_BYTES,
    max_seconds: float = MAX_SECONDS,
    max_redirects: int = MAX_REDIRECTS,
) -> httpx2.Client:
    """Build a client that threads may share. The caps hold for each request with its redirects.

    A refused URL or address and an oversized answer raise `OutboundError`. Everything else, running out of time
    included, raises the usual httpx2 errors.
    """
    return httpx2.Client(
        transport=_GuardedTransport(tuple(allowed_hosts), max_bytes, max_seconds),
        # A proxy from the environment would connect on our behalf, unchecked.
        trust_env=False,
        follow_redirects=True,
        max_redirects=max_redirects,
        timeout=httpx2.Timeout(max_seconds, connect=_CONNECT_SECONDS),
        headers={"User-Agent": "Rollbook"},
    )


class _GuardedTransport(httpx2.HTTPTransport):
    def __init__(self, allowed_hosts: Collection[str], max_bytes: int, max_seconds: float) -> None:
        # The parent has no parameter for a network backend, and building this pool is all that its constructor does.
        self._pool = httpcore2.ConnectionPool(
            ssl_context=httpx2.create_ssl_context(),
            max_connections=100,
            keepalive_expiry=5,
            network_backend=_GuardedBackend(allowed_hosts),
        )
        self._allowed_hosts = allowed_hosts
        self._max_bytes = max_bytes
        self._max_seconds = max_seconds

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        check_url(str(request.url), allowed_hosts=self._allowed_hosts)
        # A redirect inherits the extensions, and with them the deadline.
        deadline = request.extensions.get(_DEADLINE_EXTENSION, time.monotonic() + self._max_seconds)
        request.extensions = {**request.extensions, _DEADLINE_EXTENSION: deadline}
        _deadline.set(deadline)
        answer = super().handle_request(request)
        # The body is decompressed here, so that the cap counts what the caller would have to hold.
        stale = (b"content-encoding", b"content-length") if "content-encoding" in answer.headers else ()
        return httpx2.Response(
            answer.status_code,
            headers=[(name, value) for name, value in answer.headers.raw if name.lower() not in stale],
            stream=_CappedBody(answer, self._max_bytes, deadline),
            extensions=answer.extensions,
        )


class _CappedBody(httpx2.SyncByteStream):
    def __init__(self, answer: httpx2.Response, max_bytes: int, deadline: float) -> None:
        self._answer = answer
        self._max_bytes = max_bytes
        self._deadline = deadline

    def __iter__(self) -> Iterator[bytes]:
        announced = self._answer.headers.get("content-length", "")
        self._check(int(announced) if announced.isdecimal() else 0)
        size = 0
        _deadline.set(self._deadline)
        for chunk in self._answer.iter_bytes():
            size += len(chunk)
            self._check(size)
            yield chunk
            _deadline.set(self._deadline)

    def close(self) -> None:
        self._answer.close()

    def _check(self, size: int) -> None:
        if size > self._max_bytes:
            raise OutboundError(
                f"The answer is larger than the limit of {self._max_bytes / MB:.3g} MB. Ask for something smaller.",
                code="too_large",
            )


class _GuardedBackend(httpcore2.SyncBackend):
    def __init__(self, allowed_hosts: Collection[str]) -> None:
        self._allowed_hosts = allowed_hosts

    def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> httpcore2.NetworkStream:
        """Look the name up once and connect to a checked address, so that a second look-up cannot swap it."""
        *others, last = self._addresses(host, port)
        for address in others:
            try:
                return _TimedStream(super().connect_tcp(address, port, _time_left(timeout)))
            except (httpcore2.ConnectError, httpcore2.ConnectTimeout):
                continue
        return _TimedStream(super().connect_tcp(last, port, _time_left(timeout)))

    def _addresses(self, host: str, port: int) -> list[str]:
        try:
            found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        except OSError as error:
            raise httpcore2.ConnectError(f"the name {host} was not found") from error
        addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
        if not is_allowed(host, port, self._allowed_hosts):
            addresses = [address for address in addresses if is_public(address)]
        if not addresses:
            raise private_address(host, port)
        return addresses


class _TimedStream(httpcore2.NetworkStream):
    """Shortens every wait to the time that is left, so that a slow drip of headers or body cannot outlast it."""

    def __init__(self, stream: httpcore2.NetworkStream) -> None:
        self._stream = stream

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self._stream.read(max_bytes, _time_left(timeout))

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        for start in range(0, len(buffer), 16_384):
            self._stream.write(buffer[start : start + 16_384], _time_left(timeout))

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore2.NetworkStream:
        try:
            return _TimedStream(self._stream.start_tls(ssl_context, server_hostname, _time_left(timeout)))
        except httpcore2.ReadTimeout:
            self.close()
            raise

    def close(self) -> None:
        self._stream.close()

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)


def _time_left(timeout: float | None) -> float:
    left = _deadline.get() - time.monotonic()
    if left <= 0:
        raise httpcore2.ReadTimeout("the time for the whole request ran out")
    return left if timeout is None else min(left, timeout)
