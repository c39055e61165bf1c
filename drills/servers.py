"""The servers that an operator would bring: PostgreSQL, PgBouncer and Valkey."""

import re
import secrets
import signal
import subprocess
from typing import Any

import psycopg
import redis

from drills.expectations import expect
from drills.processes import LOOPBACK, Process, free_port
from drills.programs import pgbouncer
from rollbook_ops.embedded.child import Child
from rollbook_ops.embedded.postgres import SUPERUSER, Postgres
from rollbook_ops.embedded.programs import program
from rollbook_ops.embedded.server import path_for_server, server_options
from rollbook_ops.home import DATABASE_NAME, DATABASE_OWNER, Home


def _serves(url: str) -> bool:
    try:
        with psycopg.connect(url, connect_timeout=5, autocommit=True) as connection:
            connection.execute("SELECT 1")
    except psycopg.OperationalError:
        return False
    return True


class Database(Process):
    """On TCP, with durable commits, and in a time zone that is not Rollbook's."""

    def __init__(self, home: Home) -> None:
        # Only a server that is not `durable` dies with its starter. The settings below make it durable all the same.
        self._server = Postgres(home, durable=False)
        super().__init__("PostgreSQL", self._server.child)
        self._home = home
        self.port = free_port()

    def url(self, role: str, port: int | None = None) -> str:
        return (
            f"postgresql://{role}:{self._home.database_password(role)}@{LOOPBACK}:{port or self.port}/{DATABASE_NAME}"
        )

    def launch(self) -> None:
        data = self._server.data
        if not data.exists():
            self._server.initialise()
            (data / "pg_hba.conf").write_text(f"host all all {LOOPBACK}/32 scram-sha-256\n")
            settings = {
                "listen_addresses": LOOPBACK,
                "port": self.port,
                "unix_socket_directories": "",
                "fsync": "on",
                "full_page_writes": "on",
                "timezone": "Asia/Kathmandu",
            }
            (data / "postgresql.auto.conf").write_text("".join(f"{n} = '{v}'\n" for n, v in settings.items()))
        self._server.launch()

    def standby(self, home: Home) -> "Database":
        """A copy, to be started, that follows this server. From its next reload on, each commit here waits for it."""
        standby, folder = Database(home), home.folder("postgres")
        standby._home = self._home
        with (self._server.data / "pg_hba.conf").open("a") as rules:
            rules.write(f"host replication all {LOOPBACK}/32 scram-sha-256\n")
        self.as_superuser("SELECT pg_reload_conf()")
        copy = [program("pg_basebackup"), "--checkpoint=fast", "--write-recovery-conf", "--dbname", self.url(SUPERUSER)]
        options = server_options(folder)
        result = subprocess.run([*copy, "--pgdata", path_for_server(folder)], capture_output=True, text=True, **options)
        expect(not result.returncode, f"No standby could be made: {result.stderr.strip()}")
        with (folder / "postgresql.auto.conf").open("a") as settings:
            settings.write(f"port = '{standby.port}'\n")
        self.as_superuser("ALTER SYSTEM SET synchronous_standby_names = '*'")
        return standby

    def answers(self) -> bool:
        return _serves(self.url(SUPERUSER))

    def as_superuser(self, sql: str, *values: Any) -> list[tuple[Any, ...]]:
        with psycopg.connect(self.url(SUPERUSER), autocommit=True) as connection:
            cursor = connection.execute(sql, values or None)
            return cursor.fetchall() if cursor.description is not None else []


class Pooler(Process):
    """Set as docs/guides/scaling.md says, with fewer server connections than clients, so that they share."""

    def __init__(self, home: Home, database: Database) -> None:
        super().__init__("PgBouncer", Child(home, "pgbouncer"))
        self._folder = home.folder("pgbouncer")
        port = free_port()
        self.url = database.url(DATABASE_OWNER, port)
        settings = {
            "listen_addr": LOOPBACK,
            "listen_port": port,
            "unix_socket_dir": "",
            "auth_type": "scram-sha-256",
            "auth_file": "users",
            "pool_mode": "transaction",
            "default_pool_size": 12,
            "max_client_conn": 200,
            "server_round_robin": 1,
            "server_login_retry": 1,
            "query_wait_timeout": 5,
            "log_connections": 0,
            "log_disconnections": 0,
        }
        lines = ["[databases]", f"{DATABASE_NAME} = host={LOOPBACK} port={database.port}", "[pgbouncer]"]
        lines += [f"{name} = {value}" for name, value in settings.items()]
        (self._folder / "pgbouncer.ini").write_text("\n".join(lines) + "\n")
        (self._folder / "users").write_text(f'"{DATABASE_OWNER}" "{home.database_password(DATABASE_OWNER)}"\n')

    def launch(self) -> None:
        path, variables = pgbouncer()
        options = server_options(self._folder)
        options["env"] |= variables
        self.child.start([path, "pgbouncer.ini"], logged=True, **options)

    def answers(self) -> bool:
        return _serves(self.url)

    def lead_to(self, database: Database) -> None:
        """As a managed service moves its address to the new primary."""
        file = self._folder / "pgbouncer.ini"
        file.write_text(re.sub(r" port=\d+", f" port={database.port}", file.read_text()))
        self.send(signal.SIGHUP)


class Broker(Process):
    def __init__(self, home: Home) -> None:
        super().__init__("Valkey", Child(home, "valkey"))
        self._folder = home.folder("valkey")
        port, password = free_port(), secrets.token_hex(16)
        self.url = f"redis://:{password}@{LOOPBACK}:{port}/0"
        (self._folder / "valkey.conf").write_text(f'bind {LOOPBACK}\nport {port}\nrequirepass {password}\nsave ""\n')

    def launch(self) -> None:
        command = [program("valkey-server"), "--include", "valkey.conf"]
        self.child.start(command, logged=True, **server_options(self._folder))

    def client(self) -> redis.Redis:
        return redis.Redis.from_url(self.url, socket_timeout=5)

    def answers(self) -> bool:
        try:
            with self.client() as client:
                return bool(client.ping())
        except redis.RedisError:
            return False
