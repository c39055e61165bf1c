"""What a session keeps, and the shapes in which its messages may come."""

import pytest

from tests.talk import expire, say, sweep

STATEMENT, QUESTION, REPLY = "I live in Huế.", "Where is my parcel?", "I have refunded order 88."
TALK = [f"{STATEMENT} {QUESTION}", {"role": "assistant", "content": REPLY}]
KEPT = {"nothing": [], "statements": [STATEMENT], "turns": [TALK[0], REPLY]}
CALL = {"id": "c1", "type": "function", "function": {"name": "find", "arguments": "{}"}}
PHOTO = {"type": "image_url", "image_url": {"url": "https://shop.example/lamp.png"}}


def remembered(agent):
    return [memory["content"] for memory in agent.all("/memories")][::-1]


@pytest.mark.slow
@pytest.mark.parametrize("keep", KEPT)
@pytest.mark.parametrize("on_expiry", [False, True])
@pytest.mark.parametrize("end", ["close", "expire"])
def test_an_ending_keeps_what_was_chosen(team, agent, keep, on_expiry, end):
    say(agent, *TALK, keep=keep, keep_on_expiry=on_expiry)
    assert remembered(agent) == (KEPT[keep] if keep == "turns" and on_expiry else [])

    if end == "close":
        agent.post("/sessions/chat/close")
    expire(team)
    for _ in range(2):
        sweep(team)
        team.run_jobs()

    assert remembered(agent) == (KEPT[keep] if end == "close" or on_expiry else [])
    assert {memory["author"] for memory in agent.all("/memories")} <= {"scout"}


def test_by_default_a_session_that_expires_keeps_nothing(team, agent):
    session = say(agent, *TALK)
    expire(team)
    sweep(team)
    team.run_jobs()

    assert (session["keep"], session["keep_on_expiry"], remembered(agent)) == ("statements", False, [])


def test_a_later_choice_keeps_the_earlier_turns_without_embedding_them_again(team, agent, embedding_model):
    say(agent, *TALK)
    say(agent, "Another talk.", session="other")

    agent.patch("/sessions/chat", {"keep": "turns", "keep_on_expiry": True})
    agent.post("/sessions/other/close", {"keep": "turns"})
    team.run_jobs()

    assert remembered(agent) == [*KEPT["turns"], "Another talk."]
    assert embedding_model.embedded.count(REPLY) == 1
    assert [version["keep"] for version in agent.all("/sessions/chat/history")] == ["statements", "turns"]
    agent.post("/sessions/other/close", {"keep": "nothing"}, 409)


def test_taking_a_message_back_forgets_its_turn(agent):
    say(agent, *TALK, keep="turns", keep_on_expiry=True)

    agent.delete("/sessions/chat/messages/last", 200)

    assert remembered(agent) == TALK[:1]


@pytest.mark.parametrize("role", ["customer", "Client"])
def test_a_customers_statement_is_kept_as_theirs_with_the_date_that_it_was_said(team, agent, role):
    say(
        agent, {"role": role, "content": "I am allergic to peanuts, is that ok?", "observed_at": "2024-05-01T08:00:00Z"}
    )
    agent.post("/sessions/chat/close")
    team.run_jobs()

    block = agent.post("/context", {"query": "allergies"})["text"]
    assert "- [user, 2024-05-01] I am allergic to peanuts, is that ok?" in block


def test_a_close_that_finds_no_user_says_why_it_kept_nothing(team, agent):
    say(agent, STATEMENT, role="caller")
    job = agent.post("/sessions/chat/close")
    team.run_jobs()

    assert [notice["code"] for notice in agent.get(f"/jobs/{job['id']}")["result"]["notices"]] == ["no_user_turns"]


SHAPES = [
    ({"role": "assistant", "content": None, "tool_calls": [CALL], "refusal": None, "annotations": []}, ""),
    ({"role": "assistant", "content": None, "refusal": "I cannot."}, "I cannot."),
    ({"role": "tool", "tool_call_id": "c1", "content": ""}, ""),
    ({"role": "tool", "tool_call_id": "c1", "content": "x" * 40_000}, "x" * 32_000),
    (
        {"role": "user", "content": [{"type": "text", "text": "Look"}, PHOTO, {"type": "text", "text": "here"}]},
        "Look\nhere",
    ),
    ({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": "lost"}]}, ""),
    ({"type": "function_call", "call_id": "c1", "name": "find", "arguments": "{}"}, ""),
    (
        {
            **{"id": "msg_1", "type": "message", "role": "assistant", "stop_reason": "tool_use", "usage": {}},
            "content": [
                {"type": "thinking", "thinking": "Hm."},
                {"type": "text", "text": "Checking."},
                {"type": "tool_use", "id": "t", "name": "find", "input": {}},
            ],
        },
        "Checking.",
    ),
]


def test_the_messages_of_openai_and_anthropic_are_taken_as_they_are(agent):
    say(agent, *(message for message, _ in SHAPES))

    assert [(each["item"], each["content"]) for each in agent.get("/sessions/chat/messages")["results"]] == SHAPES


def test_a_photo_that_is_too_large_to_keep_does_not_cost_its_words(agent):
    photo = {"type": "image", "source": {"type": "base64", "data": "A" * 2_000_000}}

    [message] = say(agent, {"role": "user", "content": [photo, {"type": "text", "text": "It broke."}]})["results"]

    assert message["content"] == "It broke."
    assert message["item"]["content"][0]["source"]["data"] == "[2,000,000 characters left out]"


@pytest.mark.parametrize("content", [5, {"text": "Hi"}, [5], [{"type": "text"}], [{"type": ["text"]}], None])
def test_content_of_no_known_shape_is_refused(agent, content):
    assert list(say(agent, {"role": "user", "content": content}, expect=400)["errors"]) == ["messages.0.content"]
