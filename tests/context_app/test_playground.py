from playwright.sync_api import expect

from tests.talk import say


def test_a_session_leads_to_its_context_with_the_same_request_as_curl(agent, browse):
    agent.remember("Refunds go to the <b>card</b>.")
    uid = say(agent, "My lamp broke.")["uid"]
    page = browse("viewer", f"sessions/{uid}")
    page.get_by_role("link", name="Context").click()

    page.get_by_label("Query").fill("refund")
    page.get_by_role("button", name="Build").click()

    block, curl = page.locator("pre").first, page.locator("pre").last
    expect(block).to_contain_text("- user: My lamp broke.")
    expect(block).to_contain_text("Refunds go to the &lt;b>card")
    expect(curl).to_contain_text('"session": "chat", "session_scope": "/agent/scout"')
    page.get_by_label("Most tokens").fill("5")
    page.get_by_role("button", name="Build").click()
    expect(page.get_by_text("Nothing fits")).to_be_visible()


def test_a_refusal_shows_in_the_form(team):
    page = team.signed_in("viewer").get(f"/t/{team.name}/playground/context", {"query": "x", "entities": "customer/no"})

    assert page.status_code == 400
    assert "There is no record customer/no" in page.text
