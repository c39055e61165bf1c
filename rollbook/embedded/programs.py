"""The server programs, installed once into the cache folder."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from rollbook.embedded.locks import locked
from rollbook.home import StartError, cache_folder, is_root

POSTGRES_MAJOR = "18"
PACKAGES = (f"postgresql {POSTGRES_MAJOR}.*", "pgvector >=0.8", "valkey-server >=8")


def programs_installed() -> bool:
    return _marker().exists()


def program(name: str) -> str:
    """The path of a server program such as `pg_dump`, after installing the programs if they are missing."""
    install_programs()
    return str(_prefix() / "bin" / name)


def install_programs() -> None:
    cache = cache_folder()
    try:
        for folder in [*reversed(cache.parents), cache]:
            _make_reachable(folder)
        if not programs_installed():
            with locked(cache / "servers.lock"):
                if not programs_installed():
                    _download()
    except OSError as error:
        raise StartError(
            f"Cannot keep downloads in {cache} ({error.strerror}): set ROLLBOOK_CACHE to a folder that you own."
        ) from error


def _prefix() -> Path:
    return cache_folder() / f"servers-{POSTGRES_MAJOR}"


def _marker() -> Path:
    """Written last, so that an interrupted install is done again."""
    return _prefix() / "installed"


def _make_reachable(folder: Path) -> None:
    if not folder.exists():
        folder.mkdir(exist_ok=True)
        folder.chmod(0o755)
    if is_root() and not folder.stat().st_mode & 0o001:
        raise StartError(
            f"PostgreSQL runs as `nobody`, who cannot enter {folder} to reach its programs: "
            "set ROLLBOOK_CACHE to a folder that every user can read."
        )


def _download() -> None:
    shutil.rmtree(_prefix(), ignore_errors=True)
    channel = os.environ.get("ROLLBOOK_CONDA_CHANNEL") or "conda-forge"
    # A process of its own takes the solver's threads and memory away with it, and can have its own umask.
    command = [sys.executable, "-P", str(Path(__file__).with_name("download.py")), channel, str(_prefix()), *PACKAGES]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, umask=0o022)
    if result.returncode:
        cause = (result.stdout or result.stderr or "the installer was killed").strip().splitlines()[-1].rstrip(".")
        raise StartError(
            f"Could not download PostgreSQL and Valkey ({cause}): check the network and try again, "
            "or set DATABASE_URL and REDIS_URL to servers of your own."
        )
    _marker().touch()
