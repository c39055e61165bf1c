import json

from playwright.sync_api import expect

from tests.browser import PHONE, assert_accessible
from tests.governance_app.erasure.dump import holders
from tests.governance_app.erasure.subjects import Customer
from tests.governance_app.jobs import erase
from tests.governance_app.undo.test_pages import preview


def test_an_admin_erases_a_customer_from_its_page_and_gets_a_certificate(team, agent, browse):
    lan = Customer().created_by(agent)
    agent.remember("Is allergic to <i>nuts</i>", **lan.about)
    mention = agent.remember(f"Minh was referred by {lan.name}")
    page = browse("admin", f"entities/customer/records/{lan.word}")
    page.get_by_role("link", name="Erase", exact=True).click()
    expect(page.get_by_label("Record")).to_have_value(lan.reference)
    assert_accessible(page)
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_role("heading", name="Preview")).to_be_visible()
    team.run_jobs()
    expect(page.locator("#items")).to_contain_text("Is allergic to <i>nuts</i>")
    expect(page.locator("#mentions")).to_contain_text("Minh was referred by")
    assert_accessible(page)
    page.get_by_role("button", name="Erase for good").click()
    page.get_by_label("Reason").fill("Ticket 4411")
    page.get_by_role("button", name="Erase", exact=True).click()
    expect(page.get_by_role("heading", name="Certificate")).to_be_visible()
    team.run_jobs()
    expect(page.get_by_role("row", name="Memories 1", exact=True)).to_be_visible()
    page.set_viewport_size(PHONE)
    assert_accessible(page)
    certificate = json.loads(page.request.get(f"{page.url}/certificate").text())
    assert (certificate["erased"]["entity"], certificate["asked"]["reason"]) == (1, "Ticket 4411")
    expect(page.locator("#mentions mark")).to_have_text(lan.name)
    page.get_by_label("Strike out").check()
    page.get_by_role("button", name="Carry out for good").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    team.run_jobs()
    expect(page.locator("#mentions")).to_contain_text("This erasure is finished")
    assert agent.get(f"/memories/{mention['id']}")["content"] == "Minh was referred by [erased]"
    assert holders(lan.word) == set()


def test_confirming_a_preview_again_leads_to_the_same_certificate(team, agent):
    client = team.signed_in("admin")
    url, _ = preview(team, client, "erasures", entity=Customer().created_by(agent).reference)
    first = client.post(url, {"reason": "Asked"}).url
    team.run_jobs()
    assert (client.post(url, {"reason": "Asked"}).url, len(team.events(action="erasure.completed"))) == (first, 1)
    assert "See the certificate" in client.get(url).text


def test_a_preview_of_a_scope_that_has_since_been_erased_cannot_be_confirmed(team, agent):
    agent.remember("Likes tea", scope="/shared/lan")
    client = team.signed_in("admin")
    url, text = preview(team, client, "erasures", scope="/shared/lan")
    assert "Erase for good" in text
    erase(team, scope="/shared/lan")
    assert ("Erase for good" in client.get(url).text, client.post(url).status_code) == (False, 400)
