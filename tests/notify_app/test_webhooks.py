from datetime import timedelta

import pytest
from django.utils import timezone
from standardwebhooks import Webhook, WebhookVerificationError

from notify_app.models import Delivery, EventType
from notify_app.services import delivering
from notify_app.services.webhooks import reencrypt_secrets
from rollbook_core.audit.sealing import seal_tenant
from rollbook_core.tenants.jobs.models import Ticket
from tests.loopback import LoopbackServer, Reply

LAN = {"type": "customer", "key": "lan", "name": "Nguyễn Thị Lan"}


@pytest.fixture
def receiver(settings):
    with LoopbackServer() as server:
        settings.ALLOWED_PRIVATE_HOSTS = [server.host]
        yield server


@pytest.fixture
def register(team, receiver):
    def make(*replies, events=EventType.values, path="/hook"):
        url = receiver.script(path, *replies or [Reply(status=204)])
        return team.admin.post("/webhooks", {"url": url, "events": events}, 201)

    return make


def work(team):
    for _ in range(2):
        seal_tenant(team.tenant.id)
        team.run_jobs()


def later(team):
    """As when the next try has come due."""
    with team.transaction():
        Delivery.objects.filter(status="pending").update(next_try_at=timezone.now())
    delivering.tend_deliveries(team.system)
    team.run_jobs(within=timedelta(minutes=1))


def log(team, hook, **query):
    return team.admin.all(f"/webhooks/{hook['id']}/deliveries", **query)


def verified(hook, receiver):
    return [Webhook(hook["secret"]).verify(each.body, dict(each.headers)) for each in receiver.requests]


def test_events_arrive_signed_with_ids_that_can_be_read_and_no_text(team, agent, register, receiver):
    hook = register()
    team.admin.post("/entities", LAN)
    proposal = agent.post("/entities/customer/lan/proposals", {"attributes": {"tier": "vàng"}})
    agent.patch("/entities/customer/lan", {"name": "Refused"}, 403)
    team.admin.post(f"/proposals/{proposal['id']}/accept")
    team.admin.post("/entities/customer/lan/transfer", {"owner": "scout"})
    work(team)

    told = verified(hook, receiver)
    assert sorted(each["type"] for each in told) == [
        "entity.created", "entity.updated", "entity.updated", "proposal.accepted", "proposal.created"
    ]  # fmt: skip
    assert told[1]["data"]["id"] == proposal["id"]
    assert agent.get(f"/entities/{told[0]['data']['id']}")["name"] == LAN["name"]
    team.agent("outsider", entity_types=[]).get(f"/entities/{told[0]['data']['id']}", 404)
    assert not any(word in str(told) for word in ("Lan", "vàng", "tier", "scout", "customer"))
    assert {each["status"] for each in log(team, hook)} == {"delivered"}
    assert hook["secret"] not in str(team.admin.get("/webhooks"))


def test_documents_jobs_and_erasures_are_told(team, register, receiver):
    team.admin.post("/entities", LAN)
    hook = register()
    team.admin.post("/collections", {"name": "faq"})
    ready = team.admin.post("/collections/faq/documents", {"title": "Tea", "text": "Tea is at four."})
    failed = team.admin.post("/collections/faq/documents", {"url": receiver.url("/missing")})
    erasure = team.admin.post("/erasures", {"entity": "customer/lan"})
    work(team)

    told = [each.json() for each in receiver.requests if each.path == "/hook"]
    assert {(each["type"], each["data"]["id"]) for each in told} >= {
        ("document.ready", ready["id"]),
        ("document.failed", failed["id"]),
        ("erasure.completed", erasure["id"]),
        ("job.finished", erasure["id"]),
    }
    assert {each["type"] for each in told} & {"entity.created", "entity.erased"} == {"entity.erased"}
    work(team)
    assert len(log(team, hook)) == len(told)


def test_only_chosen_events_of_the_own_tenant_are_sent(team, other_team, register, receiver):
    register(events=["entity.updated"])
    for each in (team, other_team):
        each.admin.post("/entities", LAN)
        each.admin.patch("/entities/customer/lan", {"name": "Lan"})
        work(each)
    assert [each.json()["data"]["version"] for each in receiver.requests] == [2]


def test_a_failure_is_tried_again_under_one_id_then_given_up_and_can_be_resent(team, register, receiver):
    hook = register(Reply(status=500))
    team.admin.post("/entities", LAN)
    work(team)
    assert [(each["status"], each["tries"], each["http_status"]) for each in log(team, hook)] == [("pending", 1, 500)]
    later(team)
    team.run_jobs(within=timedelta(minutes=1))
    assert len(receiver.requests) == 2
    for _ in delivering.WAITS:
        later(team)
    [delivery] = log(team, hook, status="failed")
    assert delivery["tries"] == len(receiver.requests) == 10

    receiver.script("/hook", Reply())
    team.admin.post(f"/webhooks/{hook['id']}/deliveries/{delivery['id']}/resend")
    work(team)
    assert (log(team, hook)[0]["status"], team.admin.get(f"/webhooks/{hook['id']}")["failures"]) == ("delivered", 0)
    assert {each.headers["webhook-id"] for each in receiver.requests} == {delivery["id"]}


def test_a_hanging_endpoint_costs_one_try_in_a_queue_of_its_own(team, register, receiver, monkeypatch):
    monkeypatch.setattr(delivering, "ANSWER_SECONDS", 0.5)
    dead, alive = register(Reply(delay=600), path="/dead"), register()
    for key in "abc":
        team.admin.post("/entities", LAN | {"key": key})
    work(team)
    assert [each["status"] for each in log(team, alive)] == ["delivered"] * 3
    assert [each["tries"] for each in log(team, dead)] == [0, 0, 1]
    assert set(Ticket.objects.filter(tenant=team.tenant).values_list("queue", flat=True)) == {"outgoing"}

    with team.transaction():
        Delivery.objects.update(queued_at=timezone.now() - timedelta(days=5))
    delivering.tend_deliveries(team.system)
    assert {each["status"] for each in log(team, dead)} == {"failed"}


def test_a_redirect_is_not_followed_and_a_410_switches_off(team, register, receiver):
    hook = register(Reply.redirect("/elsewhere", status=307), Reply(status=410))
    team.admin.post(f"/webhooks/{hook['id']}/test")
    work(team)
    assert "final URL" in log(team, hook)[0]["error"]
    later(team)
    assert [each.path for each in receiver.requests] == ["/hook", "/hook"]
    assert "switched off" in team.admin.post(f"/webhooks/{hook['id']}/test", None, 409)["detail"]


def test_the_guard_holds_when_registering_and_when_sending(team, agent, register, receiver, settings):
    hook = register()
    agent.get("/webhooks", 403)
    settings.ALLOWED_PRIVATE_HOSTS = []
    body = {"url": hook["url"], "events": hook["events"]}
    assert team.admin.post("/webhooks", body, 400)["code"] == "private_address"
    team.admin.post(f"/webhooks/{hook['id']}/test")
    work(team)
    assert "ROLLBOOK_ALLOWED_PRIVATE_HOSTS" in log(team, hook)[0]["error"]
    assert receiver.requests == []


def test_a_new_secret_signs_and_outlives_the_servers_key(team, register, receiver, settings):
    old = register()
    new = team.admin.post(f"/webhooks/{old['id']}/rotate")
    settings.ENCRYPTION_KEYS = ["newer", *settings.ENCRYPTION_KEYS]
    assert reencrypt_secrets(actor=team.system) == []
    settings.ENCRYPTION_KEYS = ["newer"]
    team.admin.post(f"/webhooks/{old['id']}/test")
    work(team)
    assert [each["type"] for each in verified(new, receiver)] == ["webhook.test"]
    with pytest.raises(WebhookVerificationError):
        verified(old, receiver)
