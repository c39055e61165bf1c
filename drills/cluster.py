"""Two web servers, two workers and a scheduler, which share only PostgreSQL (through PgBouncer), Valkey and S3."""

import json
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from drills.caller import Caller
from drills.machines import Machine, WebMachine
from drills.processes import Process, kill, start
from drills.provider import Provider
from drills.servers import Broker, Database, Pooler
from drills.store import Store
from rollbook_ops.home import DATABASE_OWNER, Home

REQUESTS_PER_MINUTE = 500
EXACT_SEARCH_RECORDS = 20
PROVIDER_SECONDS = 8
# Shorter than the defaults, so that the drills spend little time waiting for them.
PATIENCE = {
    "ROLLBOOK_JOB_LEASE_SECONDS": 10,
    "ROLLBOOK_CHAT_SECONDS": PROVIDER_SECONDS,
    "ROLLBOOK_EMBEDDING_JOB_SECONDS": PROVIDER_SECONDS,
    "ROLLBOOK_EMBEDDING_REST_SECONDS": 2,
    "ROLLBOOK_S3_SECONDS": 3,
}


@dataclass(frozen=True)
class Tenant:
    tenant: str
    api_key: str
    login_url: str


class Cluster:
    """Both tenants use the provider's chat model. `local` has the built-in embedder, and `remote` the provider's."""

    local: Tenant
    remote: Tenant

    def __init__(self, folder: Path, provider: Provider) -> None:
        self.provider = provider
        self.folder = folder
        home = Home(folder / "servers")
        self.database = Database(home)
        self.pooler = Pooler(home, self.database)
        self.broker = Broker(home)
        self.store = Store(home)
        variables = {
            "DATABASE_URL": self.pooler.url,
            "REDIS_URL": self.broker.url,
            **self.store.variables,
            **{f"ROLLBOOK_{key}": secrets.token_hex(32) for key in ("SECRET_KEY", "ENCRYPTION_KEYS", "AUDIT_KEYS")},
            **{name: str(seconds) for name, seconds in PATIENCE.items()},
            "ROLLBOOK_CHAT_BASE_URL": provider.base_url,
            "ROLLBOOK_CHAT_MODEL": "scripted",
            "ROLLBOOK_ALLOWED_PRIVATE_HOSTS": provider.host,
            "ROLLBOOK_LIMIT_REQUESTS_PER_MINUTE": str(REQUESTS_PER_MINUTE),
            "ROLLBOOK_EXACT_SEARCH_RECORDS": str(EXACT_SEARCH_RECORDS),
        }
        self.webs = [WebMachine(folder, f"web-{number}", variables) for number in (1, 2)]
        worker = ("worker", "--threads", "2", "--bulk-threads", "1")
        self.workers = [Machine(folder, f"worker-{number}", variables, *worker) for number in (1, 2)]
        self.scheduler = Machine(folder, "scheduler", variables, "scheduler")
        self.servers: list[Process] = [self.database, self.pooler, self.broker, self.store]
        self.machines: list[Machine] = [*self.webs, *self.workers, self.scheduler]

    def set_up(self) -> None:
        start(*self.servers)
        # The least that a database's administrator can give: the owner may make no role and no database.
        self.database.as_superuser(
            f"ALTER ROLE {DATABASE_OWNER} NOCREATEROLE NOCREATEDB;"
            f"CREATE ROLE rollbook_runtime NOLOGIN; GRANT rollbook_runtime TO {DATABASE_OWNER}"
        )
        self.scheduler.run("manage", "migrate")
        self.local, self.remote = self._create_tenant("local"), self._create_tenant("remote")
        self.start()
        embedder = {"kind": "embedding", "base_url": self.provider.base_url, "model": "scripted", "default": True}
        Caller(self.urls, self.remote.api_key).send("PUT", "/providers/scripted", json=embedder | {"api_key": "secret"})

    def start(self) -> None:
        """Start whatever does not run."""
        start(*self.servers)
        start(*self.machines)

    def kill(self) -> None:
        kill(*self.servers, *self.machines)

    @property
    def urls(self) -> list[str]:
        return [web.url for web in self.webs]

    def caller(self, tenant: Tenant) -> Caller:
        """A new admin agent, whose rate limit is unspent."""
        agent = {"name": f"agent-{secrets.token_hex(4)}", "admin": True}
        return Caller(self.urls, Caller(self.urls, tenant.api_key).post("/agents", json=agent)["api_key"])

    def _create_tenant(self, name: str) -> Tenant:
        return Tenant(**json.loads(self.scheduler.run("tenant", "create", name, "--json")))


@contextmanager
def running_cluster(folder: Path) -> Iterator[Cluster]:
    with ExitStack() as stack:
        provider = stack.enter_context(Provider())
        stack.callback(provider.shutdown)
        cluster = Cluster(folder, provider)
        stack.callback(cluster.store.remove_sockets)
        # Killed, PostgreSQL would leave its shared memory behind.
        stack.callback(lambda: cluster.database.child.stop())
        stack.callback(kill, *cluster.machines, cluster.store, cluster.broker, cluster.pooler)
        cluster.set_up()
        yield cluster
