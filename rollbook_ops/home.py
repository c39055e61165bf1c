"""Where one installation keeps its state. Settings import this, so it must not import Django."""

import hashlib
import os
import re
import secrets
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs

DEFAULT_BASE_URL = "http://127.0.0.1:8000"
DATABASE_NAME = "rollbook"
DATABASE_OWNER = "rollbook"

# A socket's whole path may have 103 bytes on macOS and 107 on Linux, and libpq splits a host at commas.
_FIT_FOR_SOCKETS = re.compile(r"[A-Za-z0-9_./-]{1,78}")


class StartError(Exception):
    """Rollbook cannot start. The message is one sentence that names the cause and the fix."""


def is_root() -> bool:
    return os.geteuid() == 0


def cache_folder() -> Path:
    """Downloads that all homes share. Root's are outside its own folder, which the servers' account cannot enter."""
    default = "/var/cache/rollbook" if is_root() else platformdirs.user_cache_dir("rollbook")
    return Path(os.environ.get("ROLLBOOK_CACHE") or default).expanduser().resolve()


class Home:
    """The folder that holds the embedded database, uploads, secrets and logs. Its parts are made on first use."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().resolve()

    @classmethod
    def from_environment(cls) -> "Home":
        default = "/var/lib/rollbook" if is_root() else platformdirs.user_data_dir("rollbook")
        return cls(os.environ.get("ROLLBOOK_HOME") or default)

    def folder(self, name: str) -> Path:
        """A folder in the home that no other user can enter."""
        folder = self.path / name
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.mkdir(mode=0o700, exist_ok=True)
            os.scandir(folder).close()
        except OSError as error:
            raise StartError(
                f"Cannot keep data in {self.path} ({error.strerror}): set ROLLBOOK_HOME to a folder that you own."
            ) from error
        return folder

    @property
    def files(self) -> Path:
        return self.folder("files")

    def secret(self, name: str) -> str:
        """A random value that is made once. When processes race to make it, they all get the winner's."""
        path = self.folder("secrets") / name
        if not path.exists():
            with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
                draft.write(secrets.token_hex(32))
                draft.flush()
                os.fsync(draft.fileno())
                with suppress(FileExistsError):
                    os.link(draft.name, path)
        return path.read_text().strip()

    @property
    def database_url(self) -> str:
        """The embedded database, as its owner, who is no superuser."""
        return self.database_url_for(DATABASE_OWNER)

    def database_url_for(self, role: str) -> str:
        host = self._socket_path() / "postgres"
        return f"postgresql://{role}:{self.database_password(role)}@/{DATABASE_NAME}?host={host}"

    def database_password(self, role: str) -> str:
        return self.secret(f"database-{role}")

    @property
    def redis_url(self) -> str:
        """The embedded Valkey, as redis-py spells it. Celery spells the scheme `redis+socket`."""
        return f"unix://:{self.secret('valkey')}@{self._socket_path()}/valkey/valkey.sock"

    @property
    def base_url(self) -> str:
        """Where the last `serve` listened, so that other commands print links that work."""
        try:
            return (self.path / "base-url").read_text().strip() or DEFAULT_BASE_URL
        except OSError:
            return DEFAULT_BASE_URL

    def record_base_url(self, url: str) -> None:
        (self.path / "base-url").write_text(url)

    def _socket_path(self) -> Path:
        """The home's path, or a short link to it when a socket's address could not hold the path itself."""
        if _FIT_FOR_SOCKETS.fullmatch(str(self.path)):
            return self.path
        # Not TMPDIR, which may be long itself and differs between the processes that must agree on this.
        links = Path(f"/tmp/rollbook-{os.geteuid()}")
        links.mkdir(mode=0o700, exist_ok=True)
        found = links.lstat()
        if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid() or found.st_mode & 0o077:
            raise StartError(f"{links} is not private to you: remove it, or give ROLLBOOK_HOME a short, plain path.")
        link = links / hashlib.sha256(os.fsencode(self.path)).hexdigest()[:16]
        with suppress(FileExistsError):
            link.symlink_to(self.path)
        return link
