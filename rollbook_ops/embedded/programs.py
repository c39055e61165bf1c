"""The server programs, installed once into the cache folder."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from rollbook_ops.embedded.child import locked
from rollbook_ops.home import StartError, cache_folder, is_root

POSTGRES_MAJOR = "18"
PACKAGES = (f"postgresql {POSTGRES_MAJOR}.*", "pgvector >=0.8", "valkey-server >=8")

_SERVERS = f"servers-{POSTGRES_MAJOR}"
# Written last, so that an interrupted install is done again.
_MARKER = "installed"


def programs_installed() -> bool:
    return (cache_folder() / _SERVERS / _MARKER).exists()


def program(name: str) -> str:
    """The path of a server program such as `pg_dump`, after installing the programs if they are missing."""
    return str(install_programs() / "bin" / name)


def install_programs() -> Path:
    way_out = "check the network and try again, or set DATABASE_URL and REDIS_URL to servers of your own"
    return installed(_SERVERS, partial(download, packages=PACKAGES, what="PostgreSQL and Valkey", way_out=way_out))


def installed(name: str, install: Callable[[Path], None]) -> Path:
    """A folder in the cache, which `install` makes unless it is there already."""
    cache = cache_folder()
    prefix = cache / name
    try:
        for folder in [*reversed(cache.parents), cache]:
            _make_reachable(folder)
        if not (prefix / _MARKER).exists():
            with locked(cache / "servers.lock"):
                if not (prefix / _MARKER).exists():
                    shutil.rmtree(prefix, ignore_errors=True)
                    install(prefix)
                    (prefix / _MARKER).touch()
    except OSError as error:
        raise StartError(
            f"Cannot keep downloads in {cache} ({error.strerror}): set ROLLBOOK_CACHE to a folder that you own."
        ) from error
    return prefix


def _make_reachable(folder: Path) -> None:
    if not folder.exists():
        folder.mkdir(exist_ok=True)
        folder.chmod(0o755)
    if is_root() and not folder.stat().st_mode & 0o001:
        raise StartError(
            f"PostgreSQL runs as `nobody`, who cannot enter {folder} to reach its programs: "
            "set ROLLBOOK_CACHE to a folder that every user can read."
        )


def download(prefix: Path, *, packages: Sequence[str], what: str, way_out: str) -> None:
    """Install conda packages."""
    channel = os.environ.get("ROLLBOOK_CONDA_CHANNEL") or "conda-forge"
    # A process of its own takes the solver's threads and memory away with it, and can have its own umask.
    command = [sys.executable, "-P", str(Path(__file__).with_name("download.py")), channel, str(prefix), *packages]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, umask=0o022)
    if result.returncode:
        cause = (result.stdout or result.stderr or "the installer was killed").strip().splitlines()[-1].rstrip(".")
        raise StartError(f"Could not download {what} ({cause}): {way_out}.")
