"""What must not slow down as customers, tenants and requests grow.

    python -m benchmarks.growth [--scopes 20000] [--tenants 10000] [--only scopes erasure …]

It starts a throwaway server, and fills it through the API and the product's own services.
"""

import argparse
import itertools
import resource
import secrets
import threading
import time
import tracemalloc
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial

import httpx2
import numpy as np

from benchmarks.harness import PATIENCE_SECONDS, client_of, percentiles, running, set_up_django, temporary_home, verdict

BATCH = 1_000
TOPICS = ("an invoice", "a refund", "the delivery", "a new plan", "the warranty", "an outage", "a discount")


@dataclass(frozen=True)
class Site:
    url: str
    arguments: argparse.Namespace
    busy_key: str
    """Of a tenant with a scope for each customer."""
    quiet_key: str

    def client(self, key: str) -> httpx2.Client:
        headers = {"Authorization": f"Bearer {key}"}
        return httpx2.Client(base_url=f"{self.url}/api/v1", headers=headers, timeout=PATIENCE_SECONDS)


def note(number: int) -> str:
    return f"Customer {number} wrote about {TOPICS[number % len(TOPICS)]} and wants an answer this week."


def fill(site: Site, scopes: int) -> None:
    """The texts repeat, so that filling takes few embeddings."""
    with client_of(site.url, site.busy_key) as api:
        for start in range(0, scopes, BATCH):
            numbers = range(start, min(start + BATCH, scopes))
            drafts = [{"content": note(n % 20), "scope": f"/customers/c{n}", "thread": "t"} for n in numbers]
            api.post("/memories/batch", {"memories": drafts})
    with client_of(site.url, site.quiet_key) as api:
        api.post("/memories/batch", {"memories": [{"content": note(number)} for number in range(200)]})


def timed(call: Callable[[], object], times: int) -> list[float]:
    seconds = []
    for _ in range(times):
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    return seconds


@contextmanager
def meanwhile(clients: int, work: Callable[[], object]) -> Iterator[None]:
    """Each client repeats the work until the block ends."""
    ended = threading.Event()

    def repeat() -> None:
        while not ended.is_set():
            work()

    with ThreadPoolExecutor(clients) as pool:
        started = [pool.submit(repeat) for _ in range(clients)]
        try:
            yield
        finally:
            ended.set()
    for each in started:
        each.result()


def scopes(site: Site) -> None:
    from django.test import Client

    from rollbook_core.tenants.models import Member

    with site.client(site.busy_key) as client:
        for query in ("depth=1", "path=/customers&limit=50", "q=c123&limit=50"):
            ask = partial(client.get, f"/scopes?{query}")
            print(
                f"GET /scopes?{query}: {percentiles(timed(ask, 10))}, {len(ask().raise_for_status().content):,} bytes"
            )
    browser = Client(headers={"Host": "localhost"})
    browser.force_login(Member.objects.get(tenant__name="busy").user)
    page = partial(browser.get, "/t/busy/scopes?path=/customers")
    verdict("The Scopes page of all customers, in KB", len(page().content) / 1024, most=200)
    verdict("The same, in seconds", float(np.median(timed(page, 10))), most=0.5)


def neighbours(site: Site) -> None:
    numbers = itertools.count()
    with site.client(site.quiet_key) as quiet, site.client(site.busy_key) as busy:

        def recall() -> None:
            quiet.post("/memories/recall", json={"query": f"Who asked about {next(numbers)}?"}).raise_for_status()

        def send_batch() -> None:
            drafts = [{"content": note(next(numbers)), "scope": "/bulk", "thread": "t"} for _ in range(100)]
            busy.post("/memories/batch", json={"memories": drafts}).raise_for_status()

        timed(recall, 30)
        alone = timed(recall, 150)
        with meanwhile(site.arguments.clients, send_batch):
            timed(recall, 30)
            beside = timed(recall, 300)
        alone += timed(recall, 150)
    print(f"Recalls alone: {percentiles(alone)}. Beside {site.arguments.clients} batch clients: {percentiles(beside)}")
    verdict("p95 beside another tenant's batches", float(np.percentile(beside, 95) / np.percentile(alone, 95)), most=2)


def bodies(site: Site) -> None:
    from rollbook_core.base.errors import Invalid
    from rollbook_core.base.text import load_json

    body = b'{"memories":[' + b"{}," * 2_999_999 + b"{}]}"
    with site.client(site.busy_key) as client:
        answer = client.post("/memories/batch", content=body, headers={"Content-Type": "application/json"})
    verdict(f"Seconds to answer {answer.status_code} to 3,000,000 objects", answer.elapsed.total_seconds(), most=0.5)
    with peak("MB to refuse them", most=40), suppress(Invalid):
        load_json(body)


@contextmanager
def peak(what: str, *, most: float) -> Iterator[None]:
    """Of Python's own allocations, in this process."""
    tracemalloc.start()
    yield
    verdict(what, tracemalloc.get_traced_memory()[1] / 2**20, most=most)
    tracemalloc.stop()


def erasure(site: Site) -> None:
    from governance_app.services.findings import Findings
    from rollbook_core.kinds.erasing import Subject
    from rollbook_core.tenants.models import Tenant
    from rollbook_core.tenants.transactions import tenant_transaction

    with tenant_transaction(Tenant.objects.get(name="busy").id), peak("MB to preview one customer's erasure", most=20):
        Findings(Subject(scope="/customers/c1")).mentions()
    writes: list[float] = []
    others: list[float] = []
    statuses = Counter[int]()
    with site.client(site.busy_key) as busy, site.client(site.quiet_key) as quiet:

        def write() -> None:
            answer = busy.post("/memories", json={"content": "Noted.", "scope": f"/live/{secrets.token_hex(2)}"})
            writes.append(answer.elapsed.total_seconds())
            statuses[answer.status_code] += 1
            time.sleep(0.5)

        def look() -> None:
            others.append(quiet.get("/me").raise_for_status().elapsed.total_seconds())
            time.sleep(0.1)

        start = time.perf_counter()
        with meanwhile(site.arguments.clients, write), meanwhile(1, look):
            job = busy.post("/erasures", json={"scope": "/customers"}).raise_for_status().json()
            while job["status"] in ("queued", "running"):
                time.sleep(0.5)
                job = busy.get(f"/jobs/{job['id']}").json()
    erased = job["result"]["erased"]["memory"]
    print(f"Erased {erased:,} memories in {time.perf_counter() - start:.0f} s. Writes meanwhile: {dict(statuses)}")
    verdict("The slowest write of that tenant, in seconds", max(writes), most=2)
    verdict("The slowest request of another, in seconds", max(others), most=0.5)


def chores(site: Site) -> None:
    from django.db import connections
    from django.utils.module_loading import autodiscover_modules

    from rollbook_core.tenants.jobs.tasks import chores_due, run_chores

    autodiscover_modules("tasks")
    made = 0
    for count in (300, site.arguments.tenants):
        with connections["owner"].cursor() as cursor:
            cursor.execute(_IDLE_TENANTS, [made + 1, count])
            cursor.execute("ANALYZE")
        made = count
        run_chores()
        before = resource.getrusage(resource.RUSAGE_SELF).ru_utime
        seconds = float(np.median(timed(run_chores, 5)))
        own = (resource.getrusage(resource.RUSAGE_SELF).ru_utime - before) / 5
        print(f"{count:,} idle tenants: {seconds * 1000:.0f} ms a round, {own * 1000:.0f} ms of them in the worker")
    verdict("Idle tenants visited", sum(tenant.name.startswith("idle") for tenant in chores_due()), most=0)
    verdict("Percent of each minute spent on chores", seconds / 60 * 100, most=1)


# Each keeps a few receipts, as a tenant does that was used not long ago.
_IDLE_TENANTS = """
    WITH tenant AS (
        INSERT INTO tenants_tenant SELECT (jsonb_populate_record(t, jsonb_build_object(
            'id', nextval(pg_get_serial_sequence('tenants_tenant', 'id')), 'name', 'idle' || n))).*
        FROM tenants_tenant t, generate_series(%s::int, %s::int) n WHERE name = 'quiet' RETURNING id
    ), system AS (
        INSERT INTO tenants_identity (tenant_id, kind, name) SELECT id, 'system', 'system' FROM tenant
        RETURNING tenant_id, id
    )
    INSERT INTO audit_receipt (tenant_id, public_id, at, actor_id, action, query, session, request_id)
    SELECT tenant_id, 'rcp_' || n, now(), id, 'memory.recalled', '', '', '' FROM system, generate_series(1, 10) n
"""

SHAPES = {each.__name__: each for each in (scopes, neighbours, bodies, erasure, chores)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--scopes", type=int, default=20_000, help="customers, each with a scope and a memory")
    parser.add_argument("--tenants", type=int, default=10_000, help="idle tenants")
    parser.add_argument("--clients", type=int, default=16, help="of the tenant that sends batches, or writes")
    parser.add_argument("--only", nargs="+", choices=SHAPES, default=list(SHAPES))
    arguments = parser.parse_args()
    with temporary_home() as home, running(home) as url:
        set_up_django(home)
        from team_app.services import create_tenant

        site = Site(url, arguments, create_tenant(name="busy").api_key, create_tenant(name="quiet").api_key)
        fill(site, arguments.scopes if {"scopes", "erasure"} & set(arguments.only) else 0)
        for name in arguments.only:
            SHAPES[name](site)


if __name__ == "__main__":
    main()
