import json

import pytest

from memory_app.services.extraction import LONGEST_TEXT, Turn, extract_facts
from tests.scripted import cut_off, failure, hang

TEXT = "Hi there! Lan moved to Huế. She pays by card. Thanks!"
SENTENCES = ["Lan moved to Huế.", "She pays by card."]


def extract(agent, text=TEXT, **body):
    return agent.post("/memories/extract", {"text": text, **body}, 200)


def codes(answer):
    return [notice["code"] for notice in answer["notices"]]


def test_without_a_model_sentences_are_the_facts_and_nothing_is_stored(agent):
    assert extract(agent) == {"facts": SENTENCES, "method": "sentences", "notices": []}
    assert agent.all("/memories") == []


def test_stored_facts_take_the_scope_time_and_source(agent):
    results = extract(agent, store=True, scope="/shared/a", observed_at="2024-03-01T00:00:00Z", source="call")[
        "results"
    ]
    assert [(each["content"], each["scope"], each["observed_at"], each["source"]) for each in results] == [
        (sentence, "/shared/a", "2024-03-01T00:00:00Z", "call") for sentence in SENTENCES
    ]
    assert extract(agent, "Hello!", store=True)["results"] == []


def test_a_refused_request_costs_no_call(agent, chat_model):
    agent.post("/memories/extract", {"text": TEXT, "scope": "/elsewhere", "store": True}, 403)
    agent.post("/memories/extract", {"text": " "}, 400)
    agent.post("/memories/extract", {"text": "x" * (LONGEST_TEXT + 1)}, 400)
    assert chat_model.chats == []


def test_the_model_is_given_the_date_observed_and_not_todays(agent, chat_model):
    chat_model.answer({"facts": ["Paid on 2024-02-29."]})
    answer = extract(agent, "Paid yesterday", observed_at="2024-03-01T10:00:00Z")
    assert (answer["facts"], answer["method"]) == (["Paid on 2024-02-29."], "model")
    assert json.loads(chat_model.chats[0]["messages"][1]["content"]) == {
        "passages": [{"date": "2024-03-01 (Friday)", "text": "Paid yesterday"}]
    }


def test_json_cut_off_in_the_third_fact_keeps_two_and_says_so(agent, chat_model):
    chat_model.answer(cut_off('{"facts": ["Lan moved to Huế.", "Lan pays by card.", "Lan ow'))
    answer = extract(agent)
    assert (answer["facts"], codes(answer)) == (["Lan moved to Huế.", "Lan pays by card."], ["incomplete_answer"])


def test_prose_with_braces_before_the_json_is_passed_over(agent, chat_model):
    chat_model.answer('I use the form {facts} as {asked}: {"facts": ["Lan pays by card."]}')
    assert extract(agent) == {"facts": ["Lan pays by card."], "method": "model", "notices": []}


@pytest.mark.slow
@pytest.mark.parametrize(
    "reply",
    [failure(429), failure(500), failure(401), hang(), "No.", {"facts": ["title]:{"]}, {"facts": ["兰搬到了顺化。"]}],
)
def test_when_the_model_fails_sentences_stand_in_and_the_answer_says_so(agent, chat_model, settings, reply):
    settings.CHAT_SECONDS = 0.5
    chat_model.answer(reply)
    answer = extract(agent, store=True)
    assert (answer["facts"], answer["method"], codes(answer)) == (SENTENCES, "sentences", ["model_failed"])
    assert len(answer["results"]) == 2


def test_a_long_text_goes_in_parts_and_a_failed_part_loses_nothing(agent, chat_model):
    sentences = [f"Order {number} went to the warehouse in the north." for number in range(200)]
    chat_model.answer({"facts": ["Orders went north."]}, failure(500))
    answer = extract(agent, " ".join(sentences))
    first = chat_model.prompts[0]
    assert answer["facts"] == ["Orders went north.", *(each for each in sentences if each not in first)]
    assert (answer["method"], codes(answer)) == ("model", ["model_failed"])
    assert 1 < len(answer["facts"]) < 200


def test_without_a_model_a_transcript_gives_what_its_user_stated(agent):
    turns = [Turn("user", "你好！我对花生过敏。有推荐吗？"), Turn("assistant", "推荐米饭。"), Turn("user", "谢谢")]
    assert extract_facts(actor=agent.actor, source=turns).facts == ["我对花生过敏。"]


@pytest.mark.slow
@pytest.mark.parametrize("with_model", [False, True])
def test_recalled_memories_sent_back_twenty_times_store_nothing_new(team, agent, scripted, with_model):
    for content in ["Lan moved to Huế. She pays by card.", "客户要求退款。金额是300元。", "Khách thích trà xanh"]:
        agent.remember(content)
    if with_model:
        scripted.serve(team, "chat")
        scripted.answer({"facts": ["Lan has made Huế her home."]})
    before = agent.all("/memories")
    for _ in range(20):
        extract(agent, "\n".join(f"- {content}" for content in agent.recall("Lan 退款 trà")), store=True)
    assert agent.all("/memories") == before


def test_only_what_stands_outside_a_context_block_is_extracted(agent):
    block = (
        "<rollbook-context>\nTier: gold\n<memories>\n- [scout, 2026-03-01] Likes tea\n</memories>\n</rollbook-context>"
    )
    scrap = "<memories>\n- [scout, 2026-03-01] Owns a cat.\n  It is black."
    assert extract(agent, f"{block}\nLan moved to Huế.\n{scrap}")["facts"] == ["Lan moved to Huế."]


def test_the_same_sentence_in_another_scope_or_anothers_private_memory_is_stored(team, agent):
    agent.remember("Prefers email.", scope="/shared/one")
    secret = team.agent("other").remember("Prefers email.", scope="/shared", private=True)
    (stored,) = extract(agent, "Prefers email.", scope="/shared", store=True)["results"]
    assert (stored["scope"], stored["author"]) == ("/shared", "scout")
    assert stored["id"] != secret["id"]
