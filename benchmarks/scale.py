"""Whether recall stays flat as the data grows, over HTTP and with the local embedder.

    python -m benchmarks.scale locomo10.json [--memories 100000] [--tenants 300]

One server holds a single conversation. Another holds it twice more: in a tenant of its own beside many others, and
inside one large tenant. The rest are copies of the conversations; see `benchmarks.crowd`.
"""

import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import count
from statistics import fmean, median
from typing import Any

import psycopg

from benchmarks.crowd import Copy, copy_memories
from benchmarks.harness import (
    Api,
    client_of,
    in_turn,
    percentiles,
    server_on,
    set_up_django,
    temporary_home,
    throwaway_server,
    verdict,
)
from benchmarks.locomo import Conversation, locomo_parser, read_conversation, store
from rollbook_ops.home import Home

SMALL_SCOPE = 600
SMALL_TENANT = 1_000
TOP = 10
BUILD_SECONDS = 3_600

# By the share of the memories that each keeps.
FILTERS: dict[str, dict[str, Any]] = {
    "no filter": {},
    "a category, 50%": {"categories": ["even"]},
    "a value, 10%": {"filter": {"tenth": 0}},
    "any of 4 values, 4%": {"filter": {"percentile": {"$in": [1, 2, 3, 4]}}},
    "a value, 1%": {"filter": {"percentile": 7}},
    "a range of values, 30%": {"filter": {"percentile": {"$lt": 30}}},
    "a range of values, 1%": {"filter": {"percentile": {"$gte": 99}}},
}

_GRAPH_READY = "SELECT FROM pg_index WHERE indexrelid::regclass::text LIKE 'search_graph%' AND indisvalid"


def read_conversations(samples: Sequence[dict[str, Any]]) -> list[Conversation]:
    """With fields to filter by."""
    conversations = [read_conversation(sample, f"/shared/{n}", bare=False) for n, sample in enumerate(samples)]
    for n, memory in zip(count(), (memory for each in conversations for memory in each.memories.values())):
        memory |= {"categories": ["odd" if n % 2 else "even"], "metadata": {"tenth": n % 10, "percentile": n % 100}}
    return conversations


def fill(home: str, url: str, conversations: Sequence[Conversation], memories: int, tenants: int) -> str:
    """Make the large tenant and the many small ones. Gives the large one's key."""
    from rollbook_core.tenants.models import Tenant
    from team_app.services import create_tenant

    key = create_tenant(name="large").api_key
    with client_of(url, key) as api:
        stored = sum(len(store(api, conversation)) for conversation in conversations)
    for n in range(tenants):
        create_tenant(name=f"small-{n}")
    large = Tenant.objects.get(name="large").id
    copies = [Copy(large, min(stored, memories - done)) for done in range(stored, memories, stored)]
    copies += [Copy(tenant.id, SMALL_TENANT) for tenant in Tenant.objects.filter(name__startswith="small-")]
    with psycopg.connect(Home(home).database_url_for("postgres"), autocommit=True) as database:
        copy_memories(database, large, copies)
    return key


def timed(api: Api, options: dict[str, Any], query: str) -> float:
    answer = api.post("/memories/recall", {"query": query, **options})
    if answer["notices"] or len(answer["results"]) < TOP:
        sys.exit(f"A recall did not do all its work: {answer['notices']}")
    return api.seconds


def wait_for_graph(home: str, large: Api, queries: Sequence[str]) -> None:
    """The first search of a whole large tenant scans it, and has the worker build its index."""
    start, scan = time.monotonic(), timed(large, {}, queries[0])
    with psycopg.connect(Home(home).database_url, autocommit=True) as database:
        while not database.execute(_GRAPH_READY).rowcount:
            if time.monotonic() > start + BUILD_SECONDS:
                sys.exit("No index was built. Is --memories above ROLLBOOK_EXACT_SEARCH_RECORDS?")
            time.sleep(0.5)
    print(f"The first search took {scan * 1000:.0f} ms, and building the index {time.monotonic() - start:.0f} s")


def share_of_exact(key: str, options: dict[str, Any], queries: Sequence[str]) -> float:
    """How much of the exact top 10 by cosine the meaning leg finds. An answer does not show that leg by itself."""
    from memory_app.api.recall import RecallInput
    from memory_app.selectors.memories import Criteria
    from memory_app.services.recall import Recall, granted_partitions, narrowing_for
    from rollbook_core.api.authentication import identify
    from rollbook_core.search.candidates import LEG_SIZE, graph_for, nearest
    from rollbook_core.search.filtering import allowed_in
    from rollbook_core.search.queries import prepare_query

    actor, shares = identify(key, "req_benchmark").actor, []
    checked = RecallInput().run_validation({"query": "?", **options})
    request = Recall("", criteria=Criteria(**{name: checked[name] for name in options}))
    for text in queries:
        query = prepare_query(actor, text, granted_partitions(actor, request))
        ((group, meaning),) = [(each.group, each.meaning) for each in query.searched]
        assert meaning is not None
        with actor.transaction(by_index=True):
            allowed = allowed_in(group, narrowing_for(query, request), probing=True)
            found = nearest(group, meaning.embedding, allowed, LEG_SIZE, graph_for(query, group, meaning.embedding))
            exact = nearest(group, meaning.embedding, allowed.spelt_out(), TOP, None)
        shares.append(len(set(found) & set(exact)) / TOP)
    return fmean(shares)


def compare(alone: Api, beside: Api, large: Api, large_key: str, small: Conversation) -> None:
    queries, scope = [question.text for question in small.questions], {"scopes": [small.scope]}
    places = {"alone": alone, "beside the other tenants": beside, "inside the large tenant": large}
    calls: dict[str, Callable[[str], float]] = {name: partial(timed, api, scope) for name, api in places.items()}
    calls |= {name: partial(timed, large, options) for name, options in FILTERS.items()}
    in_turn(calls, queries[-10:])
    seconds = in_turn(calls, queries)
    base = median(seconds["alone"])
    print(f"A scope of {len(small.memories)} memories alone: {percentiles(seconds['alone'])}")
    for name in list(places)[1:]:
        verdict(f"The scope {name} ({percentiles(seconds[name])})", median(seconds[name]) / base, most=1.3)
    for name, options in FILTERS.items():
        verdict(f"The whole tenant, {name} ({percentiles(seconds[name])})", median(seconds[name]) / base, most=3)
        verdict("  share of the exact top 10", share_of_exact(large_key, options, queries[::2]), least=0.95)


def main() -> None:
    parser = locomo_parser(__doc__)
    parser.add_argument("--memories", type=int, default=100_000, help="in the large tenant")
    parser.add_argument("--tenants", type=int, default=300, help=f"small ones, of {SMALL_TENANT:,} memories each")
    arguments = parser.parse_args()
    conversations = read_conversations(arguments.data)
    small = min(conversations, key=lambda each: abs(len(each.memories) - SMALL_SCOPE))
    with ExitStack() as stack:
        alone = stack.enter_context(client_of(*stack.enter_context(throwaway_server())))
        home = stack.enter_context(temporary_home())
        url, key = stack.enter_context(server_on(home))
        beside = stack.enter_context(client_of(url, key))
        set_up_django(home)
        store(alone, small)
        store(beside, small)
        large_key = fill(home, url, conversations, arguments.memories, arguments.tenants)
        large = stack.enter_context(client_of(url, large_key))
        wait_for_graph(home, large, [question.text for question in small.questions])
        compare(alone, beside, large, large_key, small)


if __name__ == "__main__":
    main()
