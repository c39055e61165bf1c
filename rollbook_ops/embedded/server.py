"""What the embedded PostgreSQL and Valkey have in common: the commands that use one home share one of each.

They run under the caller's own account, or as `nobody` in place of root.
"""

import os
import pwd
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from rollbook_ops.embedded.child import Child, is_locked, locked, wait_until
from rollbook_ops.home import Home, StartError, is_root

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


def server_options(folder: Path) -> dict[str, Any]:
    """Arguments for `subprocess` that run a server in `folder`, which becomes the server account's.

    A process enters its folder before it gives up root, so the folders above may stay closed to it.
    """
    options: dict[str, Any] = {"cwd": folder, "env": {"PATH": os.defpath, "LC_ALL": "C"}}
    if not is_root():
        return options
    try:
        nobody = pwd.getpwnam("nobody")
    except KeyError:
        raise StartError("PostgreSQL refuses root and there is no `nobody` account: run as another user.") from None
    if folder.stat().st_uid != nobody.pw_uid:
        for path in [*folder.rglob("*"), folder]:
            os.chown(path, nobody.pw_uid, nobody.pw_gid, follow_symlinks=False)
    return options | {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def path_for_server(folder: Path) -> str:
    """An absolute name for the folder that a server runs in, which leads through none of the folders above it."""
    own_folder = "/proc/self/cwd"
    return own_folder if is_root() and Path(own_folder).exists() else str(folder)
