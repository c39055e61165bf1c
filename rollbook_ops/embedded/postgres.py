"""The embedded PostgreSQL. It listens only on a socket inside its data folder, and asks for a password."""

import shutil
import signal
import subprocess
from contextlib import AbstractContextManager
from pathlib import Path

import psycopg

from rollbook_ops.embedded.child import Child
from rollbook_ops.embedded.programs import POSTGRES_MAJOR, program
from rollbook_ops.embedded.server import Server, path_for_server, server_options
from rollbook_ops.home import DATABASE_NAME, DATABASE_OWNER, Home, StartError

SUPERUSER = "postgres"

# Written to a file that postgresql.conf includes, so that ALTER SYSTEM still overrides them.
SETTINGS = {
    "listen_addresses": "",
    "unix_socket_directories": ".",
    "unix_socket_permissions": "0700",
    "max_connections": "200",
    "shared_buffers": "256MB",
    "work_mem": "16MB",
    "maintenance_work_mem": "256MB",
    "max_wal_size": "2GB",
    "random_page_cost": "1.1",
    # Compiling a query costs more than any of ours takes to run.
    "jit": "off",
    # A table that has just been filled gets poor plans until it is analysed.
    "autovacuum_naptime": "10s",
    # A container's /dev/shm is often 64 MB, which a parallel index build outgrows.
    "dynamic_shared_memory_type": "mmap",
    "timezone": "UTC",
    "log_timezone": "UTC",
    "log_checkpoints": "off",
    # Statements and error details quote users' text, which erasure could not reach in a log.
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
}
THROWAWAY_SETTINGS = {"fsync": "off", "full_page_writes": "off", "shared_buffers": "128MB"}


class Postgres(Server):
    def __init__(self, home: Home, *, durable: bool = True) -> None:
        # SIGINT is the fast shutdown, which does not wait for clients to leave.
        super().__init__(home, "PostgreSQL", Child(home, "postgres", stop_signal=signal.SIGINT, patience=30))
        self.durable = durable
        self.data = home.path / "postgres"

    def launch(self) -> None:
        if not self.data.exists():
            self.initialise()
        self._require_own_version()
        # No process of this cluster lives, but PostgreSQL would believe these files if their id were in use again.
        for stale in ("postmaster.pid", ".s.PGSQL.5432.lock"):
            (self.data / stale).unlink(missing_ok=True)
        settings = SETTINGS if self.durable else SETTINGS | THROWAWAY_SETTINGS
        file = self.data / "rollbook.conf"
        file.write_text("".join(f"{name} = '{value}'\n" for name, value in settings.items()))
        file.chmod(0o644)
        self.data.chmod(0o700)
        command = [program("postgres"), "-D", path_for_server(self.data)]
        # A durable server outlives its starter, since another command may be using it.
        self.child.start(command, tied=not self.durable, logged=True, **server_options(self.data))

    def answers(self) -> bool:
        try:
            psycopg.connect(self.home.database_url, connect_timeout=5).close()
        except psycopg.OperationalError as error:
            if "password authentication failed" in str(error):
                raise StartError(
                    f"The database in {self.data} refuses the password in {self.home.folder('secrets')}: "
                    "put back the secrets folder that belongs to it."
                ) from error
            return False
        return True

    def _require_own_version(self) -> None:
        file = self.data / "PG_VERSION"
        if not file.exists() or file.read_text().strip() != POSTGRES_MAJOR:
            raise StartError(
                f"{self.data} holds no PostgreSQL {POSTGRES_MAJOR} database: "
                "move it away, or choose another ROLLBOOK_HOME."
            )

    def initialise(self) -> None:
        """Build the cluster beside its place and move it in, so that an interrupted first run leaves no half of one."""
        shutil.rmtree(self.home.path / "postgres-new", ignore_errors=True)
        draft = self.home.folder("postgres-new")
        locale = ["--encoding=UTF8", "--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
        sync = [] if self.durable else ["--no-sync"]
        _run(draft, "initdb", f"--username={SUPERUSER}", "--auth=reject", *locale, *sync)
        (draft / "pg_hba.conf").write_text("local all all scram-sha-256\n")
        with (draft / "postgresql.conf").open("a") as file:
            file.write("include_if_exists = 'rollbook.conf'\n")
        password = self.home.database_password
        statements = (
            "CREATE EXTENSION vector\n"
            f"ALTER ROLE {SUPERUSER} PASSWORD '{password(SUPERUSER)}'\n"
            f"CREATE ROLE {DATABASE_OWNER} LOGIN CREATEROLE CREATEDB PASSWORD '{password(DATABASE_OWNER)}'\n"
            f"CREATE DATABASE {DATABASE_NAME} OWNER {DATABASE_OWNER}\n"
        )
        options = ["--exit_on_error=on", "--log_min_error_statement=panic", f"--fsync={self.durable}"]
        _run(draft, "postgres", "--single", *options, "template1", stdin=statements)
        draft.rename(self.data)


def _run(data: Path, name: str, *arguments: str, stdin: str = "") -> None:
    options = server_options(data)
    options["env"]["PGDATA"] = path_for_server(data)
    result = subprocess.run([program(name), *arguments], input=stdin, capture_output=True, text=True, **options)
    if result.returncode:
        cause = " ".join(result.stderr.split())[-300:]
        raise StartError(f"Could not create the database in {data.parent} ({cause}): mend that, or set DATABASE_URL.")


def running_postgres(home: Home, *, durable: bool = True) -> AbstractContextManager[Postgres]:
    """Have the home's server run for the block. One that is not durable is faster, and dies with its starter."""
    return Postgres(home, durable=durable).in_use()
