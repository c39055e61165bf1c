import csv
import io
import json
import zipfile

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from governance_app.views import trail
from memory_app.models import Memory
from memory_app.services.saving import remove
from rollbook_core.audit.models import Event
from rollbook_core.audit.sealing import seal_tenant
from tests.browser import PHONE, assert_accessible


@pytest.fixture
def get(team):
    client = team.signed_in("admin")

    def get(path, status=200, **query):
        response = client.get(f"/t/{team.name}/{path}", query)
        assert response.status_code == status
        return response.getvalue().decode("utf-8-sig")

    return get


def test_the_csv_holds_every_matching_event_and_keeps_names_as_text(team, get, monkeypatch):
    monkeypatch.setattr(trail, "CSV_BATCH", 2)
    agent = team.agent("=主编")
    ids = [agent.remember(f"note {n}")["id"] for n in range(5)]
    today = f"{timezone.now():%Y-%m-%d}"

    rows = list(csv.DictReader(io.StringIO(get("audit/csv", action="memory", since=today, until=today))))

    assert [row["target"] for row in rows] == ids[::-1]
    assert {row["actor"] for row in rows} == {"'=主编"}
    assert len(team.events(action="audit.exported")) == 1


def test_a_bad_filter_is_refused_by_name(get):
    assert "since: Enter a valid date" in get("audit", 400, since="yesterday")
    assert "outcome" in get("audit/csv", 400, outcome="maybe")
    assert "No event matches" in get("audit", since="9999-12-31", until="9999-12-31")
    assert "Give a head" in get("audit/verify", 400, head="12")
    get("audit/events/evt_none", 404)


def test_an_event_shows_its_before_and_after_until_its_item_is_erased(team, agent, get):
    memory = agent.remember("<b>Price</b> 10")
    agent.patch(f"/memories/{memory['id']}", {"content": "<b>Price</b> 12"})
    agent.post("/entities", {"type": "customer", "key": "a", "name": "Acme", "attributes": {"tier": "gold"}})
    agent.patch("/entities/customer/a", {"attributes": {"tier": "silver"}})
    team.admin.patch("/agents/scout", {"description": "Finds things"})

    def page(action):
        return get(f"audit/events/{team.events(action=action)[0]['id']}")

    assert "<del>10</del>" in page("memory.updated")
    assert "<b>Price" not in page("memory.updated") + get("audit")
    assert "<del>gold</del>" in page("entity.updated")
    assert "<ins>Finds things</ins>" in page("agent.updated")
    with team.transaction():
        remove(team.system, Memory.objects.all(), "memory.erased")
    assert "has since been erased" in page("memory.updated")
    assert "Price" not in page("memory.updated") + get("audit")


def test_every_kind_of_event_has_a_page(team, agent, get):
    agent.post("/sessions/chat/messages", {"messages": [{"role": "user", "content": "Hello"}]})
    team.admin.post("/collections", {"name": "help"})
    team.admin.post("/collections/help/documents", {"title": "Refunds", "text": "Refunds take 10 days."})
    team.admin.post("/archive-rules", {"scope": "/old", "older_than_days": 30})
    team.admin.put("/store/items", {"namespace": ["notes"], "key": "a", "value": {"n": 1}})
    team.admin.post("/entities", {"type": "customer", "key": "a", "name": "Acme"})
    agent.post("/entities/customer/a/proposals", {"name": "ACME"})
    agent.get("/audit", 403)
    team.run_jobs()

    for event in team.events():
        assert event["action"] in get(f"audit/events/{event['id']}")
    assert "Refunds" in get("audit")


def test_the_verification_page_names_a_false_event(team, get):
    with team.transaction():
        false = Event.objects.create(actor=team.system.identity, action="memory.created")

    page = get("audit/verify", head="")

    assert "tampered with" in page
    assert f"audit/events/{false.public_id}" in page


def test_an_admin_follows_the_trail_verifies_it_and_exports(team, agent, browse):
    memory = agent.remember("The price is 10.")
    agent.patch(f"/memories/{memory['id']}", {"content": "The price is 12."})
    agent.get("/audit", 403)
    seal_tenant(team.tenant.id)

    page = browse("admin", "audit")
    page.get_by_label("Actor").select_option("scout")
    expect(page.locator("tbody tr")).to_have_count(3)
    assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    assert len(download.value.path().read_text().splitlines()) == 1 + 3
    page.get_by_role("link", name="memory.updated").click()
    expect(page.locator("ins")).to_have_text("12")
    assert_accessible(page)

    page.goto("audit/verify")
    expect(page.get_by_text("The trail is whole.")).to_be_visible()
    page.get_by_label("An earlier head").fill(page.locator(".snippet pre").inner_text())
    page.get_by_role("button", name="Verify again").click()
    expect(page.get_by_text("still holds your head")).to_be_visible()
    assert_accessible(page)

    page.get_by_role("link", name="Export", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the export").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        assert json.loads(archive.read("memories.jsonl"))["content"] == "The price is 12."


def test_an_item_leads_to_the_reads_that_served_it_on_a_phone(team, agent, browse):
    memory = agent.remember("The price is 10.")
    agent.recall("What is the price?")
    agent.patch(f"/memories/{memory['id']}", {"content": "The price is 12."})

    page = browse("admin", f"memories/{memory['id']}", viewport=PHONE)
    expect(page.get_by_role("heading", name="Served in 1 read")).to_be_visible()
    page.get_by_role("link", name="All reads").click()
    expect(page.locator("tbody tr")).to_have_count(1)
    assert_accessible(page)
    page.get_by_role("link", name="What is the price?").click()

    expect(page.get_by_text("The price is 10.")).to_be_visible()
    expect(page.get_by_text("now v2")).to_be_visible()
    assert_accessible(page)
