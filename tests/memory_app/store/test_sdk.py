"""The store routes, through LangGraph's own SDK."""

import asyncio
from datetime import timedelta

import pytest
from django.db.models import F
from langgraph_sdk import get_client
from langgraph_sdk.errors import BadRequestError, NotFoundError, PermissionDeniedError

from memory_app.models import Memory
from tests.cast import in_parallel

ANN = ["users", "ann"]


def keys(found):
    return [item["key"] for item in found["items"]]


def test_an_item_is_put_read_overwritten_and_deleted(store):
    store.put_item(ANN, "diet", {"likes": ["phở", "饺子"], "vegan": False})
    first = store.get_item(ANN, "diet")
    assert (first["namespace"], first["key"]) == (ANN, "diet")
    assert first["value"] == {"likes": ["phở", "饺子"], "vegan": False}
    store.put_item(ANN, "diet", {})
    second = store.get_item(ANN, "diet", refresh_ttl=False)
    assert (second["value"], second["created_at"]) == ({}, first["created_at"])
    assert second["updated_at"] > first["updated_at"]
    store.delete_item(ANN, "diet")
    store.delete_item(ANN, "diet")
    with pytest.raises(NotFoundError):
        store.get_item(ANN, "diet")
    assert store.list_namespaces() == {"namespaces": []}


def test_the_async_client_works_too(site, agent):
    async def round_trip():
        async with get_client(url=f"{site}/api/v1", api_key=agent.key) as client:
            await client.store.put_item(["shared", "ann"], "drink", {"text": "green tea"}, ttl=5)
            found = await client.store.search_items(["shared"], query="tea")
            return keys(found), await client.store.list_namespaces()

    assert asyncio.run(round_trip()) == (["drink"], {"namespaces": [["shared", "ann"]]})


def test_labels_and_keys_that_look_alike_stay_apart(store):
    labels = ["a/b", "a%2Fb", "a%252Fb", "100%", " ", "*", "é", "e\u0301", "/\u0307", "a\nb", "客户", "a&b=c+d"]
    for label in labels:
        store.put_item(["n", label], label, {"label": label}, index=False)
    store.put_item(["n", "a", "b"], "", {"label": "nested"}, index=False)
    assert [store.get_item(["n", label], label)["value"]["label"] for label in labels] == labels
    assert store.list_namespaces()["namespaces"] == sorted([["n", "a", "b"], *(["n", label] for label in labels)])
    assert keys(store.search_items(["n", "a"])) == [""]


def test_without_a_query_the_latest_written_come_first_and_filters_compare_values(store):
    for key, value in {"a": {"n": 9}, "b": {"n": 10, "in": {"x": 1, "y": 2}}, "c": {}}.items():
        store.put_item(ANN, key, value)
    store.put_item(ANN, "a", {"n": 9})
    assert keys(store.search_items([])) == ["a", "c", "b"]
    assert keys(store.search_items(ANN, limit=1, offset=1)) == ["c"]
    assert keys(store.search_items(ANN, filter={"n": {"$gt": 9}})) == ["b"]
    assert keys(store.search_items(ANN, filter={"n": {"$ne": 9}})) == ["c", "b"]
    assert keys(store.search_items(ANN, filter={"in": {"x": 1}})) == ["b"]
    assert store.search_items(ANN)["items"][0]["score"] is None


def test_a_query_finds_items_by_meaning_and_never_plain_memories(store, team):
    team.admin.remember("Ann loves Italian food.", scope="/users/ann")
    store.put_item(ANN, "food", {"text": "I love pizza and pasta"})
    store.put_item(ANN, "job", {"text": "I repair bicycles"})
    store.put_item(ANN, "hidden", {"text": "Italian food"}, index=False)
    found = store.search_items(["users"], query="Italian food")
    assert keys(found) == ["food", "job"]
    assert found["items"][0]["score"] > found["items"][1]["score"]
    assert found["notices"] == []


@pytest.mark.slow
def test_the_pages_of_a_query_reach_every_item_once(store):
    for number in range(57):
        store.put_item(ANN, str(number), {"text": f"tea {number % 7} " + "cup " * (number % 3)})
    pages = [store.search_items(ANN, query="tea cup", limit=20, offset=offset) for offset in range(0, 80, 20)]
    assert sorted(int(key) for page in pages for key in keys(page)) == list(range(57))
    scores = [item["score"] for page in pages for item in page["items"]]
    assert scores == sorted(scores, reverse=True)


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ({"prefix": ["a"]}, ["a b", "a b c", "a d c"]),
        ({"prefix": ["*", "b"]}, ["a b", "a b c", "ab b"]),
        ({"suffix": ["*", "c"]}, ["a b c", "a d c"]),
        ({"suffix": ["c"], "max_depth": 2}, ["a b", "a d"]),
        ({"max_depth": 1, "offset": 1, "limit": 5}, ["ab"]),
    ],
)
def test_namespaces_are_listed_by_whole_labels(store, asked, expected):
    for namespace in ("a d c", "a b c", "ab b", "a b"):
        store.put_item(namespace.split(), "k", {}, index=False)
    assert store.list_namespaces(**asked)["namespaces"] == [each.split() for each in expected]


def test_reading_renews_a_lifetime_without_a_new_version(store, team):
    def wait(minutes):
        with team.transaction():
            Memory.objects.update(expires_at=F("expires_at") - timedelta(minutes=minutes))

    store.put_item(ANN, "code", {"text": "door code"}, ttl=10)
    first = store.get_item(ANN, "code")
    wait(8)
    store.search_items(ANN)
    wait(8)
    assert store.get_item(ANN, "code") == first
    assert team.admin.get("/memories")["results"][0]["version"] == 1
    wait(8)
    store.get_item(ANN, "code", refresh_ttl=False)
    store.search_items(ANN, refresh_ttl=False)
    wait(8)
    assert keys(store.search_items(ANN)) == keys(store.search_items(ANN, query="door")) == []
    store.put_item(ANN, "code", {"text": "new"})
    assert store.get_item(ANN, "code")["created_at"] > first["created_at"]


def test_grants_and_tenants_bound_the_store(store, store_of, agent, team, other_team):
    store.put_item(ANN, "k", {"text": "private"})
    store.put_item(["shared"], "k", {"text": "open"})
    own = store_of(agent)
    assert own.list_namespaces()["namespaces"] == [["shared"]]
    assert len(own.search_items([], query="private")["items"]) == 1
    for refused in (own.get_item, own.delete_item, lambda *address: own.put_item(*address, {})):
        with pytest.raises(PermissionDeniedError, match="/agent/scout, /shared"):
            refused(ANN, "k")
    assert [event["outcome"] for event in team.events(actor="scout")] == ["denied"] * 3
    assert store_of(other_team.admin).search_items([])["items"] == []


def test_a_root_lets_an_agent_name_namespaces_freely_in_its_own_scope(team):
    agent, root = team.agent("bot.v2"), "/agent/bot.v2"
    agent.put("/store/items", {"root": root, "namespace": ANN, "key": "k", "value": {}, "index": None, "ttl": None})
    assert agent.get("/store/items", root=root, namespace="users.ann", key="k")["namespace"] == ANN
    assert agent.post("/store/namespaces", {"root": root, "prefix": None})["namespaces"] == [ANN]
    assert agent.get("/memories")["results"][0]["scope"] == "/agent/bot.v2/users/ann"


def test_a_value_may_have_a_megabyte_and_no_more(store):
    store.put_item(ANN, "big", {"text": "word " * 200_000})
    assert len(store.get_item(ANN, "big")["value"]["text"]) == 1_000_000
    with pytest.raises(BadRequestError, match="1,048,576 bytes"):
        store.put_item(ANN, "big", {"text": "word " * 210_000})


@pytest.mark.parametrize(
    "bad",
    [
        {"namespace": []},
        {"namespace": ["a", ""]},
        {"namespace": ["a.b"]},
        {"namespace": ["a"] * 17},
        {"key": "k" * 1025},
        {"key": None},
        {"value": None},
        {"value": [1]},
        {"index": True},
        {"index": ["a[b"]},
        {"ttl": 0},
        {"ttl": 1e300},
        {"tll": None},
    ],
)
def test_a_bad_put_names_its_field(team, bad):
    problem = team.admin.put("/store/items", {"namespace": ANN, "key": "k", "value": {}} | bad, 400)
    assert problem["errors"].keys() == bad.keys()


def test_parallel_puts_of_one_key_make_one_item(team):
    in_parallel(lambda n: team.admin.put("/store/items", {"namespace": ANN, "key": "k", "value": {"n": n}}), range(8))
    assert [memory["version"] for memory in team.admin.all("/memories")] == [8]
