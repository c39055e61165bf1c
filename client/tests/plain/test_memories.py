import asyncio
import inspect
from datetime import UTC, datetime

import pytest
from rollbook_client import AsyncRollbook, Forbidden, Invalid, NotFound, Rollbook, StaleVersion, Unauthorized


def contents(memories):
    return sorted(memory.content for memory in memories)


def test_what_is_remembered_is_recalled_with_its_fields_and_a_receipt(agent, admin, home):
    said = datetime(2025, 3, 9, tzinfo=UTC)
    stored = agent.remember("Lan sống ở Huế.", categories=["home"], metadata={"on": said.date()}, observed_at=said)
    found = agent.recall("Lan sống ở đâu?", filter={"on": "2025-03-09"})
    assert [(hit.id, hit.scope, hit.observed_at, hit.categories) for hit in found] == [
        (stored.id, home, said, ["home"])
    ]
    assert stored.id in str(admin.request("GET", f"receipts/{found.receipt}"))


def test_a_batch_takes_texts_and_dicts_and_is_listed_across_pages(agent, home):
    stored = agent.remember_many([*(f"Box {n}" for n in range(104)), {"content": "Own", "source": "b"}], source="a")
    assert [memory.source for memory in stored[-2:]] == ["a", "b"]
    assert contents(agent.memories(scope=home)) == contents(stored)
    assert agent.remember_many([]) == []


def test_a_memory_is_changed_forgotten_and_restored(agent):
    memory = agent.remember("The door code is 1234.")
    assert agent.update(memory.id, content="The door code is 9876.", version=1).version == 2
    with pytest.raises(StaleVersion):
        agent.update(memory.id, importance=1, version=1)
    assert agent.forget(ids=[memory.id]) == 1
    with pytest.raises(NotFound):
        agent.get(memory.id)
    assert agent.restore(memory.id, version=1).content == "The door code is 1234."


def test_a_scope_reads_writes_and_forgets_only_below_itself(agent, home):
    one, ten = agent.scope(f"{home}/customer/1"), agent.scope(home).scope("customer/10")
    assert one.remember("Orders tea.", scope="/orders").scope == f"{home}/customer/1/orders"
    other = ten.remember("Orders coffee.")
    assert contents(one.recall("orders")) == contents(one.memories()) == ["Orders tea."]
    assert "coffee" not in str(one.context("orders"))
    assert one.forget(ids=[other.id]) == 0
    assert str(one.tree()) == f"{home}/customer/1 (1)\n  {home}/customer/1/orders (1)"
    with pytest.raises(Invalid):
        one.remember("Escapes.", scope="../10")
    for nothing in ({}, {"categories": None}, {"scope": ""}, {"ids": []}):
        with pytest.raises(Invalid):
            one.forget(**nothing)
    assert one.forget(scope="/") == 1
    assert agent.info(home).count == 1


def test_a_slice_reads_several_scopes_and_writes_only_if_asked(agent, home):
    mine = agent.scope(home)
    for name in "abc":
        mine.remember(f"Plan {name}.", scope=name)
    assert contents(mine.slice(["a", "b"]).recall("plan")) == ["Plan a.", "Plan b."]
    with pytest.raises(Forbidden, match="read-only"):
        mine.slice(["a"]).remember("No.", scope=f"{home}/a")
    writable = mine.slice(["a", "b"], read_only=False)
    assert writable.remember("Yes.", scope=f"{home}/b/x").scope == f"{home}/b/x"
    with pytest.raises(Forbidden, match="outside"):
        writable.remember("No.", scope=f"{home}/bb")


def test_facts_are_extracted_and_stored_in_the_scope(agent, home):
    found = agent.scope(home).extract_memories("Hello! Lan lives in Huế. She has two cats.", store=True, scope="lan")
    assert found.facts == ["Lan lives in Huế.", "She has two cats."]
    assert {memory.scope for memory in found.results} == {f"{home}/lan"}


def test_refusals_are_typed_and_name_their_cause(agent, server):
    with pytest.raises(Invalid) as refusal:
        agent.remember_many(["Fine.", " "])
    assert list(refusal.value.errors) == ["memories.1.content"]
    assert refusal.value.request_id
    with pytest.raises(Forbidden, match="/company"):
        agent.remember("No.", scope="/company")
    with pytest.raises(Unauthorized), Rollbook(server.url, "rb_wrong") as stranger:
        stranger.me()


def test_a_narrowed_key_reaches_only_what_it_names(agent, home):
    agent.remember("Minh pays by card.", scope=f"{home}/minh")
    with Rollbook(api_key=agent.narrowed_key(write=[f"{home}/lan"])) as narrowed:
        narrowed.remember("Lan pays in cash.")
        assert contents(narrowed.recall("pays")) == ["Lan pays in cash."]
        with pytest.raises(Forbidden):
            narrowed.recall("pays", scopes=[f"{home}/minh"])


def test_the_async_client_has_the_same_methods(home):
    async def run():
        async with AsyncRollbook() as client:
            assert inspect.iscoroutinefunction(client.recall)
            mine = client.scope(home)
            await asyncio.gather(*(mine.remember(f"Shelf {n} is full.") for n in range(4)))
            await mine.session("chat").add("user", "Hello")
            assert [message.content for message in await mine.session("chat").messages()] == ["Hello"]
            with pytest.raises(NotFound):
                await client.entities.get("customer/nobody")
            return await mine.recall("shelf"), [memory async for memory in mine.memories()]

    recalled, listed = asyncio.run(run())
    assert contents(recalled) == contents(listed) == [f"Shelf {n} is full." for n in range(4)]
