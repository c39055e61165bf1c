from datetime import datetime, timedelta

import pytest
from django.utils import timezone

from memory_app.models import Message, MessageVersion, Session, SessionVersion
from rollbook_core.search.models import Entry, Partition, Posting, Vector
from tests.cast import in_parallel
from tests.talk import customers, expire, said, say, sweep


def seconds_left(session):
    return (datetime.fromisoformat(session["expires_at"]) - timezone.now()).total_seconds()


def rows_left(team):
    tables = (Session, SessionVersion, Message, MessageVersion, Partition, Entry, Posting, Vector)
    with team.transaction():
        return [table.__name__ for table in tables if table.objects.exists()]


def test_each_write_renews_the_last_lifetime_given_and_a_read_does_not(team, agent):
    assert seconds_left(say(agent, "One")) == pytest.approx(86_400, abs=60)
    say(agent, "Two", ttl_seconds=3_600)
    writes = [
        lambda: say(agent, "Three"),
        lambda: agent.patch("/sessions/chat", {}),
        lambda: agent.delete("/sessions/chat/messages/last", 200),
    ]
    for write in writes:
        with team.transaction():
            Session.objects.update(expires_at=timezone.now() + timedelta(seconds=100))
        assert seconds_left(agent.get("/sessions/chat")) <= 100
        write()
        assert seconds_left(agent.get("/sessions/chat")) == pytest.approx(3_600, abs=60)


@pytest.mark.parametrize("seconds", [0, -1, 365 * 86_400 + 1, 1.5, "60"])
def test_a_lifetime_out_of_range_is_refused(agent, seconds):
    assert "ttl_seconds" in say(agent, "Hi", ttl_seconds=seconds, expect=400)["errors"]


def test_variables_merge_as_versions_and_renewing_is_no_update(team, agent):
    uid = say(agent, "Hi")["uid"]
    agent.patch("/sessions/chat", {"variables": {"step": 1, "cart": {"lamp": 2}, "coupon": "X"}})
    agent.patch("/sessions/chat", {"variables": {"step": True, "coupon": None}})
    agent.patch("/sessions/chat", {"variables": {"step": True}})

    session = agent.patch("/sessions/chat", {"ttl_seconds": 60})

    assert (session["variables"], session["version"]) == ({"step": True, "cart": {"lamp": 2}}, 3)
    assert [len(version["variables"]) for version in agent.all("/sessions/chat/history")] == [0, 3, 2]
    assert [e["action"] for e in team.events(target=uid)] == ["session.updated", "session.updated", "session.created"]
    assert "cart" not in str(team.events())


def test_a_stale_write_of_variables_is_refused(agent):
    agent.patch("/sessions/chat", {"variables": {"step": 1}})
    agent.patch("/sessions/chat", {"variables": {"step": 2}}, headers={"If-Match": '"1"'})

    agent.patch("/sessions/chat", {"variables": {"step": 9}}, 412, headers={"If-Match": '"1"'})

    assert agent.get("/sessions/chat")["variables"] == {"step": 2}


def test_parallel_writers_keep_every_variable(agent):
    in_parallel(lambda n: agent.patch("/sessions/chat", {"variables": {f"v{n}": n}}), range(10))

    assert agent.get("/sessions/chat")["variables"] == {f"v{n}": n for n in range(10)}


def test_variables_can_come_before_the_first_message_and_its_entities(agent):
    customers(agent, "acme")
    agent.patch("/sessions/chat", {"ttl_seconds": 60}, 404)
    agent.patch("/sessions/chat", {"variables": {"language": "vi"}})

    session = say(agent, "Chào", entities=["customer/acme"])

    assert (session["variables"], session["entities"]) == ({"language": "vi"}, ["customer/acme"])


def test_variables_cannot_grow_past_the_limit(agent):
    agent.patch("/sessions/chat", {"variables": {"a": "x" * 600_000}})

    assert "variables" in agent.patch("/sessions/chat", {"variables": {"b": "x" * 600_000}}, 400)["errors"]


def test_an_expired_session_is_missing_before_the_sweep(team, agent):
    say(agent, "Hi")
    expire(team)

    agent.get("/sessions/chat", 404)
    agent.get("/sessions/chat/messages", 404)
    agent.post("/sessions/chat/recall", {"query": "Hi"}, 404)
    agent.post("/sessions/chat/close", None, 404)
    agent.patch("/sessions/chat", {"ttl_seconds": 60}, 404)
    agent.delete("/sessions/chat/messages/last", 404)
    agent.delete("/sessions/chat", 404)
    assert agent.all("/sessions") == []


def test_a_write_to_an_expired_session_starts_a_fresh_one(team, agent):
    customers(agent, "acme")
    old = say(agent, "An old lamp.", entities=["customer/acme"], ttl_seconds=60)
    agent.patch("/sessions/chat", {"variables": {"step": 3}})
    expire(team)

    new = say(agent, "A new day.")

    assert new["uid"] != old["uid"]
    assert (new["variables"], new["entities"], new["ttl_seconds"]) == ({}, [], 86_400)
    assert [hit["content"] for hit in agent.post("/sessions/chat/recall", {"query": "lamp"})["results"]] == said(agent)
    assert said(agent) == ["A new day."]


def test_deleting_a_session_leaves_no_row_of_it(team, agent):
    uid = say(agent, "One lamp.", "Two lamps.")["uid"]
    agent.delete("/sessions/chat/messages/last", 200)

    agent.delete("/sessions/chat")

    assert rows_left(team) == []
    assert team.events(target=uid)[0]["action"] == "session.deleted"


def test_the_sweep_removes_only_what_has_expired(team, agent):
    uid = say(agent, "Old.")["uid"]
    say(agent, "Alive.", session="live")
    expire(team)

    sweep(team)

    assert said(agent, "live") == ["Alive."]
    assert team.events(target=uid)[0]["action"] == "session.expired"
    expire(team, "live")
    sweep(team)
    assert rows_left(team) == []
