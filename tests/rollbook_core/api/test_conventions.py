import json

import pytest
from django.db import OperationalError
from django.test import Client

from tests.cast import Api, in_parallel


def test_a_key_is_taken_from_either_header(agent):
    assert Client().get("/api/v1/me", headers={"X-Api-Key": agent.key}).json() == agent.get("/me")


def test_a_missing_or_wrong_key_gets_a_problem(agent):
    for key in ("", "rb_nonsense", agent.key[:-1] + "x", "rb_é\x00"):
        response = Api(key).send("GET", "/me")
        assert (response.status_code, response["Content-Type"]) == (401, "application/problem+json")
        assert (response.json()["code"], response["WWW-Authenticate"]) == ("unauthorized", "Bearer")


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"{nope", 400, "not valid JSON"),
        (b'{"content": "\xff"}', 400, "UTF-8"),
        (b"[]", 400, "JSON object"),
        (b"null", 400, "JSON object"),
        (b'{"content": "x", "importance": NaN}', 400, "finite"),
        (b'{"content": "x", "metadata": {"a": 1e999}}', 400, "finite"),
        (b'{"content": "x", "metadata": {"a": ' + b"[" * 31 + b"]" * 31 + b"}}", 400, "32 levels"),
        (b"[" * 100_000, 400, "32 levels"),
        (b" " * (10 * 2**20 + 1), 413, "at most"),
    ],
    ids=range(9),
)
def test_a_bad_body_is_refused_with_its_cause(agent, body, status, cause):
    assert cause in agent.post("/memories", body, status)["detail"]


def test_wrong_routes_methods_and_content_types_get_problems_too(agent):
    form = Client().post("/api/v1/memories", {"content": "x"}, headers={"X-Api-Key": agent.key})

    assert (form.status_code, "application/json" in form.json()["detail"]) == (415, True)
    assert "trailing slash" in agent.get("/memories/", 404)["detail"]
    assert agent.put("/memories", {}, 405)["code"] == "method_not_allowed"
    agent.get("/memories/a%00b", 400)


@pytest.mark.parametrize(
    "query",
    [{"scpoe": "/a"}, {"scope": ""}, {"author": ["a", "b"]}, {"author": "\x00"}, {"limit": 501}, {"cursor": "x"}],
)
def test_no_part_of_a_query_string_is_ignored(agent, query):
    assert list(agent.get("/memories", 400, **query)["errors"]) == list(query)


def test_a_lost_database_gets_503_and_a_bug_500_without_its_details(agent, monkeypatch):
    def failing(error):
        def fail(*_, **__):
            raise error

        monkeypatch.setattr("memory_app.api.memories.remember", fail)
        return agent.send("POST", "/memories", {"content": "x"})

    away, bug = failing(OperationalError()), failing(KeyError("inner"))

    assert (away.status_code, away["Retry-After"], bug.status_code) == (503, "5", 500)
    assert bug["X-Request-Id"] in bug.json()["detail"]
    assert "inner" not in bug.text


def once(agent, body, key="k"):
    return agent.send("POST", "/memories", {"thread": "t", **body}, headers={"Idempotency-Key": key})


def test_an_idempotency_key_replays_the_first_answer_for_one_api_key_and_one_body(team, agent):
    first, again = once(agent, {"content": "a"}), once(agent, {"content": "a"})

    assert (again.status_code, again.content, again["ETag"]) == (201, first.content, '"1"')
    assert once(agent, {"content": "b"}).json()["code"] == "idempotency_conflict"
    assert once(team.admin, {"content": "b"}).status_code == 201
    assert len(agent.all("/memories")) == 1


def test_parallel_retries_write_once(team, agent):
    answers = in_parallel(lambda _: once(agent, {"content": "a"}), range(10))

    assert len({(answer.status_code, answer.content) for answer in answers}) == 1
    assert len(agent.all("/memories")) == len(team.events(actor="scout")) == 1


def test_a_write_whose_answer_cannot_be_stored_is_rolled_back(agent, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr("rollbook_core.api.models.Reply.save", lambda reply: 1 / 0)
        assert once(agent, {"content": "a"}).status_code == 500

    assert agent.all("/memories") == []
    assert once(agent, {"content": "a"}).status_code == 201


def test_an_answer_with_a_secret_is_never_replayed(team, agent):
    keys = [team.admin.post("/agents/scout/keys", headers={"Idempotency-Key": "k"})["api_key"] for _ in range(2)]

    assert keys[0] != keys[1]


def test_the_schema_needs_no_key(database):
    assert "/api/v1/memories/recall" in json.loads(Client().get("/api/v1/schema").content)["paths"]
