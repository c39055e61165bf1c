"""One real `rollbook serve` for the run, agents with default grants, and a scripted chat model.

`ROLLBOOK_COMMAND` names the server's command; the default is the one in the checkout's `.venv`.
"""

import os
import re
import shlex
import subprocess
import time
from contextlib import ExitStack
from socket import create_server
from typing import NamedTuple
from uuid import uuid4

import pytest
from chat_model import ChatModel
from published import CHECKOUT
from rollbook_client import Rollbook

# The frameworks read these as they are imported.
os.environ.update(
    CREWAI_DISABLE_TELEMETRY="true",
    CREWAI_TRACING_ENABLED="false",
    CREWAI_DISABLE_VERSION_CHECK="true",
    CREWAI_TESTING="true",
    OTEL_SDK_DISABLED="true",
    ANONYMIZED_TELEMETRY="false",
    LANGSMITH_TRACING="false",
    OPENAI_AGENTS_DISABLE_TRACING="1",
)


class Server(NamedTuple):
    url: str
    admin_key: str


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = shlex.split(os.environ.get("ROLLBOOK_COMMAND", "")) or [str(CHECKOUT / ".venv/bin/rollbook")]
    environment = {
        name: value
        for name, value in os.environ.items()
        if name in ("ROLLBOOK_CACHE", "ROLLBOOK_CONDA_CHANNEL")
        or not name.startswith(("ROLLBOOK_", "DATABASE_URL", "REDIS_URL", "OPENAI_", "PYTHONDONTWRITEBYTECODE"))
    }
    log = folder / "serve.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [*command, "serve", "--port", str(port)],
            env=environment | {"ROLLBOOK_HOME": str(folder / "home")},
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    try:
        deadline = time.monotonic() + 300
        while not (key := re.search(r"API key.*\n +(\S+)\n", log.read_text())):
            assert process.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield Server(f"http://127.0.0.1:{port}", key[1])
    finally:
        process.terminate()
        process.wait(timeout=60)


@pytest.fixture(scope="session")
def admin(server):
    with Rollbook(server.url, server.admin_key) as client:
        yield client


@pytest.fixture
def unique():
    """A word for names, since the tests share a tenant."""
    return f"t{uuid4().hex[:8]}"


@pytest.fixture
def new_key(admin):
    return lambda **grants: admin.request("POST", "agents", {"name": f"a{uuid4().hex[:8]}", **grants})["api_key"]


@pytest.fixture
def new_agent(server, new_key):
    with ExitStack() as stack:
        yield lambda **grants: stack.enter_context(Rollbook(server.url, new_key(**grants)))


@pytest.fixture
def key(server, new_key, monkeypatch):
    """A new agent's key, which is also the one in the environment."""
    monkeypatch.setenv("ROLLBOOK_URL", server.url)
    monkeypatch.setenv("ROLLBOOK_API_KEY", made := new_key())
    return made


@pytest.fixture
def agent(key):
    with Rollbook() as client:
        yield client


@pytest.fixture
def home(agent):
    return agent.me().home_scope


@pytest.fixture
def as_admin(server, monkeypatch):
    """The examples set up their own agents."""
    monkeypatch.setenv("ROLLBOOK_URL", server.url)
    monkeypatch.setenv("ROLLBOOK_API_KEY", server.admin_key)


@pytest.fixture(scope="session")
def _model_server():
    # One for the run, as the frameworks keep their model clients between tests.
    with ChatModel() as scripted:
        yield scripted


@pytest.fixture(autouse=True)
def model(_model_server, monkeypatch, tmp_path):
    """Automatic, so that no test can reach a real provider or leave files in the user's home."""
    _model_server.reset()
    for name in ("OPENAI_BASE_URL", "OPENAI_API_BASE"):
        monkeypatch.setenv(name, _model_server.url("/v1"))
    monkeypatch.setenv("OPENAI_API_KEY", "sk-scripted")
    monkeypatch.setenv("MODEL", "scripted")
    monkeypatch.setenv("CREWAI_STORAGE_DIR", str(tmp_path / "crewai"))
    monkeypatch.chdir(tmp_path)
    return _model_server
