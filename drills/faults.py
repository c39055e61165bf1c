"""The faults. Each breaks the cluster under load, mends it, and returns what it saw."""

import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import wraps

from drills.caller import NO_ANSWER, http
from drills.cluster import PROVIDER_SECONDS
from drills.expectations import eventually, expect
from drills.load import steady_load
from drills.processes import Process, frozen, kill, start
from drills.provider import Hang
from drills.trial import Trial
from rollbook_core.tenants.jobs.lanes import lane_limits
from rollbook_ops.home import Home

Drill = Callable[[Trial], str]

CALM_SECONDS = 2
OUTAGE_SECONDS = 6
QUICK_SECONDS = 2
TIMELY_SECONDS = 15
DATABASE_AWAY, STORE_AWAY = "unavailable", "storage_unavailable"

FAULTS: dict[str, Drill] = {}


def fault(name: str, *, setbacks: tuple[str, ...] = ()) -> Callable[[Drill], Drill]:
    """Register a fault, to run under load. `setbacks` are the only reasons for which clients may have to retry."""

    def register(strike: Drill) -> Drill:
        @wraps(strike)
        def drill(trial: Trial) -> str:
            with steady_load(trial.ledgers):
                time.sleep(CALM_SECONDS)
                try:
                    seen = strike(trial)
                finally:
                    trial.cluster.start()
                time.sleep(CALM_SECONDS)
            expect(set(trial.setbacks) <= set(setbacks), f"Clients had to retry: {dict(trial.setbacks)}")
            return seen

        FAULTS[name] = drill
        return drill

    return register


@contextmanager
def _jobs_half_done(trial: Trial) -> Iterator[Hang]:
    """Hold a long document in its last batch and a session in its promotion, so that the fault is sure to hit jobs."""
    with trial.cluster.provider.hanging("halfway") as hang:
        stops = " ".join(f"The bus calls at stop {number} and waits." for number in range(3_000))
        trial.remote.upload(f"{stops} It turns halfway.")
        eventually(lambda: hang.embeddings, "no worker has taken the long document.")
        trial.local.close_session("We are halfway there.")
        eventually(lambda: hang.chats, "no worker has taken the session.")
        yield hang


@fault("worker")
def kill_a_worker(trial: Trial) -> str:
    """A worker is killed in the middle of a job. It stays dead until the other has finished that job."""
    with _jobs_half_done(trial) as hang:
        kill(next(worker for worker in trial.cluster.workers if worker.name == hang.chats[0]))
    began = time.monotonic()
    eventually(
        lambda: trial.jobs("status = 'done' AND runs > 1 AND kind = 'session.promote'"), "nobody has taken over."
    )
    return f"The other worker finished its job {time.monotonic() - began:.0f} s later"


@fault("web", setbacks=(NO_ANSWER,))
def kill_a_web_server(trial: Trial) -> str:
    """One web server is killed."""
    kill(trial.cluster.webs[0])
    before = trial.writes
    time.sleep(OUTAGE_SECONDS)
    expect(trial.writes > before, "The other server took no writes.")
    return f"The other server took {trial.writes - before} writes meanwhile"


@fault("valkey")
def kill_valkey(trial: Trial) -> str:
    """Valkey is killed, and comes back empty."""
    kill(trial.cluster.broker)
    before = trial.writes
    time.sleep(OUTAGE_SECONDS)
    expect(trial.writes > before, "No write succeeded without Valkey.")
    return f"{trial.writes - before} writes succeeded without it"


@fault("flush")
def flush_valkey(trial: Trial) -> str:
    """Valkey is flushed while it holds jobs, which the workers are frozen to let it gather."""
    lanes = [*lane_limits("default", 1), *lane_limits("bulk", 1)]
    with trial.cluster.broker.client() as valkey, frozen(*trial.cluster.workers):
        eventually(lambda: valkey.exists(*lanes), "no job has reached Valkey.")
        time.sleep(CALM_SECONDS)
        flush = valkey.pipeline()
        for lane in lanes:
            flush.llen(lane)
        *waiting, _ = flush.flushall().execute()
    return f"{sum(waiting)} messages were flushed"


@fault("postgres", setbacks=(DATABASE_AWAY,))
def kill_postgres(trial: Trial) -> str:
    """PostgreSQL is killed behind PgBouncer. No other process is restarted."""
    return _cut_off_database(trial, trial.cluster.database)


@fault("pgbouncer", setbacks=(DATABASE_AWAY,))
def kill_pgbouncer(trial: Trial) -> str:
    """PgBouncer is killed, which to Rollbook is the same as losing a PostgreSQL that it reaches directly."""
    return _cut_off_database(trial, trial.cluster.pooler)


def _cut_off_database(trial: Trial, server: Process) -> str:
    with _jobs_half_done(trial):
        kill(server)
    refusals = _refusals(trial)
    start(server)
    return f"{refusals}, and served {_seconds_until_ready(trial):.1f} s after its return"


@fault("hang", setbacks=(DATABASE_AWAY,))
def hang_postgres(trial: Trial) -> str:
    """PostgreSQL is frozen behind PgBouncer: its connections stay open, and nothing answers."""
    return _hang_database(trial, trial.cluster.database)


@fault("hang-pooler", setbacks=(DATABASE_AWAY,))
def hang_pgbouncer(trial: Trial) -> str:
    """PgBouncer is frozen, which to Rollbook is the same as a hung PostgreSQL that it reaches directly."""
    return _hang_database(trial, trial.cluster.pooler)


def _hang_database(trial: Trial, server: Process) -> str:
    with ExitStack() as stack:
        with _jobs_half_done(trial):
            stack.enter_context(frozen(server))
        refusals = _refusals(trial)
        time.sleep(OUTAGE_SECONDS)
    return f"{refusals}, and served {_seconds_until_ready(trial):.1f} s after it woke"


@fault("failover", setbacks=(DATABASE_AWAY,))
def fail_over(trial: Trial) -> str:
    """PostgreSQL is killed for good. Its address moves to a synchronous standby, which is promoted a while later."""
    cluster = trial.cluster
    primary, standby = cluster.database, cluster.database.standby(Home(cluster.folder / "standby"))
    start(standby)
    primary.as_superuser("SELECT pg_reload_conf()")
    in_step = "SELECT FROM pg_stat_replication WHERE sync_state = 'sync'"
    eventually(lambda: primary.as_superuser(in_step), "the standby is not synchronous.")
    with _jobs_half_done(trial):
        kill(primary)
    acknowledged = trial.writes
    cluster.database = cluster.servers[cluster.servers.index(primary)] = standby
    refusals = _refusals(trial)
    cluster.pooler.lead_to(standby)
    time.sleep(OUTAGE_SECONDS)
    standby.as_superuser("SELECT pg_promote()")
    began, before = time.monotonic(), trial.writes
    eventually(lambda: trial.writes > before, "the new primary has taken no write.")
    return (
        f"{refusals}. Writes went on {time.monotonic() - began:.1f} s after the promotion, "
        f"and none of the {acknowledged} before the crash was lost"
    )


def _refusals(trial: Trial) -> str:
    cluster = trial.cluster
    # Any session's id will do, since it cannot be looked up.
    headers = {"X-Api-Key": cluster.local.api_key, "Cookie": "rollbook_session=" + "a" * 32}
    probes = [("GET", "/api/v1/me"), ("POST", "/mcp"), ("GET", f"/t/{cluster.local.tenant}/"), ("GET", "/readyz")]
    waits = []
    for url in cluster.urls * 3:
        for method, path in probes:
            response = http.request(method, url + path, headers=headers)
            refused = response.status_code == 503 and "Retry-After" in response.headers
            expect(refused, f"{method} {path} answered {response.status_code} without the database.")
            waits.append(response.elapsed.total_seconds())
    usual, longest = statistics.median(waits), max(waits)
    expect(usual < QUICK_SECONDS and longest < TIMELY_SECONDS, f"A 503 took {usual:.1f} s, and one {longest:.1f} s.")
    return f"API, MCP and pages gave 503 with Retry-After in {usual:.2f} s (at most {longest:.1f} s)"


def _seconds_until_ready(trial: Trial) -> float:
    began, urls = time.monotonic(), trial.cluster.urls
    eventually(lambda: all(http.get(f"{url}/readyz").is_success for url in urls), "a server is not ready.")
    return time.monotonic() - began


@fault("everything", setbacks=(NO_ANSWER, DATABASE_AWAY, STORE_AWAY))
def kill_everything(trial: Trial) -> str:
    """All nine processes are killed at once."""
    with _jobs_half_done(trial):
        trial.cluster.kill()
    began = time.monotonic()
    trial.cluster.start()
    return f"Serving again after {time.monotonic() - began:.0f} s"


@fault("provider")
def hang_the_provider(trial: Trial) -> str:
    """The chat model and the embedder take requests and never answer, for longer than Rollbook waits."""
    with trial.cluster.provider.hanging() as hang:
        eventually(lambda: hang.chats and hang.embeddings, "nothing has called the provider.")
        before = len(trial.remote.writes)
        time.sleep(PROVIDER_SECONDS + CALM_SECONDS)
        caller = trial.remote.caller
        memory = caller.post("/memories", json={"content": "The ferry to Hydra is cancelled."})
        recalled = caller.post("/memories/recall", json={"query": "ferry to Hydra"})["results"]
        expect(memory["id"] in [each["id"] for each in recalled], "A new memory is not found by its words.")
    written = len(trial.remote.writes) - before
    return f"{len(hang.chats) + hang.embeddings} calls hung. Its tenant made {written} writes, and recalled by keywords"


@fault("full-store", setbacks=(STORE_AWAY,))
def fill_the_store(trial: Trial) -> str:
    """The file store fills up. It is then killed, and started with more room."""
    store = trial.cluster.store
    megabytes = store.fill()
    expect(megabytes is not None, "The store never filled up.")
    eventually(lambda: trial.setbacks[STORE_AWAY] >= 2, "no upload has been refused.")
    before = trial.writes
    time.sleep(CALM_SECONDS)
    eventually(lambda: trial.writes > before, "memories and messages are held up too.")
    written = trial.writes - before
    kill(store)
    store.volumes += 2
    return f"Full after {megabytes} MB. Uploads got 503, and {written} other writes succeeded meanwhile"
