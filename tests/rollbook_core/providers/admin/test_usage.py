from datetime import timedelta

import pytest

from rollbook_core.providers.chat import Message, ask
from rollbook_core.providers.errors import CapReached, UnusableAnswer
from rollbook_core.providers.models import Purpose, Usage
from rollbook_core.providers.usage import this_month
from tests.cast import in_parallel
from tests.scripted import failure, says


def chat(actor, purpose=Purpose.ANALYSIS, **options):
    return ask(actor, purpose, [Message("user", "Say something.")], **options)


def lines(team, **query):
    results = team.admin.get("/usage", **query)["results"]
    return [(row["agent"], row["purpose"], row["calls"], row["input_tokens"], row["output_tokens"]) for row in results]


def test_tokens_are_counted_by_tenant_agent_and_purpose(team, other_team, agent, embedding_model):
    team.admin.remember("The first text has the embedder calibrated.")
    ((*_, calls, tokens, _),) = calibrating = lines(team)
    agent.remember("Lan drinks green tea.")
    embedding_model.serve(team, "chat")
    in_parallel(lambda _: chat(team.system, charge=agent.actor.identity), range(5))
    chat(team.admin.actor, Purpose.SUMMARY)
    assert lines(team) == [
        ("scout", "analysis", 5, 500, 100),
        *calibrating,
        ("admin", "summary", 1, 100, 20),
        ("scout", "embedding", 1, 4, 0),
    ]
    total = {"calls": calls + 7, "input_tokens": tokens + 604, "output_tokens": 120, "tokens": tokens + 724}
    assert team.admin.get("/usage")["total"] == total
    assert other_team.admin.get("/usage")["total"]["tokens"] == 0


@pytest.mark.parametrize("tokens", [None, (0, 0), (-5, 10**30)])
def test_tokens_that_the_provider_does_not_count_are_estimated(team, chat_model, tokens):
    chat_model.answer(says("Twelve bytes", tokens=tokens))
    chat(team.system)
    assert lines(team) == [("system", "analysis", 1, 5, 4)]


def test_an_unusable_answer_is_paid_for_and_a_failed_call_is_not(team, chat_model):
    chat_model.answer("", failure(500))
    with pytest.raises(UnusableAnswer):
        chat(team.system)
    team.admin.post("/providers/chat/test")
    assert lines(team) == [("system", "analysis", 1, 100, 20)]


def test_the_cap_pauses_analysis_and_nothing_else_until_it_is_raised(team, agent, chat_model):
    chat_model.serve(team, "embedding")
    assert not team.admin.put("/usage/cap", {"monthly_tokens": 120})["analysis_paused"]
    chat(team.system)
    with pytest.raises(CapReached):
        chat(team.system)
    assert len(chat_model.chats) == 1
    for purpose in (Purpose.EXTRACTION, Purpose.SUMMARY, Purpose.PROMOTION, Purpose.DEEP_RECALL):
        chat(agent.actor, purpose)
    agent.remember("Lan drinks green tea.")
    assert agent.recall("tea") == ["Lan drinks green tea."]
    usage = team.admin.get("/usage")
    assert usage["caps"] == [{"monthly_tokens": 120, "used": 600, "set_by": "tenant", "reached": True}]
    assert usage["analysis_paused"]
    assert team.admin.put("/usage/cap", {"monthly_tokens": None})["caps"] == []
    assert chat(team.system).value == "{}"


def test_a_new_month_starts_from_nothing(team, chat_model):
    team.admin.put("/usage/cap", {"monthly_tokens": 1})
    chat(team.system)
    last_month = this_month() - timedelta(days=1)
    with team.transaction():
        Usage.objects.update(day=last_month)
    assert (lines(team), team.admin.get("/usage")["analysis_paused"]) == ([], False)
    assert lines(team, month=f"{last_month:%Y-%m}") == [("system", "analysis", 1, 100, 20)]


def test_the_operators_cap_binds_each_tenant_while_it_uses_the_server_wide_model(team, other_team, scripted, settings):
    server_wide = {"base_url": scripted.base_url, "model": "operators", "api_key": "sk-operator"}
    settings.SERVER_PROVIDERS = {"chat": server_wide, "embedding": None}
    settings.SERVER_CHAT_MONTHLY_TOKENS = 100
    team.admin.put("/usage/cap", {"monthly_tokens": 10**9})
    chat(team.system)
    with pytest.raises(CapReached, match="operator"):
        chat(team.system)
    chat(other_team.system)
    assert team.admin.get("/providers")["chat"] == {"source": "server", "model": "operators", "provider": None}
    scripted.serve(team, "chat")
    chat(team.system)
    assert [cap["set_by"] for cap in team.admin.get("/usage")["caps"]] == ["tenant"]


def test_a_bad_cap_or_month_is_refused(team):
    for cap in (-1, 10**20, "many"):
        assert "monthly_tokens" in team.admin.put("/usage/cap", {"monthly_tokens": cap}, 400)["errors"]
    for month in ("2026-13", "0000-01", "March"):
        assert "month" in team.admin.get("/usage", 400, month=month)["errors"]
