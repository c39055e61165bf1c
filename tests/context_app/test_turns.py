import re

import pytest

from memory_app.models import Memory, Message
from tests.cast import Api, in_parallel
from tests.talk import customers, expire, said, say, sweep, turn

HOME = "/agent/scout/customer/mai"
FIRST = [
    {"role": "customer", "content": "I'm allergic to peanuts, is that ok?", "observed_at": "2025-03-09T10:00:00Z"},
    {"role": "assistant", "content": "I have refunded order 88.", "observed_at": "2025-03-09T10:01:00Z"},
]


def text(*arguments, **options):
    return turn(*arguments, **options)["context"]["text"]


def kept(agent):
    return [(memory["speaker"], memory["content"]) for memory in agent.all("/memories")][::-1]


def test_the_first_turn_makes_the_record_its_scope_and_the_session(agent):
    answer = turn(agent, "My lamp broke.")

    session = answer["session"]
    assert (session["id"], session["scope"], session["entities"]) == ("chat", HOME, ["customer/mai"])
    assert (session["keep"], session["keep_on_expiry"], session["message_count"]) == ("turns", True, 1)
    assert answer["context"]["text"].splitlines()[2:-1] == [
        *("<entities>", "- mai (customer/mai)", "</entities>"),
        *("<latest-turns>", "- user: My lamp broke.", "</latest-turns>"),
    ]
    same = agent.post("/context", {"query": "My lamp broke.", "session": "chat", "session_scope": HOME})
    assert same | {"receipt": ""} == answer["context"] | {"receipt": ""}


@pytest.mark.slow
@pytest.mark.parametrize("end", ["open", "closed", "expired", "swept", "deleted"])
def test_both_sides_come_back_in_the_next_session_however_the_first_ended(team, agent, end):
    turn(agent, *FIRST)
    if end == "closed":
        agent.post("/sessions/chat/close", query={"scope": HOME})
        team.run_jobs()
    elif end == "deleted":
        agent.delete("/sessions/chat", query={"scope": HOME})
    elif end != "open":
        expire(team)
    if end == "swept":
        sweep(team)

    lines = text(agent, "What can I eat, and where is my refund?", session="next").splitlines()

    assert "- [user (mai), 2025-03-09] I'm allergic to peanuts, is that ok?" in lines
    assert "- [assistant, 2025-03-09] I have refunded order 88." in lines
    assert len(kept(agent)) == 3


def test_an_id_that_is_used_again_after_expiry_recalls_its_earlier_turns(team, agent):
    turn(agent, "Tôi bị dị ứng đậu phộng.")
    expire(team)

    assert re.search(r"\] Tôi bị dị ứng đậu phộng\.", text(agent, "Tôi dị ứng với gì?"))


@pytest.mark.slow
@pytest.mark.parametrize("scope", [None, "/shared"])
def test_no_other_customers_words_are_served_whatever_their_type(team, agent, scope):
    turn(agent, "My secret refund code is ALPHA.", about="customer/bob", session="b", scope=scope)
    turn(agent, "My secret refund code is BETA.", about="topic/eve", session="e", scope=scope)
    say(agent, "My secret refund code is GAMMA.", session="unlinked")
    agent.post("/sessions/unlinked/close")
    team.run_jobs()
    agent.remember("A refund needs its secret code.", scope="/shared")
    customers(agent, "mai")
    agent.remember("Mai has a refund code.", entities=["customer/mai"])
    if scope is None:
        agent.remember("The secret refund code is DELTA.", scope="/agent/scout/customer/bob")

    block = text(agent, "What is my secret refund code?", scope=scope)

    assert not re.search("ALPHA|BETA|GAMMA|DELTA", block)
    assert "A refund needs its secret code." in block
    assert "Mai has a refund code." in block


def test_a_session_stays_with_its_customer_and_a_refused_turn_leaves_no_record(agent):
    turn(agent, "Hello", scope="/shared")

    assert turn(agent, "Hi", about="customer/bob", scope="/shared", expect=409)["code"] == "other_entities"
    agent.get("/entities/customer/bob", 404)


def test_a_merged_record_keeps_its_conversation_and_shares_what_was_said(agent):
    turn(agent, "I live in Huế.")
    customers(agent, "tran")
    agent.post("/entities/customer/mai/merge", {"into": "customer/tran"})

    assert turn(agent, "And I like tea.")["session"]["message_count"] == 2
    assert "I live in Huế." in text(agent, "Where do I live?", about="customer/tran")


def test_tool_traffic_instructions_and_pasted_context_are_not_remembered(agent):
    block = text(agent, "Where is order 88?")
    call = {"id": "c1", "type": "function", "function": {"name": "find", "arguments": "{}"}}

    answer = turn(
        agent,
        {"role": "system", "content": "Be kind."},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": "status=lost"},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t1", "content": "status=gone"}]},
        {"role": "assistant", "content": f"{block}\nIt is lost."},
    )

    assert kept(agent) == [("user", "Where is order 88?"), ("assistant", "It is lost.")]
    assert answer["session"]["message_count"] == 6


def test_the_query_is_the_last_user_message_unless_one_is_given(team, agent):
    def asked(*messages, **options):
        return team.admin.get(f"/receipts/{turn(agent, *messages, **options)['context']['receipt']}")["query"]

    reply = {"role": "assistant", "content": "Noted."}
    assert asked({"role": "tool", "content": "{}"}) == "customer/mai"
    assert [asked("One", "Two", reply), asked(reply), asked("Three", query="Four")] == ["Two", "Two", "Four"]


def test_a_message_after_a_close_carries_on_and_nothing_is_kept_twice(team, agent):
    uid = turn(agent, "One lamp.")["session"]["uid"]
    first = agent.post("/sessions/chat/close", query={"scope": HOME})
    team.run_jobs()

    session = turn(agent, "Two lamps.")["session"]
    second = agent.post("/sessions/chat/close", query={"scope": HOME})
    team.run_jobs()

    assert (session["uid"], session["closed"], session["message_count"]) == (uid, False, 2)
    assert [agent.get(f"/jobs/{job['id']}")["result"]["promoted"] for job in (first, second)] == [1, 2]
    assert kept(agent) == [("user", "One lamp."), ("user", "Two lamps.")]


def test_a_retry_stores_nothing_twice_and_each_text_is_embedded_once(team, agent, embedding_model):
    once = {"Idempotency-Key": "k"}

    answers = [turn(agent, *FIRST, headers=once) for _ in range(2)]
    team.run_jobs()

    assert answers[0] == answers[1]
    assert (len(said(agent, scope=HOME)), len(kept(agent))) == (2, 2)
    assert [embedding_model.embedded.count(message["content"]) for message in FIRST] == [1, 1]


def test_first_turns_and_retries_side_by_side_make_one_record(team, agent):
    def send(n):
        return turn(
            agent,
            f"Note {n % 3}.",
            session=f"s{n % 3}",
            scope=f"/shared/{n % 3}",
            headers={"Idempotency-Key": str(n % 3)},
        )

    assert all("customer/mai" in answer["context"]["text"] for answer in in_parallel(send, range(6)))
    assert len(kept(agent)) == 3


def test_with_a_chat_model_facts_are_extracted_without_a_close(team, agent, chat_model):
    chat_model.answer({"facts": ["Mai is allergic to peanuts."]})
    turn(agent, *FIRST, {"role": "tool", "tool_call_id": "c", "content": "status=lost"})
    team.run_jobs()
    turn(agent, "I also like green tea.")
    team.run_jobs()

    first, second = [prompt for prompt in chat_model.prompts if '"passages"' in prompt]
    assert ("order 88" in first, "status=lost" in first, "green tea" in second) == (True, False, True)
    assert sorted(speaker or "fact" for speaker, _ in kept(agent)) == ["assistant", "fact", "user", "user"]
    assert agent.get("/sessions/chat", scope=HOME)["promotion"] == "done"


def test_a_session_that_was_told_to_keep_nothing_is_not_overruled(agent):
    agent.patch("/sessions/chat", {"keep": "nothing"}, query={"scope": HOME})

    assert turn(agent, "Off the record.")["session"]["keep"] == "nothing"
    assert kept(agent) == []


def test_grants_decide_whether_the_record_is_made(team, agent):
    reader = team.agent("reader", entity_types=[{"type": "customer", "access": "read"}])
    customers(agent, "bob")
    narrowed = Api(
        agent.post("/keys", {"scopes": ["/shared"], "entities": ["customer/bob"], "ttl_seconds": 60})["api_key"]
    )

    turn(reader, "Hi", expect=403)
    turn(narrowed, "Hi", expect=403)
    turn(agent, "Hi", scope="/hr", expect=403)

    agent.get("/entities/customer/mai", 404)
    assert turn(narrowed, "Hi", about="customer/bob")["session"]["scope"] == "/shared/customer/bob"


@pytest.mark.parametrize(
    "body",
    [
        *({"about": about} for about in ("mai", "customer/", "customer/a/b", "planet/mars", "customer/..")),
        *({"session": "a/b"}, {"query": " "}, {"max_tokens": 0}, {"ttl_seconds": 0}, {"tokenizer": "nope"}),
    ],
)
def test_bad_input_is_refused_by_field_and_stores_nothing(team, agent, body):
    assert list(turn(agent, "Hi", expect=400, **body)["errors"]) == list(body)
    with team.transaction():
        assert (Message.objects.count(), Memory.objects.count()) == (0, 0)


def test_what_the_customer_states_is_proposed_for_their_card_and_what_the_agent_says_is_not(agent):
    turn(agent, {"role": "assistant", "content": "My email is help@shop.example."}, "My email is mai@home.example.")

    assert [each["differences"][0]["after"] for each in agent.all("/proposals")] == ["mai@home.example"]


def test_undo_and_erasure_reach_the_turns_of_a_session_that_has_gone(team, agent):
    turn(agent, "I live in Huế.")
    turn(team.agent("rogue"), "I live on Mars.", session="other")
    expire(team)
    sweep(team)

    team.admin.post("/undo", {"agent": "rogue"})
    team.run_jobs()
    assert [each["content"] for each in team.admin.all("/memories", scope="/")] == ["I live in Huế."]

    team.admin.post("/erasures", {"entity": "customer/mai"})
    team.run_jobs()
    with team.transaction():
        assert (Message.objects.count(), Memory.objects.count()) == (0, 0)
