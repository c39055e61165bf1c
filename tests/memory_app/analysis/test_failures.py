from datetime import timedelta

import pytest

from memory_app import tasks
from memory_app.services.analysis import working
from rollbook_core.tenants.jobs.models import Ticket
from rollbook_core.tenants.jobs.runner import run_job
from tests.scripted import cut_off, failure, hang

SOON = timedelta(hours=1)
TEXTS = ["Lan likes tea", "The server is in Hanoi", "Invoices go out monthly"]


def states(agent):
    return [memory["analysis"] for memory in reversed(agent.all("/memories"))]


@pytest.mark.slow
@pytest.mark.parametrize("reply", [failure(429), failure(500), hang()])
def test_a_passing_failure_only_delays_analysis(team, agent, judge, now, settings, reply):
    settings.CHAT_SECONDS = 0.5
    judge.server.answer(reply)
    memory = agent.remember("Lan likes tea")
    assert (now(memory)["analysis"], agent.recall("tea")) == ("pending", ["Lan likes tea"])
    judge.server.answer(judge.reply)
    team.run_jobs(within=SOON)
    assert states(agent) == ["done"]


def test_retry_after_is_honoured(team, agent, judge):
    judge.server.answer(failure(429, retry_after=300), judge.reply)
    agent.remember("Lan likes tea")
    team.run_jobs()
    team.run_jobs(within=timedelta(seconds=250))
    assert states(agent) == ["pending"]
    team.run_jobs(within=SOON)
    assert states(agent) == ["done"]


def test_a_lasting_failure_is_shown_and_can_be_tried_again(team, agent, judge):
    judge.server.answer(failure(500))
    memory = agent.remember("Lan likes tea")
    for _ in range(working.MOST_TRIES):
        team.run_jobs(within=SOON)
    assert (states(agent), agent.get("/analysis")["failed"]) == (["failed"], 1)
    assert [event["target"] for event in team.events(action="analysis.failed")] == [memory["id"]]
    assert "500" in team.signed_in("viewer").get(f"/t/{team.name}/tidying/analysis").text
    judge.server.answer(judge.reply)
    agent.post("/analysis/retry", None, 403)
    assert team.admin.post("/analysis/retry") == {"pending": 1}
    team.run_jobs()
    assert states(agent) == ["done"]


@pytest.mark.parametrize("reply", [failure(401), "I cannot.", {"memories": [{"id": "m99"}]}])
def test_an_answer_that_will_not_improve_fails_after_one_call(agent, chat_model, now, reply):
    chat_model.answer(reply)
    after = now(agent.remember("Lan likes tea"))
    assert (after["analysis"], after["version"], len(chat_model.chats)) == ("failed", 1, 1)


def test_of_a_cut_answer_what_is_whole_is_kept_defaults_fill_in_and_the_rest_fails(team, agent, chat_model):
    chat_model.answer(
        cut_off(
            'As {asked}: {"memories": [{"id": "m1", "categories": ["tea"]}, {"id": "m2", "importance": 7},'
            ' {"id": "m3", "categories": ["bil'
        )
    )
    agent.post("/memories/batch", {"memories": [{"content": text} for text in TEXTS]})
    team.run_jobs()
    assert [
        (each["analysis"], each["categories"], each["importance"]) for each in reversed(agent.all("/memories"))
    ] == [
        ("done", ["tea"], 0.5),
        ("done", [], 0.5),
        ("failed", [], 0.5),
    ]


def test_a_batch_too_long_for_the_model_is_tried_in_smaller_ones(team, agent, judge):
    judge.server.answer(lambda body: failure(400) if len(judge.asked[-1]["memories"]) > 2 else judge.reply(body))
    agent.post("/memories/batch", {"memories": [{"content": text} for text in TEXTS]})
    for _ in range(working.MOST_TRIES):
        team.run_jobs(within=SOON)
    assert states(agent) == ["done"] * 3


def test_an_edit_during_the_call_voids_the_answer(agent, judge, now):
    memory = agent.remember("Lan likes tea")
    judge.says("Lan likes tea", categories=["tea"])
    judge.says("Lan runs", categories=["sport"])
    judge.server.answer(
        lambda body: agent.patch(f"/memories/{memory['id']}", {"content": "Lan runs"}) and judge.reply(body)
    )
    assert now(memory)["categories"] == ["sport"]


def test_the_monthly_cap_postpones_analysis_and_nothing_else(team, agent, judge, now):
    team.admin.put("/usage/cap", {"monthly_tokens": 1})
    now(agent.remember(TEXTS[0]))
    assert now(agent.remember(TEXTS[1]))["analysis"] == "pending"
    assert agent.get("/analysis") == {"pending": 1, "failed": 0, "has_model": True, "paused": True}
    judge.server.answer({"facts": ["Minh runs."]}, judge.reply)
    assert agent.post("/memories/extract", {"text": "Minh runs."})["method"] == "model"
    team.admin.put("/usage/cap", {"monthly_tokens": None})
    team.run_jobs(within=SOON)
    assert states(agent) == ["done", "done"]


def test_nothing_is_sent_for_a_forgotten_memory_a_disabled_author_or_a_removed_model(team, agent, judge, now):
    agent.delete(f"/memories/{agent.remember(TEXTS[0])['id']}")
    orphan = team.agent("gone").remember(TEXTS[1], scope="/shared")
    team.admin.delete("/agents/gone")
    assert now(orphan)["analysis"] == "failed"
    last = agent.remember(TEXTS[2])
    team.admin.delete("/providers/chat")
    assert (now(last)["analysis"], judge.asked) == ("none", [])


def test_a_backlog_gives_up_the_queue_after_its_turn(team, agent, judge, monkeypatch):
    monkeypatch.setattr(tasks, "TURN_SECONDS", 0)
    agent.post("/memories/batch", {"memories": [{"content": f"Order {number} shipped"} for number in range(20)]})
    run_job(team.tenant.id, Ticket.objects.filter(tenant=team.tenant, queue="default").latest("id").job_id)
    assert states(agent).count("done") == 8
    team.run_jobs()
    assert (states(agent).count("done"), len(judge.asked)) == (20, 3)
