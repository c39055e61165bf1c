import json

import pytest

from tests.scripted import failure, hang

QUESTION = "Where does Lan live, and which database do we run?"
LAN, DATABASE = "Lan lives in Huế", "The main database is PostgreSQL"


@pytest.fixture(autouse=True)
def memories(agent):
    others = ["Lan lives near a park", "Lan lives with two cats", "Minh is allergic to peanuts"]
    agent.post("/memories/batch", {"memories": [{"content": text} for text in [LAN, DATABASE, *others]]})


def deep(agent, query=QUESTION, **options):
    answer = agent.post("/memories/recall", {"query": query, "depth": "deep", **options})
    return answer, [hit["content"] for hit in answer["results"]], [notice["code"] for notice in answer["notices"]]


def test_each_part_of_a_question_gets_its_answer_under_one_receipt(team, agent, chat_model):
    chat_model.answer({"queries": [LAN, "main database"]})
    answer, contents, codes = deep(agent, limit=3)
    assert {LAN, DATABASE} <= set(contents)
    assert (answer["queries"], codes, len(chat_model.chats)) == ([QUESTION, LAN, "main database"], [], 1)
    scores = [hit["score"] for hit in answer["results"]]
    assert scores == sorted(scores, reverse=True)
    assert len(team.admin.get(f"/receipts/{answer['receipt']}")["items"]) == 3


def test_weak_searches_are_reworded_once(agent, chat_model):
    chat_model.answer({"queries": ["谁不能吃花生"]}, {"queries": ["allergic to peanuts", "zzz"]})
    _, contents, _ = deep(agent, "饮食禁忌", limit=1)
    assert (contents, len(chat_model.chats)) == (["Minh is allergic to peanuts"], 2)
    assert json.loads(chat_model.chats[1]["messages"][1]["content"])["found_little"] == ["谁不能吃花生"]


def test_a_failed_second_try_keeps_the_first_and_says_so(agent, chat_model):
    chat_model.answer({"queries": ["main database", "zzz"]}, failure(500))
    _, contents, codes = deep(agent, "qqq", limit=1)
    assert (contents, codes) == ([DATABASE], ["no_second_try"])


@pytest.mark.slow
@pytest.mark.parametrize("reply", [None, failure(429), failure(500), hang(), "No."])
def test_without_a_working_model_it_equals_shallow_and_says_so(team, agent, scripted, settings, reply):
    settings.CHAT_SECONDS = 0.5
    if reply:
        scripted.serve(team, "chat")
        scripted.answer(reply)
    assert deep(agent)[1:] == (agent.recall(QUESTION), ["shallow_recall"])


def test_the_models_searches_keep_to_the_grants_and_filters(team, agent, chat_model):
    team.agent("other").remember("The vault code is 42")
    agent.remember("The vault is blue", categories=["vault"])
    chat_model.answer({"queries": ["vault code", LAN]})
    assert deep(agent, "vault", categories=["vault"])[1] == ["The vault is blue"]
