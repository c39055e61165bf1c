"""PgBouncer and SeaweedFS, installed once into Rollbook's cache folder. Neither needs root."""

import os
import re
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from rollbook_ops.embedded.programs import download, installed
from rollbook_ops.home import StartError


def weed() -> str:
    install = partial(download, packages=["seaweedfs >=4.18,<5"], what="SeaweedFS", way_out="check the network")
    return str(installed("seaweedfs", install) / "bin" / "weed")


def pgbouncer() -> tuple[str, dict[str, str]]:
    """The program and the variables that it needs: the system's own, or else Debian's package, unpacked."""
    if found := shutil.which("pgbouncer", path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"])):
        return found, {}
    if not shutil.which("apt-get"):
        raise StartError("There is no `pgbouncer` on PATH, and no apt-get to fetch it: install PgBouncer.")
    prefix = installed("pgbouncer", _unpack_pgbouncer)
    libraries = {str(library.parent) for library in prefix.rglob("lib*.so.*")}
    return str(prefix / "usr/sbin/pgbouncer"), {"LD_LIBRARY_PATH": os.pathsep.join(libraries)}


def _unpack_pgbouncer(prefix: Path) -> None:
    """Installing the package would start a system service. With package lists of our own, apt changes nothing."""
    with tempfile.TemporaryDirectory() as scratch:

        def run(*command: str) -> str:
            result = subprocess.run(command, cwd=scratch, capture_output=True, text=True, umask=0o022)
            if result.returncode:
                raise StartError(f"Could not download PgBouncer ({result.stderr.strip()}): install it yourself.")
            return result.stdout

        Path(scratch, "lists", "partial").mkdir(parents=True)
        own = ["-o", f"Dir::State::Lists={scratch}/lists", "-o", f"Dir::Cache={scratch}"]
        run("apt-get", *own, "update")
        needs = run("apt-cache", *own, "depends", "pgbouncer")
        run("apt-get", *own, "download", "pgbouncer", *re.findall(r"Depends: (lib(?:event|c-?ares)\S*)", needs))
        for package in Path(scratch).glob("*.deb"):
            run("dpkg-deb", "--extract", str(package), str(prefix))
