"""What the embedded PostgreSQL and Valkey have in common: the commands that use one home share one of each."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from rollbook.embedded.child import Child, wait_until
from rollbook.embedded.locks import is_locked, locked
from rollbook.home import Home, StartError

# Long enough to replay the log after a crash.
_START_SECONDS = 300


class Server(ABC):
    def __init__(self, home: Home, name: str, child: Child) -> None:
        self.home = home
        self.name = name
        self.child = child
        self._turn = home.folder("run") / f"{child.name}.lock"
        self._users = home.folder("run") / f"{child.name}.users"

    @abstractmethod
    def launch(self) -> None:
        """Start the process. No earlier one is left."""

    @abstractmethod
    def answers(self) -> bool: ...

    def running(self) -> bool:
        return self.child.running()

    def start(self) -> None:
        """Return once the server answers, starting it unless it already runs."""
        with locked(self._turn):
            if self._wait_for_answer():
                return
            self.child.stop()
            self.launch()
            if not self._wait_for_answer():
                raise StartError(f"{self.name} did not start ({self.child.last_words()}): see {self.child.log}.")

    @contextmanager
    def in_use(self) -> Iterator[Self]:
        """Have the server run for the block. The last user to leave stops it, whoever started it."""
        try:
            with locked(self._users, shared=True):
                self.start()
                yield self
        finally:
            with locked(self._turn):
                if not is_locked(self._users):
                    self.child.stop()

    def _wait_for_answer(self) -> bool:
        return wait_until(lambda: not self.running() or self.answers(), _START_SECONDS) and self.running()
