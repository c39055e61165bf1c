from datetime import timedelta

from django.utils import timezone

from rollbook_core.audit.models import Event, Receipt
from rollbook_core.audit.tasks import drop_old_receipts


def test_a_write_leaves_an_event_with_its_request_id(team, agent):
    response = agent.send("POST", "/memories", {"content": "x"}, headers={"X-Request-Id": "chosen by the caller"})

    [event] = team.events(target=response.json()["id"])

    assert (event["actor"], event["action"], event["outcome"]) == ("scout", "memory.created", "ok")
    assert event["request_id"] == response["X-Request-Id"] != "chosen by the caller"


def test_a_write_whose_event_fails_is_not_stored(agent, monkeypatch):
    monkeypatch.setattr("memory_app.services.saving.record", lambda *_: 1 / 0)

    agent.post("/memories", {"content": "x"}, 500)

    assert agent.all("/memories") == []


def test_a_job_that_is_refused_leaves_an_event(team, agent):
    agent.post("/sessions/chat/messages", {"messages": [{"role": "user", "content": "I live in Hanoi, by the lake."}]})
    response = agent.send("POST", "/sessions/chat/close")
    team.admin.delete("/agents/scout")

    team.run_jobs()

    [event] = team.events(action="job.failed", request_id=response["X-Request-Id"])
    assert (event["target"], event["outcome"], event["code"]) == (response.json()["id"], "denied", "forbidden")


def test_events_hold_no_users_text(team):
    agent = team.agent("marker", write=["/marker"], description="marker")
    memory = agent.remember("marker", source="marker", categories=["marker"], metadata={"marker": 1})
    agent.patch(f"/memories/{memory['id']}", {"metadata": {"marker": 2}})
    agent.patch(f"/memories/{memory['id']}", {"marker": 1}, 400)
    agent.post("/memories", {"content": "marker", "scope": "/other/marker"}, 403)
    agent.get("/memories/marker", 404)

    with team.transaction():
        events = list(Event.objects.filter(actor__name="marker").values())

    assert [event["outcome"] for event in events].count("denied") == 3
    assert "marker" not in str(events)


def test_the_trail_is_for_admins_filters_and_pages_newest_first(team, other_team, agent):
    ids = [agent.remember(f"note {n}")["id"] for n in range(3)]
    agent.get("/audit", 403)

    events = team.events(actor="scout", action="memory.created", limit=2)

    assert [event["target"] for event in events] == ids[::-1]
    assert team.events(since=events[1]["at"], until=events[1]["at"]) == [events[1]]
    assert [event["action"] for event in team.events(outcome="denied")] == ["audit.read"]
    assert other_team.events(actor="scout") == []


def test_receipts_go_after_their_retention(team, agent):
    agent.remember("x")
    old, new = (agent.post("/memories/recall", {"query": "x"})["receipt"] for _ in range(2))
    with team.transaction():
        Receipt.objects.filter(public_id=old).update(at=timezone.now() - timedelta(days=91))

    drop_old_receipts(team.system)

    assert [receipt["id"] for receipt in team.admin.all("/receipts")] == [new]
