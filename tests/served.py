"""A real `rollbook serve` on a temporary home and a free port.

with serving(tmp_path) as server:
    server.request("POST", "/api/v1/memories", {"content": "..."})
"""

import json
import os
import re
import secrets
import signal
import subprocess
import sys
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple

import psycopg

from rollbook_ops.embedded.address import ListenAddress
from rollbook_ops.embedded.child import Child, is_locked, wait_until
from rollbook_ops.home import DATABASE_NAME, Home

CHECKOUT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-P", "-m", "rollbook"]
CHILDREN = ("web", "worker", "scheduler", "valkey", "postgres")
_SHARED_WITH_THE_SUITE = {"ROLLBOOK_CACHE", "ROLLBOOK_CONDA_CHANNEL"}


class Reply(NamedTuple):
    status: int
    text: str

    def json(self):
        return json.loads(self.text)


class Installation:
    """One home below `folder`, and the commands that run on it. `variables` go into their environment."""

    def __init__(self, folder, **variables):
        self.folder = folder
        self.home = Home(folder / "home")
        self.port = ListenAddress.free("127.0.0.1", 0).port
        self.url = f"http://127.0.0.1:{self.port}"
        self.process = None
        self.api_key = self.login_url = None
        inherited = {
            name: value
            for name, value in os.environ.items()
            if name in _SHARED_WITH_THE_SUITE or not name.startswith(("ROLLBOOK_", "DATABASE_URL", "REDIS_URL"))
        }
        # Each process would otherwise compile every module again.
        inherited.pop("PYTHONDONTWRITEBYTECODE", None)
        self.environment = inherited | {"ROLLBOOK_HOME": str(self.home.path), "PYTHONPATH": str(CHECKOUT), **variables}

    def run(self, *arguments, **variables):
        """Run a `rollbook` command to its end."""
        return subprocess.run(
            [*COMMAND, *arguments],
            env=self.environment | variables,
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=300,
        )

    def create_tenant(self, name):
        result = self.run("tenant", "create", name, "--json")
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    def serve(self, *arguments, **variables):
        """Start `rollbook serve` and wait for it. A first run leaves its tenant in `api_key` and `login_url`."""
        first_run = not self.home.path.exists()
        self._start("serve", *arguments, **variables)
        last_words = "curl " if first_run else "Rollbook is running"
        wait_until(lambda: last_words in self.output or self.process.poll() is not None, 300)
        assert last_words in self.output, self.output
        if first_run:
            self.login_url = re.search(r"Sign in.*\n +(\S+)", self.output)[1]
            self.api_key = re.search(r"API key.*\n +(\S+)", self.output)[1]

    def web(self, **variables):
        """Start only a web server, of one process."""
        self._start("web", "--processes", "1", **variables)
        address = ListenAddress("127.0.0.1", self.port)
        wait_until(lambda: address.answers() or self.process.poll() is not None, 300)
        assert self.process.poll() is None, self.output

    def _start(self, *arguments, **variables):
        with (self.folder / "serve.log").open("w") as log:
            self.process = subprocess.Popen(
                [*COMMAND, *arguments, "--port", str(self.port)],
                env=self.environment | variables,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    @property
    def output(self):
        return (self.folder / "serve.log").read_text()

    def request(self, method, path, body=None, *, key=None, headers=None):
        headers = {
            "Authorization": f"Bearer {key or self.api_key}",
            "Content-Type": "application/json",
            **(headers or {}),
        }
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(method, path, None if body is None else json.dumps(body), headers)
            response = connection.getresponse()
            return Reply(response.status, response.read().decode())

    def pid(self, child):
        file = self._pid_file(child)
        return int((file.exists() and file.read_text()) or 0)

    def living_children(self):
        return {child for child in CHILDREN if is_locked(self._pid_file(child))}

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.process.wait(timeout=60)

    def close(self):
        if self.process:
            self.stop()
        for child in CHILDREN:
            Child(self.home, child, stop_signal=signal.SIGINT).stop()

    def _pid_file(self, child):
        return self.home.folder("run") / f"{child}.pid"


@contextmanager
def serving(folder, **variables):
    with closing(Installation(folder, **variables)) as installation:
        installation.serve()
        yield installation


def samples(metrics):
    """Prometheus's text, as each series and its value."""
    pairs = (line.rsplit(" ", 1) for line in metrics.splitlines() if not line.startswith("#"))
    return {series: float(value) for series, value in pairs}


@contextmanager
def fresh_database(home):
    """The URL of another, empty database in that home's running PostgreSQL."""
    name = f"fresh_{secrets.token_hex(4)}"
    with psycopg.connect(home.database_url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield home.database_url.replace(f"/{DATABASE_NAME}?", f"/{name}?")
        finally:
            connection.execute(f"DROP DATABASE {name}")
