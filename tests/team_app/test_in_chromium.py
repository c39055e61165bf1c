import re

from playwright.sync_api import expect

from tests.browser import PHONE, assert_accessible
from tests.cast import Api
from tests.team_app.people import PASSWORD, address


def test_a_teammate_is_invited_by_a_copied_link_joins_and_is_made_an_admin(team, browse, site, settings):
    settings.BASE_URL, email = site, address()
    page = browse("owner", "members")
    page.get_by_label("Email").fill(email)
    page.get_by_role("button", name="Invite").click()
    link = page.locator(".snippet pre").inner_text()
    assert_accessible(page)

    guest = browse(None, link, viewport=PHONE)
    assert_accessible(guest)
    guest.get_by_label("Choose a password").fill(PASSWORD)
    guest.get_by_role("button", name="Accept the invitation").click()
    expect(guest).to_have_url(re.compile(f"/t/{team.name}/"))

    page.reload()
    page.get_by_role("link", name=email, exact=True).click()
    page.get_by_role("radio", name="Admin").check()
    assert_accessible(page)
    page.get_by_role("button", name="Save role").click()
    expect(page.get_by_text(f"{email} now has the role admin.")).to_be_visible()


def test_an_agent_is_made_beside_its_preview_and_its_key_is_rotated(team, browse):
    team.admin.remember("Offices close at six.", scope="/company/hr")
    page = browse("admin", "agents/new")
    preview, key = page.locator("#preview"), page.locator(".snippet pre").first
    page.get_by_label("Name").fill("<b>hỗ trợ")
    expect(preview).to_contain_text("/agent/<b>hỗ trợ")
    page.get_by_role("button", name="Add a scope").click()
    page.get_by_label("Scope 3", exact=True).fill("/company")
    expect(preview).to_contain_text("1 memory")
    page.get_by_role("button", name="Remove scope 2").click()
    expect(preview).not_to_contain_text("/shared")
    assert_accessible(page)
    page.get_by_role("button", name="Create agent").click()
    first = Api(key.inner_text())
    assert [grant["path"] for grant in first.get("/me")["scopes"]] == ["/agent/<b>hỗ trợ", "/company"]

    page.get_by_role("link", name="I have copied the key").click()
    page.get_by_role("link", name="Keys").click()
    page.get_by_role("button", name="Rotate rb_").click()
    page.get_by_role("button", name="Rotate key").click()
    Api(key.inner_text()).get("/me")
    first.get("/me", 401)
    assert_accessible(page)


def test_deleting_the_tenant_takes_its_name_typed_out(team, browse):
    page = browse("owner", "settings", viewport=PHONE)
    page.get_by_role("button", name="Delete tenant").click()
    assert_accessible(page)
    for name, answer in (("something else", "nothing was deleted"), (team.name, "not a member of any tenant")):
        page.get_by_label("to confirm").fill(name)
        page.get_by_role("button", name="Delete for good").click()
        expect(page.get_by_text(answer)).to_be_visible()
