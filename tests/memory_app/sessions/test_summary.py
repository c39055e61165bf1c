from datetime import timedelta

import pytest

from rollbook_core.tenants.jobs.models import Job
from tests.cast import in_parallel
from tests.scripted import failure
from tests.talk import said, say


def turns(first, last):
    return [f"turn-{n:02}" for n in range(first, last + 1)]


def summary(agent):
    return agent.get("/sessions/chat")["summary"]


def jobs(team):
    with team.transaction():
        return list(Job.objects.filter(kind="session.summarise").values_list("status", flat=True))


def test_without_a_model_there_is_no_summary_and_no_job(team, agent):
    say(agent, *turns(1, 25))

    assert (summary(agent), jobs(team)) == (None, [])


def test_older_turns_roll_into_the_summary_and_the_latest_stay_out(team, agent, chat_model):
    chat_model.answer("First summary.", "Second summary.")
    say(agent, *turns(1, 19))
    assert jobs(team) == []
    say(agent, "turn-20")
    before = say(agent, "turn-21")
    assert (jobs(team), chat_model.prompts) == (["queued"], [])

    team.run_jobs()
    assert agent.get("/sessions/chat")["expires_at"] == before["expires_at"]
    say(agent, *turns(22, 31))
    team.run_jobs()

    first, second = ([turn for turn in turns(1, 31) if turn in prompt] for prompt in chat_model.prompts)
    assert (first, second) == (turns(1, 11), turns(12, 21))
    assert "First summary." in chat_model.prompts[1]
    history = agent.all("/sessions/chat/history")
    assert [version["summary"] for version in history] == [None, "First summary.", "Second summary."]
    assert len(said(agent)) == 31


@pytest.mark.slow
def test_a_long_backlog_is_summarised_in_parts(team, agent, chat_model):
    chat_model.answer("So far.")
    say(agent, "huge " * 6_000, *(f"{turn} " + "word " * 200 for turn in turns(2, 12)), *turns(13, 22))

    team.run_jobs()

    assert all(len(prompt) < 8_000 for prompt in chat_model.prompts)
    assert [sum(turn in prompt for prompt in chat_model.prompts) for turn in turns(2, 13)] == [1] * 11 + [0]


def test_removing_a_summarised_message_drops_the_summary_at_once(team, agent, chat_model):
    chat_model.answer("It mentions turn-25.", "Written anew.")
    say(agent, *turns(1, 35))
    team.run_jobs()
    for _ in range(10):
        agent.delete("/sessions/chat/messages/last", 200)
    assert summary(agent) == "It mentions turn-25."

    agent.delete("/sessions/chat/messages/last", 200)

    assert summary(agent) is None
    team.run_jobs()
    assert summary(agent) == "Written anew."
    assert "turn-25" not in chat_model.prompts[-1]


def test_writes_go_on_while_the_model_writes_and_an_answer_that_they_outdate_is_dropped(team, agent, chat_model):
    def change_the_session(_):
        for _ in range(11):
            agent.delete("/sessions/chat/messages/last", 200)
        say(agent, *turns(50, 60))

    def stale(_):
        in_parallel(change_the_session, [None])
        return "It mentions turn-10."

    chat_model.answer(stale, "Up to date.")
    say(agent, *turns(1, 20))

    team.run_jobs()

    assert [version["summary"] for version in agent.all("/sessions/chat/history")] == [None, "Up to date."]
    assert "turn-10" not in chat_model.prompts[-1]


def test_a_broken_model_only_delays_the_summary(team, agent, chat_model):
    chat_model.answer(failure(500))
    say(agent, *turns(1, 20))
    team.run_jobs()
    say(agent, "turn-21")
    assert (summary(agent), len(said(agent))) == (None, 21)

    chat_model.answer("At last.")
    team.run_jobs(within=timedelta(hours=1))

    assert (summary(agent), jobs(team)) == ("At last.", ["done"])


def test_the_job_of_a_deleted_session_asks_nothing(team, agent, chat_model):
    say(agent, *turns(1, 20))
    agent.delete("/sessions/chat")

    team.run_jobs()

    assert (chat_model.prompts, jobs(team)) == ([], ["done"])
