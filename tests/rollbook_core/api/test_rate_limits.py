import os
import signal
from dataclasses import replace

import pytest
from django.test import Client

from rollbook_core.api.authentication import AUDITED_USES_OF_A_DEAD_KEY
from rollbook_core.base import counting
from rollbook_core.base.counting import Counter
from rollbook_ops.embedded.child import wait_until
from rollbook_ops.embedded.valkey import Valkey
from rollbook_ops.home import Home
from tests.cast import Api, in_parallel

MOST = 4


@pytest.fixture(scope="module")
def valkey(tmp_path_factory):
    with Valkey(Home(tmp_path_factory.mktemp("counts") / "home")).in_use() as server:
        yield server


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """A busy machine must not pass for a lost Valkey."""
    monkeypatch.setattr(counting, "PATIENCE_SECONDS", 30)


@pytest.fixture(params=["with Valkey", "without"])
def limited(request, agent, settings, valkey):
    if request.param == "with Valkey":
        settings.REDIS_URL = valkey.home.redis_url
    settings.LIMITS = replace(settings.LIMITS, requests_per_minute=MOST)
    return agent


def statuses(api, times):
    return [api.send("GET", "/me").status_code for _ in range(times)]


def test_a_key_over_its_limit_gets_429_and_the_flood_is_audited_once(team, limited):
    assert statuses(limited, MOST + 5) == [200] * MOST + [429] * 5
    refusal = limited.send("POST", "/memories", {"content": "Never stored"})

    assert (refusal["Content-Type"], refusal.json()["code"]) == ("application/problem+json", "rate_limited")
    assert 0 < int(refusal["Retry-After"]) == refusal.json()["retry_after"] <= 60
    assert [(event["action"], event["code"]) for event in team.events(actor="scout")] == [("key.used", "rate_limited")]
    assert team.admin.all("/memories") == []


def test_a_narrowed_key_counts_against_its_parent(limited):
    narrowed = Api(limited.post("/keys", {"scopes": ["/shared"], "ttl_seconds": 60})["api_key"])

    assert statuses(narrowed, MOST) + statuses(limited, 1) == [200] * (MOST - 1) + [429, 429]


def test_a_wrong_secret_takes_nothing_from_the_key_that_it_resembles(limited):
    assert statuses(Api(limited.key[:-1] + "x"), MOST + 1) + statuses(limited, 1) == [401] * (MOST + 1) + [200]


def test_an_mcp_call_counts_once(limited):
    call = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": "recall", "arguments": {"query": "a"}},
    }
    *served, refused = (
        Client().post("/mcp", call, "application/json", headers={"X-Api-Key": limited.key}) for _ in range(MOST + 1)
    )

    assert [answer.json()["result"]["isError"] for answer in served] == [False] * MOST
    assert (refused.status_code, "Retry-After" in refused) == (429, True)


def test_zero_lifts_the_limit(agent, settings):
    settings.LIMITS = replace(settings.LIMITS, requests_per_minute=0)

    assert statuses(agent, 2) == [200, 200]


def test_processes_share_one_count(valkey):
    counters = [Counter(valkey.home.redis_url) for _ in range(2)]

    tallies = in_parallel(lambda counter: counter.count("shared"), counters * 10)

    assert sorted(tally.count for tally in tallies) == list(range(1, 21))


@pytest.mark.slow
@pytest.mark.parametrize("shared", [True, False])
def test_a_count_starts_again_when_its_window_ends(valkey, tmp_path, monkeypatch, shared):
    monkeypatch.setattr(counting, "WINDOW_SECONDS", 1)
    counter = Counter(valkey.home.redis_url if shared else f"unix://{tmp_path}/none")

    assert wait_until(lambda: counter.count("window").count > 1, 30)
    assert wait_until(lambda: counter.count("window").count == 1, 30)


def test_only_one_request_waits_for_a_valkey_that_hangs_and_its_counts_return_with_it(valkey, monkeypatch, caplog):
    other = Counter(valkey.home.redis_url)
    for _ in range(1_000):
        other.count("hung")
    monkeypatch.setattr(counting, "PATIENCE_SECONDS", 0.25)
    monkeypatch.setattr(counting, "REST_SECONDS", 0.1)
    counter = Counter(valkey.home.redis_url)
    pid = int((valkey.home.folder("run") / "valkey.pid").read_text())

    os.kill(pid, signal.SIGSTOP)
    try:
        alone = [counter.count("hung").count for _ in range(5)]
    finally:
        os.kill(pid, signal.SIGCONT)

    assert alone == [1, 2, 3, 4, 5]
    assert caplog.text.count("Valkey is away (TimeoutError)") == 1
    assert wait_until(lambda: counter.count("hung").count > 1_000, 30)


def test_a_dead_key_in_a_retry_loop_always_gets_401_and_only_its_first_tries_are_audited(team, agent):
    team.admin.delete("/agents/scout")

    assert set(statuses(agent, AUDITED_USES_OF_A_DEAD_KEY + 5)) == {401}
    assert len(team.events(actor="scout")) == AUDITED_USES_OF_A_DEAD_KEY


def test_far_below_a_large_limit_counts_reach_valkey_in_lots_and_near_it_one_by_one(valkey):
    ours, theirs = Counter(valkey.home.redis_url), Counter(valkey.home.redis_url)
    counts = [ours.count("lots", 1_000) for _ in range(20)]
    assert [each.count for each in counts] == list(range(1, 21))
    assert {each.added for each in counts} == {1, 6}
    assert 15 < theirs.count("lots").count <= 21

    assert [ours.count("lots", 1_000).count for _ in range(600)][-1] == 621
    assert theirs.count("lots").count == 622


def test_an_answer_and_a_refusal_can_neither_load_anything_nor_be_framed(limited):
    for answer in [limited.send("GET", path) for path in ("/nothing", *["/me"] * (MOST + 1))]:
        assert answer["Content-Security-Policy"] == "default-src 'none'; frame-ancestors 'none'"
        assert (answer["X-Frame-Options"], answer["X-Content-Type-Options"]) == ("DENY", "nosniff")
