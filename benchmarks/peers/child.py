"""Runs a library in its own environment. It is timed in there, so the pipe to the benchmark costs it nothing."""

import importlib
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any

from benchmarks.peers.trial import Answer, Place, Stopwatch, Talk, Timed

CHECKOUT = Path(__file__).resolve().parents[2]
NO_CALLS_HOME = {
    "ANONYMIZED_TELEMETRY": "False",
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_DISABLE_VERSION_CHECK": "true",
    "CREWAI_TRACING_ENABLED": "false",
    "HF_HUB_OFFLINE": "1",
    "LANGSMITH_TRACING": "false",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "MEM0_TELEMETRY": "False",
    "OTEL_SDK_DISABLED": "true",
}
STOP_SECONDS = 15


class PeerFailed(Exception):
    """A system did not run as it should, so it has no figures."""


def python_of(environments: Path, peer: str) -> Path:
    return environments / f".venv-peer-{peer}" / "bin" / "python"


@contextmanager
def peer_process(
    place: Place, peer: str, arguments: Sequence[str], settings: dict[str, str], keep: Sequence[int] = ()
) -> Iterator[subprocess.Popen[bytes]]:
    """The peer's Python, with none of the caller's keys or settings. A failure in the block gets the end of its log."""
    environment = NO_CALLS_HOME | {
        "PATH": os.defpath,
        "HOME": str(place.folder),
        "TMPDIR": str(place.folder),
        "PYTHONPATH": str(CHECKOUT),
        "OPENAI_BASE_URL": place.embeddings_url,
        "OPENAI_API_KEY": "unused",
    }
    log = place.folder / "output.log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            [python_of(place.environments, peer), *arguments],
            env=environment | settings,
            cwd=place.folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            pass_fds=keep,
        )
    try:
        yield process
    except PeerFailed as error:
        raise PeerFailed(f"{error}\n{log.read_text(errors='replace')[-3000:]}".strip()) from None
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(STOP_SECONDS)
        process.kill()
        process.wait()


@contextmanager
def library(place: Place, peer: str, **options: Any) -> Iterator[Timed]:
    """What `opened(place, **options)` gives in the peer's module under `systems`."""
    ours, theirs = Pipe()
    with ours, peer_process(place, peer, ["-m", __name__, str(theirs.fileno())], {}, [theirs.fileno()]):
        theirs.close()
        ours.send((peer, place, options))
        yield _Remote(ours)


class _Remote:
    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe

    def store(self, talks: Sequence[Talk]) -> float:
        return float(self._call("store", talks))

    def ask(self, talks: Sequence[Talk]) -> list[Answer]:
        return list(self._call("ask", talks))

    def _call(self, method: str, talks: Sequence[Talk]) -> Any:
        try:
            self._pipe.send((method, talks))
            return self._pipe.recv()
        except (EOFError, OSError):
            raise PeerFailed("Its process ended.") from None


def _serve(pipe: Connection) -> None:
    peer, place, options = pipe.recv()
    with importlib.import_module(f"benchmarks.peers.systems.{peer}").opened(place, **options) as system:
        stopwatch = Stopwatch(system)
        while True:
            method, talks = pipe.recv()
            pipe.send(getattr(stopwatch, method)(talks))


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])))
