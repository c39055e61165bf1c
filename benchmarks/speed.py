"""What a request, a write and a memory cost, with the local embedder, over HTTP.

    python -m benchmarks.speed locomo10.json

Each figure is a ratio within this run, or a size. It needs no other load on the machine.
"""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import psycopg

from benchmarks.documents import Shelf
from benchmarks.harness import (
    Api,
    client_of,
    in_turn,
    percentiles,
    running,
    server_on,
    set_up_django,
    temporary_home,
    verdict,
)
from benchmarks.locomo import Conversation, locomo_parser, read_conversation, store
from rollbook_ops.home import Home

SETTLING_SECONDS = 5

Body = dict[str, Any]

_TABLES = """
    SELECT relname, pg_total_relation_size(oid) FROM pg_class
    WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace AND relname NOT LIKE 'audit_receipt%'
"""


def measure_ingest(api: Api, conversations: Sequence[Conversation]) -> None:
    from rollbook_core.providers.local import default_embedder

    embedder = default_embedder()
    embedder.embed(["ready"])
    model = ours = 0.0
    for conversation in conversations:
        start = time.perf_counter()
        embedder.embed([memory["content"] for memory in conversation.memories.values()])
        embedded = time.perf_counter()
        store(api, conversation)
        model, ours = model + embedded - start, ours + time.perf_counter() - embedded
        # The trail is sealed within seconds of a write. That must not count against the bare model.
        while api.get("/audit/verify")["unsealed"]:
            time.sleep(0.5)
    turns = sum(len(conversation.memories) for conversation in conversations)
    print(f"Memories a second: {turns / ours:.0f} stored and searchable, {turns / model:.0f} by the bare model")
    verdict("Batch ingest over the bare model's rate", model / ours, least=0.8)


def table_sizes(home: str) -> dict[str, int]:
    """With their indexes, after a plain vacuum, which compacts nothing."""
    with psycopg.connect(Home(home).database_url, autocommit=True) as database:
        database.execute("VACUUM")
        return dict(database.execute(_TABLES).fetchall())


def report_disk(before: dict[str, int], after: dict[str, int], memories: int) -> None:
    growth = sorted(((size - before[table]) / memories, table) for table, size in after.items())[::-1]
    print("Bytes a memory:", ", ".join(f"{table} {size:.0f}" for size, table in growth if size >= 20))
    verdict("Disk, in kB a memory", sum(size for size, _ in growth) / 1000, most=6)


def measure_requests(api: Api, bodies: Sequence[Body]) -> None:
    def timed(method: str, path: str, body: Body) -> float:
        api.request(method, path, body if method == "POST" else None)
        return api.seconds

    routes = [("GET", "/me"), ("POST", "/memories/recall"), ("POST", "/context")]
    calls: dict[str, Callable[[Body], float]] = {" ".join(route): partial(timed, *route) for route in routes}
    in_turn(calls, bodies[:20])
    seconds = in_turn(calls, bodies)
    for route, each in seconds.items():
        print(f"{route}: {percentiles(each)}")
    me, recall, context = map(median, seconds.values())
    print(f"Recall over GET /me: {recall / me:.2f}")
    verdict("Context over recall", context / recall, most=2)


def measure_after_writes(api: Api, bodies: Sequence[Body]) -> None:
    def recall(body: Body, *, write: bool) -> float:
        if write:
            api.post("/memories", {"content": f"Asked: {body['query']}", "scope": body["scopes"][0], "thread": "asked"})
        api.post("/memories/recall", body)
        return api.seconds

    seconds = in_turn({"after": partial(recall, write=True), "warm": partial(recall, write=False)}, bodies[::4])
    verdict("A recall after a write, over a warm one", median(seconds["after"]) / median(seconds["warm"]), most=1.3)


def measure_start(home: str, key: str, bodies: Sequence[Body]) -> None:
    """A second start, as every later one. Memory that processes share is divided among them."""
    start = time.perf_counter()
    with running(home) as url, client_of(url, key) as api:
        print(f"Start-up until ready: {time.perf_counter() - start:.1f} s")
        time.sleep(SETTLING_SECONDS)
        # The client's own connection is no part of a recall.
        api.get(f"{url}/healthz")
        seconds = [api.post("/memories/recall", body) and api.seconds for body in bodies[:30]]
        verdict("The first recall after a restart, over a warm one", seconds[0] / median(seconds[1:]), most=2)
        # So that the worker has the model too.
        shelf = Shelf(api)
        shelf.add("Queries", " ".join(body["query"] for body in bodies[:100]))
        shelf.wait()
        sizes = _megabytes(home)
        print("MB by process:", "; ".join(f"{role} {each}" for role, each in sizes.items()))
        verdict("All of them, in GB", sum(map(sum, sizes.values())) / 1024, most=2)


def _megabytes(home: str) -> dict[str, list[int]]:
    roles: dict[str, list[int]] = defaultdict(list)
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            words = (process / "cmdline").read_text().split("\0")
            ours = f"ROLLBOOK_HOME={home}".encode() in (process / "environ").read_bytes().split(b"\0")
            role = words[words.index("rollbook") + 1] if ours and "rollbook" in words else None
            role = role or ("servers" if (process / "cwd").resolve().is_relative_to(home) else None)
            if role and (size := re.search(r"Pss: +(\d+)", (process / "smaps_rollup").read_text())):
                roles[role].append(int(size[1]) // 1024)
    return roles


def main() -> None:
    samples = locomo_parser(__doc__).parse_args().data
    conversations = [read_conversation(sample, f"/shared/{n}", bare=False) for n, sample in enumerate(samples)]
    bodies = [{"query": asked.text, "scopes": [each.scope]} for each in conversations for asked in each.questions]
    with temporary_home() as home:
        with server_on(home) as (url, key), client_of(url, key) as api:
            set_up_django(home)
            api.post("/memories", {"content": "The first write opens what later ones reuse."})
            before = table_sizes(home)
            measure_ingest(api, conversations)
            report_disk(before, table_sizes(home), sum(len(each.memories) for each in conversations))
            measure_requests(api, bodies)
            measure_after_writes(api, bodies)
        measure_start(home, key, bodies)


if __name__ == "__main__":
    main()
