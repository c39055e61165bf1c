"""Keeps the processes of `rollbook serve` running."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Protocol

from rollbook_ops.embedded.child import Child, locked
from rollbook_ops.home import Home, StartError

FIRST_DELAY = 0.5
LONGEST_DELAY = 30
# A process that lived this long was healthy, so its next restart is prompt again.
STEADY_SECONDS = 60


class Service(Protocol):
    name: str

    def start(self) -> None: ...

    def running(self) -> bool: ...


class Role:
    """A `rollbook` command, such as `web`, run as a child."""

    def __init__(self, home: Home, name: str, *arguments: str) -> None:
        self.name = name
        self.child = Child(home, name)
        self._arguments = arguments

    def start(self) -> None:
        # The child finds modules exactly where this process does, whatever lies in the current folder.
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        self.child.start([sys.executable, "-P", "-m", "rollbook", self.name, *self._arguments], env=environment)

    def running(self) -> bool:
        return self.child.running()


def stop_together(roles: Sequence[Role]) -> None:
    for role in roles:
        role.child.ask_to_stop()
    for role in roles:
        role.child.wait_or_kill()


@contextmanager
def sole_server(home: Home) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(home.folder("run") / "serve.lock", wait=False))
        except BlockingIOError:
            raise StartError(
                f"Rollbook is already running on {home.path}, at {home.base_url}: "
                "stop it, or set ROLLBOOK_HOME to another folder."
            ) from None
        yield


@dataclass
class Watch:
    """Restarts one service, waiting twice as long each time that it fails early."""

    service: Service
    report: Callable[[str], None]
    started_at: float
    delay: float = 0
    restart_at: float | None = None

    def check(self, now: float) -> None:
        if self.restart_at is None:
            if not self.service.running():
                steady = now - self.started_at >= STEADY_SECONDS
                self.delay = FIRST_DELAY if steady else min(max(self.delay * 2, FIRST_DELAY), LONGEST_DELAY)
                self.restart_at = now + self.delay
                self.report(f"{self.service.name} stopped; restarting it in {self.delay:g} s.")
        elif now >= self.restart_at:
            self.restart_at, self.started_at = None, now
            try:
                self.service.start()
            except (StartError, OSError) as error:
                self.report(str(error))


def supervise(services: Sequence[Service], report: Callable[[str], None]) -> None:
    """Watch until a signal's exception ends the loop."""
    watches = [Watch(service, report, time.monotonic()) for service in services]
    while True:
        for watch in watches:
            watch.check(time.monotonic())
        time.sleep(0.25)
