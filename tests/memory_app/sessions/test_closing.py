from dataclasses import replace
from datetime import timedelta

import pytest

from memory_app.models import Message, Session
from memory_app.services.sessions import closing
from rollbook_core.tenants.jobs.models import Ticket
from rollbook_core.tenants.jobs.runner import run_job
from tests.cast import in_parallel
from tests.scripted import failure, hang
from tests.talk import customers, expire, said, say, sweep

FACTS = ["I live in Huế.", "My order number is 5501."]
SHARED = {"scope": "/shared"}


def converse(agent, **options):
    return say(
        agent,
        {"role": "user", "content": f"Hello! {FACTS[0]} Where is my parcel?", "name": "Lan"},
        {"role": "assistant", "content": "I guess that it is lost."},
        {"role": "tool", "item": {"status": "lost"}},
        FACTS[1],
        "Thanks!",
        **options,
    )


def remembered(agent):
    return sorted(memory["content"] for memory in agent.all("/memories"))


def memory_events(team):
    return [event["action"] for event in team.events() if event["action"].startswith("memory.")]


def promotion_prompts(chat_model):
    return [prompt for prompt in chat_model.prompts if '"passages"' in prompt]


def finish(team, agent, job):
    for _ in range(closing.TRIES):
        team.run_jobs(within=timedelta(hours=1))
    return agent.get(f"/jobs/{job['id']}")


def test_without_a_model_the_users_own_statements_become_memories_of_the_closer(team, agent):
    customers(agent, "acme")
    turns = converse(agent, entities=["customer/acme"], **SHARED)["results"]
    closer = team.agent("closer")

    job = finish(team, closer, closer.post("/sessions/chat/close", None, 202, query=SHARED))

    memories = [agent.get(f"/memories/{id}") for id in job["result"]["memories"]]
    assert [(memory["content"], memory["speaker"]) for memory in memories] == [(FACTS[0], "Lan"), (FACTS[1], None)]
    for memory, turn in zip(memories, (turns[0], turns[3]), strict=True):
        assert (memory["author"], memory["scope"], memory["entities"]) == ("closer", "/shared", ["customer/acme"])
        assert (memory["source"], memory["observed_at"]) == ("session:/shared/chat", turn["created_at"])
        assert agent.all(f"/memories/{memory['id']}/history")[0]["derived_from"] == [turn["id"]]
    assert remembered(agent) == FACTS
    assert agent.get("/sessions/chat", **SHARED)["promotion"] == "done"


def test_two_customers_who_say_the_same_each_get_their_memory(team, agent):
    customers(agent, "acme", "globex")
    for key in ("acme", "globex"):
        say(agent, "I prefer email.", session=key, entities=[f"customer/{key}"])
        agent.post(f"/sessions/{key}/close")
        team.run_jobs()

    assert sorted(memory["entities"] for memory in agent.all("/memories")) == [["customer/acme"], ["customer/globex"]]


def test_a_message_with_more_statements_than_a_batch_holds_is_promoted_whole(team, agent, settings):
    settings.LIMITS = replace(settings.LIMITS, batch_items=2)
    facts = [f"My locker number is {n}." for n in range(5)]
    say(agent, " ".join(facts))

    job = finish(team, agent, agent.post("/sessions/chat/close"))

    assert (job["result"]["promoted"], remembered(agent)) == (5, facts)


def test_a_removed_message_is_not_promoted(team, agent):
    say(agent, *FACTS)
    agent.delete("/sessions/chat/messages/last", 200)

    finish(team, agent, agent.post("/sessions/chat/close"))

    assert remembered(agent) == FACTS[:1]


def test_a_closed_session_is_readable_and_takes_no_writes(agent):
    say(agent, "Hi")
    agent.post("/sessions/chat/close")

    assert say(agent, "More", expect=409)["code"] == "session_closed"
    agent.patch("/sessions/chat", {"variables": {"a": 1}}, 409)
    agent.patch("/sessions/chat", {"ttl_seconds": 99}, 409)
    agent.delete("/sessions/chat/messages/last", 409)
    assert (said(agent), agent.get("/sessions/chat")["closed"]) == (["Hi"], True)


def test_closing_again_promotes_nothing_again_even_what_was_forgotten(team, agent):
    converse(agent)
    jobs = in_parallel(lambda _: agent.post("/sessions/chat/close", None, 202)["id"], range(4))
    team.run_jobs()
    agent.post("/memories/forget", {"scope": "/agent/scout"})

    jobs.append(agent.post("/sessions/chat/close")["id"])
    late = finish(team, team.admin, team.admin.post("/sessions/chat/close", query={"scope": "/agent/scout"}))

    assert len(set(jobs)) == 1
    assert (late["status"], late["result"]["promoted"]) == ("done", 2)
    assert remembered(agent) == []


def test_the_jobs_of_two_closers_side_by_side_take_each_step_once(team, agent):
    say(agent, *(f"My locker number is {n}." for n in range(8)), **SHARED)
    for each in (agent, team.agent("second")):
        each.post("/sessions/chat/close", query=SHARED)

    in_parallel(lambda ticket: run_job(ticket.tenant_id, ticket.job_id), Ticket.objects.filter(tenant=team.tenant))
    team.run_jobs()

    assert memory_events(team) == ["memory.created"] * 8
    assert {memory["author"] for memory in agent.all("/memories")} == {"scout"}


@pytest.mark.parametrize("end", ["expired", "deleted"])
def test_a_session_that_ends_before_its_job_runs_is_still_promoted(team, agent, end):
    converse(agent)
    agent.post("/sessions/chat/close")
    expire(team) if end == "expired" else agent.delete("/sessions/chat")
    sweep(team)
    agent.get("/sessions/chat", 404)
    say(agent, "This is another conversation.")

    team.run_jobs()
    sweep(team)

    assert remembered(agent) == FACTS
    with team.transaction():
        assert (Session.objects.count(), Message.objects.count()) == (1, 1)


def test_a_worker_that_dies_after_storing_a_fact_neither_loses_nor_repeats_one(team, agent, monkeypatch):
    converse(agent)
    job = agent.post("/sessions/chat/close")
    store_facts = closing.store_facts

    def die_at_the_second(**arguments):
        stored = store_facts(**arguments)
        if arguments["facts"] == FACTS[1:]:
            raise SystemExit
        return stored

    with monkeypatch.context() as patch, pytest.raises(SystemExit):  # noqa: PT012
        patch.setattr(closing, "store_facts", die_at_the_second)
        team.run_jobs()
    assert remembered(agent) == FACTS[:1]

    assert finish(team, agent, job)["result"]["promoted"] == 2
    assert memory_events(team) == ["memory.created"] * 2


def test_a_closer_that_lost_its_grant_writes_nothing_and_another_can_finish(team, agent):
    converse(agent, **SHARED)
    job = agent.post("/sessions/chat/close", query=SHARED)
    team.admin.patch("/agents/scout", {"scopes": [{"path": "/shared", "access": "read"}]})

    assert finish(team, agent, job)["error"]["code"] == "forbidden"
    assert (remembered(agent), agent.get("/sessions/chat", **SHARED)["promotion"]) == ([], "failed")
    finish(team, team.admin, team.admin.post("/sessions/chat/close", query=SHARED))
    assert remembered(agent) == FACTS


def test_with_a_model_its_facts_are_promoted_after_a_passing_failure(team, agent, chat_model):
    turns = converse(agent)["results"]
    chat_model.answer(failure(429), {"facts": ["Lan lives in Huế."]})

    job = finish(team, agent, agent.post("/sessions/chat/close"))

    assert (remembered(agent), job["result"]["notices"]) == (["Lan lives in Huế."], [])
    history = agent.all(f"/memories/{job['result']['memories'][0]}/history")
    assert history[0]["derived_from"] == [turn["id"] for turn in turns if turn["content"]]


@pytest.mark.slow
def test_a_long_transcript_goes_to_the_model_in_parts(team, agent, chat_model):
    say(agent, *(f"Part {n} is marked m{n}x. " + "The road goes on and on. " * 100 for n in range(6)))
    chat_model.answer({"facts": []})

    finish(team, agent, agent.post("/sessions/chat/close"))

    prompts = promotion_prompts(chat_model)
    assert len(prompts) == 3
    assert [sum(f"m{n}x" in prompt for prompt in prompts) for n in range(6)] == [1] * 6


@pytest.mark.slow
@pytest.mark.parametrize(
    "answer", [failure(500), failure(401), hang(), "Sorry, no."], ids=["500", "401", "hang", "prose"]
)
def test_a_model_that_keeps_failing_gives_way_to_the_users_statements(team, agent, chat_model, settings, answer):
    settings.CHAT_SECONDS = 0.1
    converse(agent)
    chat_model.answer(answer)

    job = finish(team, agent, agent.post("/sessions/chat/close"))

    assert (job["status"], [notice["code"] for notice in job["result"]["notices"]]) == ("done", ["model_failed"])
    assert remembered(agent) == FACTS
