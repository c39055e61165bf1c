"""Answers in the shapes that real providers give them."""

import time
from datetime import timedelta

import pytest

from rollbook_core.providers import calls
from rollbook_core.providers.chat import Message, ask
from rollbook_core.providers.errors import ProviderError
from rollbook_core.providers.models import Purpose
from tests.loopback import Reply
from tests.scripted import cut_off, failure, says
from tests.talk import say

MODERATION = {"reasons": ["violence"], "flagged_input": "my api key", "provider_name": "OpenAI", "model_slug": "m"}
OPENROUTER_FLAG = Reply.json({"error": {"code": 403, "message": "Refused.", "metadata": MODERATION}}, status=403)
GEMINI_FILTER = Reply.json({"choices": [{"index": 0, "finish_reason": "content_filter: PROHIBITED_CONTENT"}]})
ONLY_THOUGHT = says("", finish_reason="length", tokens=(100, 4_000))


def summed_up(team, text="Sum up."):
    return ask(team.system, Purpose.SUMMARY, [Message("user", text)]).value


def completion(usage, **more):
    return Reply.json({"choices": [{"message": {"content": "Done."}, "finish_reason": "stop"}], "usage": usage, **more})


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (Reply.json({"error": {"code": 429, "message": "Rate-limited upstream."}}), "rate_limited"),
        (Reply.json({"error": {"code": 402, "message": "Add credits."}}), "provider_quota"),
        (Reply.json({"error": {"code": "server_error", "message": "Disconnected."}}), "provider_unavailable"),
        (
            Reply.json(
                {"choices": [{"message": {"content": "Half"}, "finish_reason": "error", "error": {"code": 502}}]}
            ),
            "provider_unavailable",
        ),
        (OPENROUTER_FLAG, "content_flagged"),
        (GEMINI_FILTER, "content_flagged"),
        (says("Half", finish_reason="content_filter"), "content_flagged"),
        (failure(403, "This key may not use the model."), "provider_key"),
        (failure(400, "Your credit balance is too low to access the Anthropic API."), "provider_quota"),
    ],
)
def test_a_failure_is_known_whatever_status_it_comes_with(team, chat_model, reply, code):
    chat_model.answer(reply)
    with pytest.raises(ProviderError) as raised:
        summed_up(team)
    assert (raised.value.code, len(chat_model.chats)) == (code, 1)
    assert (team.admin.get("/providers/chat")["failure"] is None) == (code == "content_flagged")


@pytest.mark.slow
@pytest.mark.parametrize("refusal", [OPENROUTER_FLAG, GEMINI_FILTER])
def test_a_flagged_memory_fails_alone_even_beside_similar_ones(team, agent, chat_model, refusal):
    chat_model.answer(lambda body: refusal if "BANNED" in str(body) else {"memories": [{"id": "m1"}]})
    texts = [f"Order {number} shipped to Huế" + " BANNED" * (number == 2) for number in range(8)]
    agent.post("/memories/batch", {"memories": [{"content": text} for text in texts]})
    team.run_jobs()
    assert {each["content"]: each["analysis"] for each in agent.all("/memories")} == {
        text: "failed" if "BANNED" in text else "done" for text in texts
    }


def test_a_model_that_thinks_its_tokens_away_gets_more_and_less_effort_from_then_on(team, chat_model):
    chat_model.answer(lambda body: "Done." if body["max_tokens"] > 4_000 else ONLY_THOUGHT)
    assert summed_up(team) == summed_up(team) == "Done."
    asked = [(body["max_tokens"], body.get("reasoning_effort")) for body in chat_model.chats]
    assert asked == [(4_000, None), (16_000, "low"), (16_000, "low")]


def test_an_effort_that_is_refused_is_not_sent_again(team, chat_model):
    refusal = failure(400, "Model grok-4 does not support parameter reasoningEffort.")
    chat_model.answer(ONLY_THOUGHT, lambda body: refusal if "reasoning_effort" in body else "Done.")
    assert summed_up(team) == summed_up(team) == "Done."
    assert ["reasoning_effort" in body for body in chat_model.chats] == [False, True, False, False]


def test_a_batch_that_outlasts_all_tokens_is_asked_one_by_one(team, agent, chat_model):
    chat_model.answer(lambda body: ONLY_THOUGHT if "tea" in str(body["messages"][1]) else {"memories": [{"id": "m1"}]})
    agent.post("/memories/batch", {"memories": [{"content": "Lan likes tea"}, {"content": "Invoices go out monthly"}]})
    team.run_jobs()
    assert [each["analysis"] for each in agent.all("/memories")] == ["done", "failed"]


@pytest.mark.parametrize("reply", [cut_off("The customer wan"), GEMINI_FILTER])
def test_a_summary_that_is_cut_off_or_refused_leaves_the_good_one(team, agent, chat_model, reply):
    chat_model.answer("A good summary.", reply, "The next one.")
    for expected in ("A good summary.", "A good summary.", "The next one."):
        say(agent, *(f"turn {number}" for number in range(20)))
        team.run_jobs(within=timedelta(hours=1))
        assert agent.get("/sessions/chat")["summary"] == expected


@pytest.mark.parametrize("completion_tokens", [20, 920])
def test_thinking_counts_once_towards_the_cap(team, agent, chat_model, completion_tokens):
    usage = {"prompt_tokens": 100, "completion_tokens": completion_tokens, "total_tokens": 1_020}
    chat_model.answer(completion(usage | {"completion_tokens_details": {"reasoning_tokens": 900}}))
    summed_up(team)
    for cap, paused in ((1_021, False), (1_020, True)):
        team.admin.put("/usage/cap", {"monthly_tokens": cap})
        assert agent.get("/analysis")["paused"] is paused


@pytest.mark.parametrize(("read", "cut"), [(4_096, True), (4_095, True), (2_050, True), (3_500, False)])
def test_an_answer_to_a_prompt_that_ollama_cut_is_not_used(team, chat_model, read, cut):
    chat_model.script("/api/ps", Reply.json({"models": [{"name": "scripted-chat:latest", "context_length": 4_096}]}))
    chat_model.answer(completion({"prompt_tokens": read, "completion_tokens": 9}, system_fingerprint="fp_ollama"))
    if cut:
        with pytest.raises(ProviderError, match="OLLAMA_CONTEXT_LENGTH"):
            summed_up(team, "word " * 3_400)
        assert team.admin.get("/providers/chat")["failure"]["code"] == "context_too_short"
    else:
        assert summed_up(team, "word " * 3_400) == "Done."


@pytest.mark.slow
def test_a_cold_ollama_embedder_is_loaded_in_the_background(team, agent, scripted, settings, monkeypatch):
    monkeypatch.setattr(calls, "vendor_at", lambda _: calls.OLLAMA)
    scripted.serve(team, "embedding")
    agent.remember("Lan likes tea")
    team.run_jobs()
    settings.EMBEDDING_SECONDS, settings.EMBEDDING_REST_SECONDS = 0.2, 600

    def loading(request):
        reply = scripted.vectors(request)
        reply.delay = 0.5
        return reply

    def notices():
        return [each["code"] for each in agent.post("/memories/recall", {"query": "what to drink"})["notices"]]

    scripted.embed(loading, loading)
    assert notices() == ["keywords_only"]
    deadline = time.monotonic() + 20
    while notices():
        assert time.monotonic() < deadline
        time.sleep(0.2)
    assert "." in scripted.embedded
