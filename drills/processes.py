"""A process of the cluster, which can be started, killed and started again."""

import os
import signal
import socket
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rollbook_ops.embedded.child import Child, wait_until
from rollbook_ops.home import StartError

LOOPBACK = "127.0.0.1"
START_SECONDS = 180

# Below the range that outgoing connections use, so that none takes the port of a server while that is dead.
_ports = iter(range(20_000 + os.getpid() % 500 * 20, 32_000))


def free_port() -> int:
    for port in _ports:
        with suppress(OSError), socket.create_server((LOOPBACK, port)):
            return port
    raise StartError("There is no free port on loopback.")


class Process(ABC):
    """Start it from the main thread: it stops by itself when the thread that started it ends."""

    def __init__(self, name: str, child: Child) -> None:
        self.name = name
        self.child = child

    @abstractmethod
    def launch(self) -> None: ...

    @abstractmethod
    def answers(self) -> bool: ...

    def _family(self) -> list[int]:
        """Its id and those of its descendants. PostgreSQL's are each in a process group of their own."""
        children = defaultdict(list)
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError, IndexError):
                children[int(stat.read_text().rpartition(")")[2].split()[1])].append(int(stat.parent.name))
        family = [self.child.pid] if self.child.running() else []
        for pid in family:
            family.extend(children[pid])
        return family

    def send(self, number: signal.Signals) -> None:
        for pid in self._family():
            with suppress(ProcessLookupError):
                os.kill(pid, number)


def start(*processes: Process) -> None:
    """Start those that do not run, and return once they all answer."""
    for process in processes:
        if not process.child.running():
            process.launch()
    for process in processes:
        _await_answer(process)


def _await_answer(process: Process) -> None:
    child = process.child
    if not (wait_until(lambda: not child.running() or process.answers(), START_SECONDS) and child.running()):
        raise StartError(f"{process.name} did not start ({child.last_words()}).")


def kill(*processes: Process) -> None:
    """As `kill -9` does, with no time to tidy up."""
    for process in processes:
        process.send(signal.SIGKILL)
    for process in processes:
        process.child.wait_or_kill()


@contextmanager
def frozen(*processes: Process) -> Iterator[None]:
    try:
        for process in processes:
            process.send(signal.SIGSTOP)
        yield
    finally:
        for process in processes:
            process.send(signal.SIGCONT)
