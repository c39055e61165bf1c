"""Editing, forgetting, restoring and expiry."""

import pytest
from django.utils import timezone

from memory_app.models import Memory, MemoryVersion
from rollbook_core.search.models import Entry, Partition, Posting, Vector
from rollbook_core.tenants.jobs.queueing import CHORES
from tests.cast import in_parallel


def path_of(memory):
    return f"/memories/{memory['id']}"


def test_an_edit_adds_a_version_and_recall_follows_it(team, agent):
    path = path_of(agent.remember("办公室在河内", scope="/shared"))
    agent.remember("别的事情", scope="/shared")

    response = team.agent("fixer").send("PATCH", path, {"content": "仓库在上海", "importance": 0.7})

    assert response["ETag"] == '"2"'
    history = [(v["version"], v["actor"], v["content"], v["changed"]) for v in agent.all(f"{path}/history")]
    assert history == [(1, "scout", "办公室在河内", []), (2, "fixer", "仓库在上海", ["content", "importance"])]
    assert agent.recall("上海", min_relevance=0.1) == ["仓库在上海"]
    assert agent.recall("河内", min_relevance=0.1) == []


def test_an_edit_that_changes_nothing_adds_no_version(agent):
    memory = agent.remember("same", observed_at="2024-01-01T07:00:00+07:00")

    same = agent.patch(path_of(memory), {"content": "same", "observed_at": "2024-01-01T00:00:00Z"})
    assert same | {"related": []} == memory


def test_a_moved_memory_keeps_its_vector(agent):
    agent.patch(path_of(agent.remember("Maya is allergic to peanuts")), {"scope": "/shared/health"})

    answer = agent.post("/memories/recall", {"query": "food intolerance", "scopes": ["/shared"], "explain": True})

    assert answer["results"][0]["explain"]["cosine"] > 0.2
    assert agent.recall("peanuts", scopes=["/agent/scout"]) == []


def test_of_parallel_writers_with_one_etag_exactly_one_wins(agent):
    path = path_of(agent.remember("start"))

    answers = in_parallel(
        lambda n: agent.send("PATCH", path, {"content": f"v{n}"}, headers={"If-Match": '"1"'}), range(8)
    )

    assert sorted(answer.status_code for answer in answers) == [200] + [412] * 7
    assert agent.delete(path, 412, headers={"If-Match": '"1"'})["code"] == "stale_version"
    agent.delete(path, 400, headers={"If-Match": "latest"})
    agent.delete(path, headers={"If-Match": 'W/"2"'})


def test_a_forgotten_memory_is_hidden_until_a_writer_restores_it(team, agent):
    reader, path = team.agent("reader", read=["/shared"]), path_of(agent.remember("bring me back", scope="/shared"))

    agent.delete(path)

    agent.get(path, 404)
    agent.patch(path, {"content": "x"}, 404)
    assert agent.recall("bring") == agent.all("/memories") == reader.all("/memories", status="forgotten") == []
    assert len(agent.all("/memories", status="forgotten")) == 1
    reader.get(f"{path}/history", 404)
    reader.post(f"{path}/restore", expect=404)
    assert agent.post(f"{path}/restore")["version"] == 3
    assert [version["status"] for version in reader.all(f"{path}/history")] == ["active", "forgotten", "active"]
    assert reader.recall("bring") == ["bring me back"]


def test_restoring_a_version_is_a_new_version(agent):
    path = path_of(agent.remember("first", categories=["a"]))
    agent.patch(path, {"content": "second", "categories": []})

    restored = agent.post(f"{path}/restore", {"version": 1})

    assert (restored["content"], restored["categories"], restored["version"]) == ("first", ["a"], 3)
    agent.post(f"{path}/restore", {"version": 10**20}, 404)


def test_an_edit_or_restore_that_would_repeat_another_memory_is_a_conflict(agent):
    old = agent.remember("Likes tea")
    agent.delete(path_of(old))
    new = agent.post("/memories", {"content": "likes tea"}, 201)

    assert agent.post(f"{path_of(old)}/restore", expect=409)["existing"] == new["id"]
    assert agent.patch(path_of(agent.remember("other")), {"content": "LIKES TEA"}, 409)["code"] == "duplicate"


def test_forgetting_a_scope_leaves_its_look_alike_whole(team):
    for scope in ("/customer/1", "/customer/1/orders", "/customer/10"):
        team.admin.remember("note", scope=scope)

    assert team.admin.post("/memories/forget", {"scope": "/customer/1", "dry_run": True}) == {"forgotten": 2}
    assert len(team.admin.all("/memories")) == 3
    assert team.admin.post("/memories/forget", {"scope": "/customer/1"}) == {"forgotten": 2}
    assert [memory["scope"] for memory in team.admin.all("/memories")] == ["/customer/10"]
    assert len(team.events(action="memory.forgotten")) == 2


def test_forgetting_needs_every_criterion_met_and_stays_in_writable_scopes(team):
    agent = team.agent("tidy", write=["/mine"], read=["/theirs"])
    match = {"scope": "/mine", "categories": ["tmp"], "metadata": {"n": 10}, "observed_at": "2020-01-01T00:00:00Z"}
    misses = [{"scope": "/theirs"}, {"categories": []}, {"metadata": {"n": 9}}, {"observed_at": "2024-01-01T00:00:00Z"}]
    team.admin.remember("match", **match)
    for number, miss in enumerate(misses):
        team.admin.remember(f"miss {number}", **match | miss)

    selection = {"categories": ["tmp"], "filter": {"n": {"$gte": 10}}, "older_than": "2021-01-01T00:00:00Z"}

    assert agent.post("/memories/forget", selection) == {"forgotten": 1}
    assert [memory["content"] for memory in agent.all("/memories", status="forgotten")] == ["match"]


@pytest.mark.parametrize("empty", [{"ids": []}, {"scope": ""}, {"scope": None}, {"categories": []}, {"filter": {}}])
def test_forgetting_with_no_criterion_or_an_empty_one_forgets_nothing(agent, empty):
    agent.remember("keep me")

    for selection in ({}, {"dry_run": False}, empty, {"older_than": "2999-01-01T00:00:00Z", **empty}):
        agent.post("/memories/forget", selection, 400)

    assert len(agent.all("/memories")) == 1


def expire_all(team):
    with team.transaction():
        Memory.objects.exclude(expires_at=None).update(expires_at=timezone.now())


def test_an_expired_memory_is_gone_at_once_and_the_sweep_removes_every_row(team, agent):
    memory = agent.remember("door code 4711", expires_at="2999-01-01T00:00:00Z")
    assert agent.recall("door code") == ["door code 4711"]

    expire_all(team)

    agent.get(path_of(memory), 404)
    assert agent.recall("door code") == agent.all("/memories") == []
    assert agent.get("/scopes")["count"] == 0
    for chore in CHORES:
        chore(team.system)
    with team.transaction():
        assert not any(model.objects.exists() for model in (Memory, MemoryVersion, Entry, Posting, Vector, Partition))
    assert team.events(target=memory["id"], actor="system")[0]["action"] == "memory.expired"


def test_an_expired_memory_does_not_swallow_its_repeat(team, agent):
    agent.remember("door code 4711", expires_at="2999-01-01T00:00:00Z")
    expire_all(team)

    assert agent.post("/memories", {"content": "door code 4711"}, 201)["version"] == 1
