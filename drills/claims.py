"""What must be true of several machines while nothing is broken. Each drill returns what it saw."""

from collections import Counter
from contextlib import ExitStack

import httpx2

from drills.caller import http
from drills.cluster import EXACT_SEARCH_RECORDS, REQUESTS_PER_MINUTE
from drills.expectations import eventually, expect
from drills.processes import frozen
from drills.trial import Trial

PILE = 16


def shared_state(trial: Trial) -> str:
    """What is written through one web server is read through the other."""
    cluster, ledger = trial.cluster, trial.local
    one, other = map(ledger.caller.at, cluster.urls)

    memory = one.post("/memories", json={"content": "The depot in Porto closes on Sundays."})
    recalled = other.post("/memories/recall", json={"query": "When is the warehouse shut?"})["results"]
    expect(memory["id"] in [each["id"] for each in recalled], "The other server does not recall the memory.")
    expect(recalled[0]["created_at"].endswith("Z"), "A time is not in UTC.")

    document = ledger.upload()
    files = {caller.send("GET", f"/documents/{document}/file").content for caller in (one, other)}
    expect(len(files) == 1, "The servers serve different files.")

    with httpx2.Client(trust_env=False, timeout=60) as browser:
        browser.get(cluster.urls[0] + httpx2.URL(cluster.local.login_url).path)
        pages = [browser.get(f"{url}/t/{cluster.local.tenant}/").status_code for url in cluster.urls]
    expect(pages == [200, 200], f"Signed in on the first server, the dashboard answers {pages}.")

    kept = [path for m in cluster.machines for name in ("files", "secrets") for path in m.home.path.glob(f"{name}/*")]
    expect(not kept, f"A machine keeps state of its own: {kept}")
    return "A memory, a file and a dashboard session hold on both servers. No home has a file or a secret"


def migration(trial: Trial) -> str:
    """Migrating and building an index work through PgBouncer, on server connections that requests have used."""
    for _ in range(EXACT_SEARCH_RECORDS + 1):
        trial.local.remember()
    trial.local.caller.post("/memories/recall", json={"query": "Which parcels have left?"})
    trial.cluster.webs[0].run("manage", "migrate")
    count = "from memory_app.models import Memory; print(Memory.objects.using('owner').count())"
    seen = int(trial.cluster.webs[0].run("manage", "shell", "--no-imports", "--command", count))
    expect(seen > EXACT_SEARCH_RECORDS, f"Data migrations and backups would see only {seen} memories.")
    built = "SELECT FROM pg_index WHERE indisvalid AND starts_with(indexrelid::regclass::text, 'search_graph')"
    eventually(lambda: trial.cluster.database.as_superuser(built), "no worker has built the tenant's vector index.")
    return "Migrated, and built a vector index, while the cluster served"


def rate_limit(trial: Trial) -> str:
    """The web servers count a key's requests together."""
    cluster = trial.cluster
    headers = {"X-Api-Key": cluster.caller(cluster.local).api_key}
    urls = cluster.urls * (REQUESTS_PER_MINUTE // 2 + 1)
    statuses = Counter(http.get(f"{url}/api/v1/me", headers=headers).status_code for url in urls)
    expect(statuses == {200: REQUESTS_PER_MINUTE, 429: 2}, f"With a limit of {REQUESTS_PER_MINUTE}: {dict(statuses)}")
    return f"After {REQUESTS_PER_MINUTE} requests, half on each server, both answered 429"


def fairness(trial: Trial) -> str:
    """One tenant's slow jobs spread over both workers, and another tenant's pass them."""
    cluster, crowd, other = trial.cluster, trial.remote, trial.local
    with ExitStack() as stack:
        with frozen(*cluster.workers):
            for _ in range(PILE):
                crowd.import_records("One of a crowd.")
                crowd.upload("It draws a crowd.")
                crowd.close_session("There is a crowd at the door.")
            hang = stack.enter_context(cluster.provider.hanging("crowd"))
        workers = {worker.name for worker in cluster.workers}
        eventually(lambda: set(hang.chats) == workers and hang.embeddings >= 2, "not both workers have taken jobs.")

        document, job = other.upload(), other.close_session("I am the only one here.")
        eventually(lambda: other.caller.get(f"/documents/{document}")["status"] == "ready", "the upload still waits.")
        eventually(lambda: other.caller.get(f"/jobs/{job}")["status"] == "done", "the short job still waits.")
        short, long = (trial.jobs(f"runs = 0 AND kind = '{kind}'") for kind in ("session.promote", "knowledge.ingest"))
    # Served in the order of arrival, it would pass none.
    expect(min(short, long) >= 2, f"The second tenant passed only {short} short jobs and {long} uploads.")
    return f"Both workers took jobs. A second tenant's passed {short} short jobs and {long} uploads that were older"


CLAIMS = {"shared-state": shared_state, "migration": migration, "rate-limit": rate_limit, "fairness": fairness}
