"""One long-running process of a home, which any later Rollbook process can find and stop by its file lock.

The kernel frees a lock when its last holder dies, so unlike a pid file it is never stale.
"""

import ctypes
import fcntl
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from rollbook_ops.home import Home


@contextmanager
def locked(path: Path, *, shared: bool = False, wait: bool = True) -> Iterator[TextIO]:
    """Hold the lock on `path`. With `wait=False`, raise BlockingIOError if someone else has it."""
    with path.open("a+") as file:
        fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
        yield file


def is_locked(path: Path) -> bool:
    try:
        with locked(path, wait=False):
            return False
    except BlockingIOError:
        return True


_PR_SET_PDEATHSIG = 1
_LOG_BYTES = 10_000_000


class Child:
    """The process inherits a lock on a file that holds its id.

    While that lock is held the process or one of its own children lives, so the id is never a stranger's, even after
    `kill -9` or a reboot.
    """

    def __init__(self, home: Home, name: str, *, stop_signal: int = signal.SIGTERM, patience: float = 8) -> None:
        self.name = name
        self.log = home.folder("logs") / f"{name}.log"
        self._pid_file = home.folder("run") / f"{name}.pid"
        self._stop_signal = stop_signal
        self._patience = patience
        self._process: subprocess.Popen[bytes] | None = None

    def start(self, command: Sequence[str], *, tied: bool = True, logged: bool = False, **options: Any) -> None:
        """Start it in place of any earlier one. A `tied` process stops by itself when its starter is killed."""
        self.stop()
        with locked(self._pid_file) as pid_file, ExitStack() as stack:
            if logged:
                if self.log.exists() and self.log.stat().st_size > _LOG_BYTES:
                    self.log.replace(self.log.with_suffix(".log.1"))
                options |= {"stdout": stack.enter_context(self.log.open("ab")), "stderr": subprocess.STDOUT}
            pid_file.truncate(0)
            # In a session of its own it does not see the terminal's Ctrl-C, so children stop in the order we choose.
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                pass_fds=[pid_file.fileno()],
                start_new_session=True,
                preexec_fn=_signal_on_parent_death(self._stop_signal) if tied else None,
                **options,
            )
            pid_file.write(str(self._process.pid))

    @property
    def pid(self) -> int:
        """The id that it was last started with. Only while it runs is that surely its own."""
        return int(self._pid_file.read_text())

    def running(self) -> bool:
        if self._process and self._process.poll() is None:
            return True
        return is_locked(self._pid_file) and self._signal(os.kill, 0)

    def ask_to_stop(self) -> None:
        if self.running():
            self._signal(os.kill, self._stop_signal)

    def stop(self) -> None:
        self.ask_to_stop()
        self.wait_or_kill()

    def wait_or_kill(self) -> None:
        """Give it time to end, then kill it and whatever it left behind."""
        wait_until(lambda: not self.running(), self._patience)
        if is_locked(self._pid_file):
            self._signal(os.killpg, signal.SIGKILL)
            wait_until(lambda: not is_locked(self._pid_file), self._patience)
        if self._process:
            self._process.kill()
            self._process.wait()
            self._process = None

    def last_words(self) -> str:
        """The line of its log most likely to say why it stopped."""
        lines = self.log.read_text(errors="replace").strip().splitlines()[-5:] if self.log.exists() else []
        fatal = [line for line in lines if "FATAL" in line or "PANIC" in line]
        return (fatal or lines or ["it logged nothing"])[-1].strip()

    def _signal(self, send: Callable[[int, int], None], number: int) -> bool:
        with suppress(ProcessLookupError, ValueError):
            send(self.pid, number)
            return True
        return False


def wait_until(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


def _signal_on_parent_death(number: int) -> Callable[[], object] | None:
    """Only Linux offers this. Elsewhere the next start stops what was left."""
    return partial(ctypes.CDLL(None).prctl, _PR_SET_PDEATHSIG, int(number)) if sys.platform == "linux" else None
