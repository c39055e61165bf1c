"""What the benchmarks share: a server to measure, a client for it, and a summary of timings."""

import argparse
import json
import math
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TypeVar

import django
import httpx2
import numpy as np

ROLLBOOK = [sys.executable, "-m", "rollbook"]
# A first start downloads PostgreSQL and the embedder.
PATIENCE_SECONDS = 600
TURN = 10

Asked = TypeVar("Asked")


class Api:
    """One agent's connection. `seconds` is how long its last request took."""

    def __init__(self, client: httpx2.Client) -> None:
        self._client = client
        self.seconds = 0.0

    def request(self, method: str, path: str, body: Any = None, files: Any = None) -> Any:
        start = time.perf_counter()
        response = self._client.request(method, path, json=body, files=files)
        self.seconds = time.perf_counter() - start
        if response.is_error:
            sys.exit(f"{method} {path} answered {response.status_code}: {response.text[:500]}")
        return response.json() if response.content else None

    def get(self, path: str) -> Any:
        return self.request("GET", path)

    def post(self, path: str, body: Any) -> Any:
        return self.request("POST", path, body)


def add_server_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--url", help="a running server; by default a throwaway one is started")
    parser.add_argument("--api-key", help="a key for that server, of an agent that may keep test data there")


@contextmanager
def connected(arguments: argparse.Namespace) -> Iterator[Api]:
    """A client of the server that the arguments name, or of a throwaway one."""
    if bool(arguments.url) != bool(arguments.api_key):
        sys.exit("Give both --url and --api-key, or neither.")
    with ExitStack() as stack:
        url, key = (arguments.url, arguments.api_key) if arguments.url else stack.enter_context(throwaway_server())
        yield stack.enter_context(client_of(url, key))


@contextmanager
def client_of(url: str, key: str) -> Iterator[Api]:
    base_url = url.rstrip("/").removesuffix("/api/v1") + "/api/v1"
    with httpx2.Client(
        base_url=base_url, headers={"Authorization": f"Bearer {key}"}, timeout=PATIENCE_SECONDS
    ) as client:
        try:
            yield Api(client)
        except httpx2.TransportError as error:
            sys.exit(f"{url} does not answer: {error}")


def temporary_home() -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(prefix="rollbook-benchmark-")


@contextmanager
def throwaway_server(
    settings: Mapping[str, str] | None = None, rollbook: Sequence[str] = ROLLBOOK
) -> Iterator[tuple[str, str]]:
    """Run `rollbook serve` on a temporary home, with these variables set. Gives its URL and an admin's API key."""
    with temporary_home() as home, server_on(home, settings, rollbook) as served:
        yield served


@contextmanager
def server_on(
    home: str, settings: Mapping[str, str] | None = None, rollbook: Sequence[str] = ROLLBOOK
) -> Iterator[tuple[str, str]]:
    with running(home, settings, rollbook) as url:
        create = [*rollbook, "tenant", "create", "benchmark", "--json"]
        yield url, json.loads(subprocess.check_output(create, env=_environment(home, settings)))["api_key"]


@contextmanager
def running(home: str, settings: Mapping[str, str] | None = None, rollbook: Sequence[str] = ROLLBOOK) -> Iterator[str]:
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command, environment = [*rollbook, "serve", "--port", str(port)], _environment(home, settings)
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log) as server,
    ):
        try:
            if not becomes_ready(f"{url}/readyz", server):
                log.seek(0)
                sys.exit(f"The server did not start:\n{log.read()}")
            yield url
        finally:
            server.terminate()


def _environment(home: str, settings: Mapping[str, str] | None) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name not in ("DATABASE_URL", "REDIS_URL")}
    # Requests are still counted, but a benchmark makes more of them than one key usually may.
    return inherited | {"ROLLBOOK_HOME": home, "ROLLBOOK_LIMIT_REQUESTS_PER_MINUTE": "1000000", **(settings or {})}


def set_up_django(home: str) -> None:
    """Let this process use the product's own code on that home."""
    for name in ("DATABASE_URL", "REDIS_URL"):
        os.environ.pop(name, None)
    os.environ.update(ROLLBOOK_HOME=home, ROLLBOOK_LOG_LEVEL="ERROR", DJANGO_SETTINGS_MODULE="rollbook.settings")
    django.setup()


def in_turn(calls: Mapping[str, Callable[[Asked], float]], asked: Sequence[Asked]) -> dict[str, list[float]]:
    """The seconds that each call says it took, for each question.

    The calls take turns every few questions, so that other load on the machine weighs on them all alike.
    """
    seconds: dict[str, list[float]] = {name: [] for name in calls}
    for start in range(0, len(asked), TURN):
        for name, call in calls.items():
            seconds[name] += map(call, asked[start : start + TURN])
    return seconds


def verdict(what: str, figure: float, *, most: float = math.inf, least: float = -math.inf) -> None:
    target = f"at most {most:g}" if most < math.inf else f"at least {least:g}"
    print(f"{what}: {figure:.2f} ({target}: {'met' if least <= figure <= most else 'MISSED'})", flush=True)


def percentiles(seconds: Sequence[float]) -> str:
    median, slow = np.percentile(seconds, [50, 95]) * 1000
    return f"p50 {median:.1f} ms, p95 {slow:.1f} ms"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def becomes_ready(url: str, server: subprocess.Popen[bytes]) -> bool:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(httpx2.TransportError):
            if httpx2.get(url, trust_env=False).is_success:
                return True
        time.sleep(0.25)
    return False
