"""Retries, time-outs and odd answers. Faults come from a loopback server, at times in front of the real one."""

import asyncio
import copy
import time
from socket import create_server

import httpx2
import pytest
from rollbook_client import (
    AsyncRollbook,
    Invalid,
    NotFound,
    RateLimited,
    Rollbook,
    RollbookError,
    Unauthorized,
    Unavailable,
)

from tests.loopback import LoopbackServer, Reply

HANG_UP = Reply(raw=True)
ME = {"tenant": "t", "name": "a", "admin": False, "home_scope": None, "scopes": []}


def refusal(status, **headers):
    return Reply.json({"code": "refused", "detail": "Later."}, status=status, headers=headers)


@pytest.fixture
def front():
    with LoopbackServer() as server:
        yield server


@pytest.fixture
def client(front):
    with Rollbook(front.url("/api/v1/"), "rb_key") as client:
        yield client


@pytest.fixture
def pauses(monkeypatch):
    monkeypatch.setattr(time, "sleep", (taken := []).append)
    return taken


@pytest.mark.parametrize("awaited", [False, True])
def test_a_write_whose_answer_is_lost_is_sent_again_and_applied_once(front, server, key, agent, awaited):
    def forward(request):
        answer = httpx2.post(server.url + request.path, content=request.body, headers=dict(request.headers))
        return Reply(answer.content, answer.status_code)

    async def add():
        async with AsyncRollbook(front.url()) as client:
            return await client.session("s").add("user", "Once.")

    front.script("/api/v1/sessions/s/messages", lambda request: forward(request) and HANG_UP, forward)
    added = asyncio.run(add()) if awaited else Rollbook(front.url()).session("s").add("user", "Once.")
    assert len(front.requests) == 2
    assert agent.session("s").messages() == [added]


@pytest.mark.parametrize("rotating", [False, True])
def test_a_new_key_whose_answer_is_lost_still_reaches_its_maker(front, server, admin, unique, rotating):
    def forward(request):
        answer = httpx2.post(server.url + request.path, content=request.body, headers=dict(request.headers))
        return Reply(answer.content, answer.status_code)

    me = admin.request("POST", "agents", {"name": unique, "admin": True})
    path = f"agents/{unique}/keys" + f"/{me['keys'][0]['id']}/rotate" * rotating
    front.script(f"/api/v1/{path}", lambda request: forward(request) and HANG_UP, forward)
    made = Rollbook(front.url(), me["api_key"]).request("POST", path, {})
    keys = Rollbook(server.url, made["api_key"]).request("GET", f"agents/{unique}")["keys"]
    assert (len(front.requests), len(keys)) == (2, 2)


@pytest.mark.parametrize("fault", [HANG_UP, refusal(503), Reply(status=502)])
def test_a_write_that_the_server_cannot_replay_is_not_sent_again(front, client, fault):
    front.script("/api/v1/sessions/s/messages/last", fault)
    with pytest.raises(Unavailable):
        client.session("s").pop()
    assert len(front.requests) == 1


def test_any_request_is_sent_again_after_the_wait_that_a_429_asks_for(front, client, pauses):
    front.script("/api/v1/sessions/s", refusal(429, **{"Retry-After": "7"}), Reply(status=204))
    client.session("s").delete()
    assert (pauses, len(front.requests)) == ([7], 2)


@pytest.mark.parametrize("wait", ["3600", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_a_long_wait_is_left_to_the_caller(front, client, pauses, wait):
    front.script("/api/v1/me", refusal(429, **{"Retry-After": wait}))
    with pytest.raises(RateLimited) as error:
        client.me()
    assert error.value.retry_after >= 3600
    assert pauses == []


def test_a_server_that_is_down_is_tried_again_with_growing_pauses(pauses):
    with create_server(("127.0.0.1", 0)) as probe:
        url = f"http://127.0.0.1:{probe.getsockname()[1]}"
    with pytest.raises(Unavailable, match=url):
        Rollbook(url, "rb_key").session("s").delete()
    assert len(pauses) == 3
    assert pauses == sorted(pauses)


def test_a_slow_answer_times_out_unless_it_is_to_a_batch(front):
    for route in ("me", "memories/batch"):
        front.script(f"/api/v1/{route}", Reply.json({"results": []}, delay=0.5))
    with Rollbook(front.url(), "rb_key", timeout=0.1, retries=0) as client:
        with pytest.raises(Unavailable, match="Timeout"):
            client.me()
        assert client.remember_many(["One."]) == []


@pytest.mark.parametrize("answer", [Reply("<html>"), Reply("<html>", status=404), Reply.redirect("/login")])
def test_an_answer_from_another_program_is_not_taken_for_an_empty_session(front, client, answer):
    front.script("/api/v1/sessions/s/messages", answer)
    with pytest.raises(RollbookError, match="Check the URL") as error:
        client.session("s").messages()
    assert not isinstance(error.value, NotFound)


def test_fields_from_a_newer_server_are_kept(front, client):
    front.script("/api/v1/me", Reply.json(ME | {"colour": "green"}))
    assert client.me().colour == "green"


def test_paging_stays_on_the_clients_own_server(front, client):
    with LoopbackServer() as elsewhere:
        pages = [{"results": [], "next": elsewhere.url("/memories?cursor=a%2Bb")}, {"results": [], "next": None}]
        front.script("/api/v1/memories", *map(Reply.json, pages))
        assert list(client.memories()) == elsewhere.requests == []
    assert front.requests[1].path.endswith("cursor=a%2Bb")


@pytest.mark.parametrize(
    "call",
    [
        lambda client: client.session("a/messages/last"),
        lambda client: client.get(".."),
        lambda client: client.entities.get("acme"),
        lambda client: client.entities.get("customer/"),
        lambda client: client.remember_many("one string"),
        lambda client: client.recall("x", scopes="/shared"),
        lambda client: client.remember("x", importance=float("nan")),
        lambda client: client.remember("x", metadata={"a": object()}),
        lambda client: client.remember("\ud800"),
    ],
)
def test_what_cannot_be_sent_as_meant_is_refused_before_any_request(front, client, call):
    with pytest.raises(Invalid):
        call(client)
    assert front.requests == []


def test_an_empty_key_does_not_fall_back_on_the_environment(monkeypatch):
    monkeypatch.setenv("ROLLBOOK_API_KEY", "rb_admin")
    with pytest.raises(Unauthorized, match="ROLLBOOK_API_KEY"):
        Rollbook(api_key="")


def test_a_client_survives_a_deep_copy_and_never_shows_its_key(client):
    assert copy.deepcopy({"client": client})["client"] is client
    assert "rb_key" not in repr(client)
