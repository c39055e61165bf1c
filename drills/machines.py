"""The Rollbook processes. Each has a home of its own, as if it ran on a machine of its own."""

import os
import subprocess
import sys
from pathlib import Path

from drills.processes import LOOPBACK, START_SECONDS, Process, free_port
from rollbook_ops.embedded.address import ListenAddress
from rollbook_ops.embedded.child import Child
from rollbook_ops.home import Home, StartError

ROLLBOOK = [sys.executable, "-P", "-m", "rollbook"]
_INHERITED = ("ROLLBOOK_CACHE", "ROLLBOOK_CONDA_CHANNEL")
_NOT_INHERITED = ("ROLLBOOK_", "AWS_", "PG")


class Machine(Process):
    def __init__(self, folder: Path, name: str, variables: dict[str, str], *arguments: str) -> None:
        self.home = Home(folder / name)
        super().__init__(name, Child(self.home, name))
        self._arguments = arguments
        inherited = {n: v for n, v in os.environ.items() if n in _INHERITED or not n.startswith(_NOT_INHERITED)}
        self._environment = inherited | variables
        self._environment |= {
            "ROLLBOOK_HOME": str(self.home.path),
            # By this the provider knows which machine is calling.
            "ROLLBOOK_CHAT_API_KEY": name,
            "PYTHONPATH": os.pathsep.join(sys.path),
        }

    def launch(self) -> None:
        self.child.start([*ROLLBOOK, *self._arguments], logged=True, env=self._environment)

    def answers(self) -> bool:
        """A worker has no port to ask at. The drills wait for its work instead."""
        return True

    def run(self, *arguments: str) -> str:
        """Run a command there to its end."""
        command = [*ROLLBOOK, *arguments]
        result = subprocess.run(command, env=self._environment, capture_output=True, text=True, timeout=START_SECONDS)
        if result.returncode:
            raise StartError(f"`rollbook {' '.join(arguments)}` failed: {result.stderr.strip()[-500:]}")
        return result.stdout


class WebMachine(Machine):
    def __init__(self, folder: Path, name: str, variables: dict[str, str]) -> None:
        self._address = ListenAddress(LOOPBACK, free_port())
        self.url = self._address.url
        super().__init__(folder, name, variables, "web", "--port", str(self._address.port), "--processes", "1")

    def answers(self) -> bool:
        return self._address.answers()
