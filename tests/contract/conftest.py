"""A real `rollbook web` with two processes, on the tests' own database. The tests run its jobs.

Neither can reach any host but the scripted provider. That is for good, so only `make fuzz` uses the fixture.
"""

import os
import socket
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from django.test import override_settings

from rollbook_core.providers.local import default_embedder
from rollbook_ops.embedded.address import ListenAddress
from rollbook_ops.embedded.child import wait_until
from rollbook_ops.embedded.valkey import Valkey
from rollbook_ops.environment import home
from tests.contract.fence import LOOPBACK, raise_fence
from tests.scripted import ScriptedProvider
from tests.served import CHECKOUT


@dataclass(frozen=True)
class Server:
    port: int
    provider: ScriptedProvider
    log: Path
    escapes: Path

    @property
    def url(self):
        return f"http://{LOOPBACK}:{self.port}"

    def listens(self):
        with socket.socket() as probe:
            return probe.connect_ex((LOOPBACK, self.port)) == 0


@pytest.fixture(scope="session")
def server(database, tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    # Whatever needs downloading does so before the fence is up.
    default_embedder().embed(["ready"])
    with (
        Valkey(home).in_use(),
        ScriptedProvider() as provider,
        override_settings(ALLOWED_PRIVATE_HOSTS=[provider.host]),
        (folder / "web.log").open("w") as log,
    ):
        server = Server(ListenAddress.free(LOOPBACK, 0).port, provider, folder / "web.log", folder / "escapes.log")
        server.escapes.touch()
        raise_fence({provider.port, server.port}, server.escapes)
        fenced = [sys.executable, "-m", "tests.contract.fence", str(provider.port), server.escapes]
        variables = {"DJANGO_SETTINGS_MODULE": "rollbook.settings", "ROLLBOOK_ALLOWED_PRIVATE_HOSTS": provider.host}
        process = subprocess.Popen(
            [*fenced, "web", "--port", str(server.port), "--processes", "2"],
            env=os.environ | variables,
            cwd=CHECKOUT,
            stdout=log,
            stderr=log,
        )
        try:
            wait_until(lambda: server.listens() or process.poll() is not None, 300)
            assert server.listens(), server.log.read_text()
            yield server
        finally:
            process.terminate()
            process.wait(timeout=60)
