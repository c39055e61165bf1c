import secrets
from types import SimpleNamespace

from playwright.sync_api import expect

from rollbook_core.tenants.models import Tenant
from tests.browser import PHONE, assert_accessible
from tests.cast import Api, Team
from tests.rollbook_core.reading.files import pdf
from tests.team_app.people import PASSWORD, address


def test_a_team_goes_from_sign_up_to_an_accepted_proposal(browse, site, settings):
    settings.SIGNUP_OPEN, settings.BASE_URL, name = True, site, f"Đội trà {secrets.token_hex(3)}"
    page = browse(None, "/accounts/signup/")
    page.get_by_label("Team name").fill(name)
    page.get_by_label("Email").fill(address())
    page.get_by_label("password").fill(PASSWORD)
    page.get_by_role("button", name="Create tenant").click()
    expect(page.get_by_text("1 of 7 done")).to_be_visible()
    home = page.url
    page.get_by_role("link", name="LangGraph").click()
    expect(page.locator(".snippet")).to_contain_text(f'RollbookStore(Rollbook("{site}"')
    assert_accessible(page)

    page.get_by_role("link", name="Invite a teammate").click()
    page.get_by_label("Email").fill(address())
    page.get_by_label("Role", exact=True).select_option("editor")
    page.get_by_role("button", name="Invite").click()
    teammate = browse(None, page.locator(".snippet pre").inner_text(), viewport=PHONE)
    teammate.get_by_label("Choose a password").fill(PASSWORD)
    teammate.get_by_role("button", name="Accept the invitation").click()
    expect(teammate).to_have_url(home)

    page.goto(home)
    page.get_by_role("link", name="New agent").click()
    page.get_by_label("Name").fill("support")
    page.get_by_role("button", name="Create agent").click()
    agent = Api(page.locator(".snippet pre").first.inner_text())

    page.goto(home + "knowledge/new")
    page.get_by_label("Name").fill("handbook")
    page.get_by_role("button", name="Create").click()
    file = {"name": "Refunds.pdf", "mimeType": "application/pdf", "buffer": pdf("A refund takes five working days.")}
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_role("link", name="Refunds.pdf")).to_be_visible()
    Team.run_jobs(SimpleNamespace(tenant=Tenant.objects.get(name=name)))
    assert "five working days" in agent.post("/knowledge/search", {"query": "refund"})["results"][0]["content"]

    teammate.goto(home + "entities/customer/new")
    teammate.get_by_label("Name", exact=True).fill("Globex")
    teammate.get_by_role("button", name="Create").click()
    expect(teammate.get_by_role("heading", name="Globex")).to_be_visible()
    agent.post("/entities/customer/globex/proposals", {"attributes": {"tier": "gold"}})
    teammate.goto(home)
    teammate.get_by_role("link", name="Globex").click()
    teammate.get_by_role("button", name="Accept").click()
    expect(teammate.locator("#toasts")).to_contain_text("Accepted")
    assert agent.get("/entities/customer/globex")["attributes"]["tier"] == "gold"

    page.goto(home)
    expect(page.get_by_text("5 of 7 done")).to_be_visible()


def test_the_search_box_works_by_keyboard_and_on_a_phone(browse, agent):
    agent.post("/entities", {"type": "customer", "name": "Chị Hương"})
    agent.remember("Chị Hương pays on Monday.")
    page = browse("viewer", "scopes", color_scheme="dark")
    box = page.get_by_role("dialog", name="Search")
    page.keyboard.press("Control+k")
    page.keyboard.type("huong")
    expect(box.locator("mark")).to_have_text(["Hương", "Hương"])
    assert_accessible(page)
    page.keyboard.press("Escape")
    expect(box).to_be_hidden()
    for key in ("Control+k", "ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    page.wait_for_url("**/memories/mem_*")

    phone = browse("viewer", viewport=PHONE)
    phone.get_by_role("link", name="Search").click()
    phone.keyboard.type("Monday\n")
    phone.wait_for_url("**/search?q=Monday")
    expect(phone.get_by_role("link", name="pays on Monday")).to_be_visible()


def test_the_drop_zone_shows_how_much_of_a_slow_upload_is_sent(browse):
    page = browse("admin", "entities/customer/import")
    slow = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 200_000}
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    network.send("Network.emulateNetworkConditions", slow)
    table = b"name,company\n" + (b"Acme," + b"x" * 200 + b"\n") * 2_000
    page.locator("input[type=file]").set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": table})
    bar = page.locator("progress[data-upload]")
    expect(bar).to_be_visible()
    assert 0 < bar.evaluate("bar => bar.position") <= 1
    page.wait_for_url("**/import/*")
