import re

import pytest
from playwright.sync_api import expect

from governance_app.views import listing
from tests.browser import PHONE, assert_accessible
from tests.governance_app.undo.test_memories import active, note


def preview(team, client, page, **form):
    """The address and the text of a finished preview."""
    url = client.post(f"/t/{team.name}/{page}", form).url
    team.run_jobs()
    return url, client.get(url).text


def test_an_admin_previews_an_undo_confirms_it_and_takes_it_back(team, agent, rival, acme, browse):
    agent.patch(note(rival, "Refunds take five days"), {"content": "Refunds take <b>fifty</b> days"})
    rival.patch(note(agent, "The office is in Hanoi"), {"content": "The office is in Huế"})
    page = browse("admin", "memories")
    page.get_by_role("link", name="Undo", exact=True).click()
    page.get_by_label("Agent or member").select_option("scout")
    assert_accessible(page)
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_text("This goes on if you leave the page.")).to_be_visible()
    team.run_jobs()
    expect(page.get_by_role("heading", name="2 items would be undone")).to_be_visible()
    expect(page.locator("#conflicts")).to_contain_text("rival wrote to it later, in version 2")
    expect(page.locator("#changes .before")).to_contain_text("Refunds take <b>fifty</b> days")
    expect(page.locator("#changes .after")).to_contain_text("Refunds take five days")
    assert_accessible(page)
    page.get_by_role("button", name="Undo these").click()
    page.get_by_label("Reason").fill("It went astray")
    page.get_by_role("button", name="Undo", exact=True).click()
    expect(page.get_by_role("heading", name="Result")).to_be_visible()
    team.run_jobs()
    expect(page.get_by_role("heading", name="2 items were undone")).to_be_visible()
    assert active(team) == ["Refunds take five days", "The office is in Huế"]
    page.set_viewport_size(PHONE)
    assert_accessible(page)
    page.get_by_role("button", name="Undo this undo").click()
    expect(page.get_by_role("heading", name="Preview")).to_be_visible()
    team.run_jobs()
    expect(page.locator("#changes")).to_contain_text("Archived")


def test_a_long_preview_has_pages(team, agent, monkeypatch):
    monkeypatch.setattr(listing, "AT_ONCE", 2)
    for number in range(3):
        agent.remember(f"Fact {number}")
    client = team.signed_in("admin")
    url, text = preview(team, client, "undo", agent="scout")
    pages = [re.findall(r"Fact \d", each) for each in (text, client.get(url, {"changes": 2}).text)]
    assert pages == [["Fact 0", "Fact 1"], ["Fact 2"]]


@pytest.mark.parametrize(
    ("page", "form", "says"),
    [
        ("undo", {"since": "2024-01-01T00:00"}, "Say what to undo"),
        ("undo", {"agent": "admin", "since": "soon"}, "Enter a valid date"),
        ("erasures", {}, "Say what to erase"),
        ("erasures", {"memories": "mem_none"}, "There is none with the id mem_none"),
    ],
)
def test_a_form_says_what_is_wrong(team, page, form, says):
    response = team.signed_in("admin").post(f"/t/{team.name}/{page}", form)
    assert (response.status_code in (400, 404), says in response.text) == (True, True)


@pytest.mark.parametrize(("page", "form"), [("undo", {"agent": "admin"}), ("erasures", {"scope": "/shared"})])
def test_an_editor_can_neither_see_nor_confirm_a_preview(team, page, form):
    url, _ = preview(team, team.signed_in("admin"), page, **form)
    editor = team.signed_in("editor")
    answers = [editor.get(url), editor.post(url), editor.post(f"/t/{team.name}/{page}", form)]
    assert [each.status_code for each in answers] == [403] * 3
