import asyncio
import time

import pytest
from langgraph.store.base import GetOp, ListNamespacesOp, MatchCondition, PutOp
from langgraph_sdk import get_sync_client
from rollbook_client import Forbidden
from rollbook_client.langgraph import RollbookStore


@pytest.fixture
def store(agent):
    return RollbookStore(agent)


def keys(items):
    return [item.key for item in items]


def test_namespaces_count_from_the_root_which_the_key_must_be_able_to_write(agent, admin, store, home):
    store.put(("user_123", "memories"), "a", {"text": "Tea"})
    assert [memory.scope for memory in agent.memories(scope=home)] == [f"{home}/user_123/memories"]
    assert RollbookStore(admin).root == "/"
    with pytest.raises(Forbidden, match=f"/company.*{home}"):
        RollbookStore(agent, root="/company")


def test_two_agents_share_a_store_at_a_shared_root(new_agent, unique):
    one, other = (RollbookStore(new_agent(), root=f"/shared/{unique}") for _ in range(2))
    one.put(("a",), "k", {"n": 1})
    assert other.get(("a",), "k").value == {"n": 1}


def test_a_query_finds_by_meaning_in_the_indexed_paths_only(agent):
    store = RollbookStore(agent, index=["text"])
    store.put(("u",), "food", {"text": "Loves pizza and pasta", "note": "violin"})
    store.put(("u",), "music", {"songs": [{"on": "Plays the violin"}], "text": "pizza"}, index=["songs[*].on"])
    store.put(("u",), "hidden", {"text": "Italian cuisine, violin"}, index=False)
    assert keys(store.search(("u",), query="Italian cuisine")) == ["food", "music"]
    assert keys(store.search(("u",), query="violin")) == ["music", "food"]
    store.put(("u",), "music", {"text": "Plays the violin"}, index=False)
    assert keys(store.search(("u",), query="violin")) == ["food"]


def test_an_item_expires_unless_it_is_put_without_a_ttl(agent):
    store = RollbookStore(agent, ttl={"default_ttl": 0.001})
    store.put(("u",), "brief", {})
    store.put(("u",), "kept", {}, ttl=None)
    time.sleep(0.1)
    assert keys(store.search(("u",))) == ["kept"]


def test_a_read_renews_an_item_unless_told_not_to(agent, store, home):
    def expiry():
        return next(agent.memories(scope=home)).expires_at

    store.put(("u",), "k", {}, ttl=5)
    first = expiry()
    store.get(("u",), "k", refresh_ttl=False)
    store.search(("u",), refresh_ttl=False)
    assert expiry() == first
    store.get(("u",), "k")
    assert expiry() > first


def test_the_listed_differences_from_the_stock_store_hold(store):
    store.put(("a",), "old", {"on": "2025-01-05", "flag": True})
    created = store.get(("a",), "old").created_at
    store.put(("a",), "new", {"gone": None})
    store.put(("a",), "old", {"on": "2025-02-01", "flag": True})
    store.put(("b",), "k", {})
    store.delete(("b",), "k")
    assert store.get(("a",), "old").created_at == created
    assert keys(store.search(())) == ["old", "new"]
    assert store.list_namespaces() == [("a",)]
    assert keys(store.search((), filter={"on": {"$gt": "2025-01-31"}})) == ["old"]
    assert keys(store.search((), filter={"gone": None})) == ["new"]
    assert store.search((), filter={"flag": 1}) == []


def test_limits_and_conditions_beyond_one_request_are_met(store, monkeypatch):
    monkeypatch.setattr("rollbook_client.langgraph.PAGE_ITEMS", 2)
    store.batch([PutOp(("a", str(n), "z"), "k", {"n": n}, index=False) for n in range(6)])
    assert [item.value["n"] for item in store.search((), limit=1000, offset=1)] == [4, 3, 2, 1, 0]
    assert len(store.list_namespaces(limit=5)) == 5
    both = MatchCondition("prefix", ("a",)), MatchCondition("prefix", ("*", "3"))
    neither = MatchCondition("suffix", ("z",)), MatchCondition("suffix", ("y",))
    assert store.batch([ListNamespacesOp(both), ListNamespacesOp(neither)]) == [[("a", "3", "z")], []]


def test_the_store_is_awaited_on_any_event_loop(store):
    assert asyncio.run(store.abatch([PutOp(("a",), "k", {"n": 1}), GetOp(("a",), "k")])) == [None, None]
    assert asyncio.run(store.aget(("a",), "k")).value == {"n": 1}


def test_the_stock_sdk_works_on_the_same_items(server, key, store, home):
    namespace = [*home.strip("/").split("/"), "tastes"]
    with get_sync_client(url=f"{server.url}/api/v1", api_key=key) as client:
        client.store.put_item(namespace, "drink", {"text": "Green tea"}, index=["text"], ttl=5)
        assert client.store.get_item(namespace, "drink")["value"] == store.get(("tastes",), "drink").value
        assert [item["key"] for item in client.store.search_items(namespace, query="tea")["items"]] == ["drink"]
        assert client.store.list_namespaces(prefix=namespace[:2]) == {"namespaces": [namespace]}
        client.store.delete_item(namespace, "drink")
    assert store.get(("tastes",), "drink") is None


def test_a_batch_is_one_request_until_it_outgrows_one(store, monkeypatch):
    sent, request = [], store.client.request
    monkeypatch.setattr(store.client, "request", lambda *call, **more: sent.append(call[1]) or request(*call, **more))
    store.batch([PutOp(("a",), str(n), {"n": n}) for n in range(50)])
    assert [item.value["n"] for item in store.batch([GetOp(("a",), str(n)) for n in range(50)])] == list(range(50))
    assert sent == ["store/batch"] * 2
    store.batch([PutOp(("b",), str(n), {"text": "x" * 900_000}, index=False) for n in range(5)])
    assert len(sent) == 4
