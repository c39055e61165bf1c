import re

from playwright.sync_api import expect

from tests.browser import PHONE, assert_accessible
from tests.talk import customers, expire, say

SCRIPT = "<script>alert(1)</script>"


def test_the_list_filters_by_id_scope_and_state(team, agent):
    say(agent, "Hi", session="Ticket-1")
    say(agent, "Hi", session="call-2", scope="/shared")
    say(agent, "Hi", session="gone-3")
    agent.post("/sessions/Ticket-1/close")
    expire(team, "gone-3")

    def listed(**query):
        page = team.signed_in("viewer").get(f"/t/{team.name}/sessions", query)
        return re.findall(r">(\w+-\d)</a>", page.text)

    assert listed() == ["call-2", "Ticket-1"]
    assert listed(q="tick") == listed(state="closed") == ["Ticket-1"]
    assert listed(scope="shared/") == listed(state="open") == ["call-2"]


def test_a_transcript_shows_text_as_text_and_leads_to_earlier_messages(team, agent):
    uid = say(agent, "The very first.", *["More."] * 49, {"role": SCRIPT, "content": SCRIPT, "item": SCRIPT})["uid"]
    agent.patch("/sessions/chat", {"variables": {SCRIPT: SCRIPT, "items": 3}})
    viewer = team.signed_in("viewer")

    page = viewer.get(f"/t/{team.name}/sessions/{uid}").text

    assert SCRIPT not in page
    assert page.count("&lt;script&gt;") == 5
    assert "The very first." not in page
    assert "The very first." in viewer.get(re.search(r'href="([^"]*cursor=[^"]*)"', page)[1]).text


def test_a_viewer_and_another_tenant_change_nothing(team, other_team, agent):
    uid = say(agent, "Hi")["uid"]

    for action in ("close", "delete"):
        assert team.signed_in("viewer").post(f"/t/{team.name}/sessions/{uid}/{action}").status_code == 403
        assert other_team.signed_in("owner").post(f"/t/{other_team.name}/sessions/{uid}/{action}").status_code == 404
    assert agent.get("/sessions/chat")["closed"] is False


def test_an_editor_searches_closes_and_deletes_a_session(team, agent, browse):
    customers(agent, "acme")
    say(agent, "Hello!", "I live in Huế.", entities=["customer/acme"])
    page = browse("editor", "sessions")
    page.get_by_role("link", name="chat", exact=True).click()
    page.get_by_label("Search this session").fill("Hue")
    expect(page.locator(".transcript li").first).to_contain_text("I live in Huế.")

    page.get_by_role("button", name="Close", exact=True).first.click()
    page.get_by_role("button", name="Close session").click()
    expect(page.locator("#promotion")).to_be_visible()
    team.run_jobs()
    expect(page.locator("#promotion").get_by_role("link", name="I live in Huế.")).to_be_visible()
    page.set_viewport_size(PHONE)
    assert_accessible(page)

    page.get_by_role("button", name="Delete", exact=True).click()
    page.get_by_role("button", name="Delete session").click()
    expect(page.get_by_text("No live sessions")).to_be_visible()
    assert [memory["author"] for memory in agent.all("/memories")] == [f"editor@{team.name}.example"]
