import re
from html import unescape

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from tests.browser import PHONE, assert_accessible
from tests.talk import customers, expire, say, sweep, turn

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


def links(html, words):
    return [unescape(url) for url in re.findall(rf'href="([^"]*)"[^>]*>{words}', html)]


def test_a_session_says_what_it_keeps_and_pages_through_its_memories(team, agent):
    uid = turn(agent, *(f"Lamp {n}." for n in range(55)))["session"]["uid"]
    viewer = team.signed_in("viewer")

    page = viewer.get(f"/t/{team.name}/sessions/{uid}").text
    rest = viewer.get(links(page, "More memories")[0]).text

    assert "Every turn, as it comes" in page
    assert [len(links(each, r"Lamp \d+")) for each in (page, rest)] == [50, 5]
    assert "only if closed" in viewer.get(f"/t/{team.name}/sessions/{say(agent, 'Hi')['uid']}").text


@pytest.mark.slow
@pytest.mark.parametrize("ended", [False, True])
def test_a_memory_leads_to_its_turn_and_a_record_to_its_conversations(team, agent, ended):
    turn(agent, SCRIPT, *(f"Lamp {n}." for n in range(70)))
    say(agent, "Still talking.", session="plain", entities=["customer/mai"])
    first = agent.all("/memories")[-1]
    if ended:
        expire(team)
        sweep(team)
    viewer = team.signed_in("viewer")

    [link] = links(viewer.get(f"/t/{team.name}/memories/{first['id']}").text, "said in")
    timeline = viewer.get(reverse("entity-timeline", args=[team.name, "customer", "mai"])).text

    assert re.search(rf'<li id="{link.partition("#")[2]}"(?:(?!</li>).)*&lt;script', viewer.get(link).text, re.DOTALL)
    assert (timeline.count(">open<"), timeline.count(">ended<")) == ((1, 1) if ended else (2, 0))
    assert ("Still talking." in timeline, "Lamp 2." in timeline, "Lamp 3." in timeline) == (True, True, False)
    assert SCRIPT not in timeline
    assert "Lamp 69." in viewer.get(links(timeline, "chat<")[0]).text


def test_receipts_are_found_by_the_id_that_people_see_also_after_the_session(team, agent):
    receipt = turn(agent, "Hi", session="vé-1")["context"]["receipt"]
    turn(agent, "Hi", session="other")

    for _ in range(2):
        assert [each["id"] for each in team.admin.all("/receipts", session="vé-1")] == [receipt]
        assert receipt in team.signed_in("admin").get(f"/t/{team.name}/receipts", {"session": "vé-1"}).text
        expire(team, "vé-1")
        sweep(team)


def test_the_history_calls_an_undo_an_undo(team, agent):
    uid = say(agent, "Hi", scope="/shared")["uid"]
    team.agent("rogue").patch("/sessions/chat", {"variables": {"a": 1}}, query={"scope": "/shared"})
    team.admin.post("/undo", {"agent": "rogue"})
    team.run_jobs()

    page = team.signed_in("viewer").get(f"/t/{team.name}/sessions/{uid}").text
    assert re.findall(r"<span>((?:undid|set|started|removed) [a-z ]+)</span>", page) == [
        "undid earlier changes",
        "set variables",
        "started it",
    ]
