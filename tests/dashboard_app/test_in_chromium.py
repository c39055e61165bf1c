import re

from playwright.sync_api import expect

from tests.browser import PHONE, assert_accessible


def test_a_member_signs_in_finds_corrects_forgets_and_recalls_a_memory(browse, team, agent):
    memory = agent.remember("Chị Hương pays on Monday.")
    agent.remember("王伟喜欢绿茶")
    page = browse(None, "/login/" + team.login_url.rpartition("/")[2])
    page.get_by_role("link", name="All memories").click()
    page.wait_for_url("**/memories")

    page.keyboard.press("/")
    page.keyboard.type("huong")
    expect(page.locator("tbody tr")).to_have_count(1)
    expect(page).to_have_url(re.compile(r"/memories\?q=huong$"))
    page.get_by_role("link", name="pays on Monday").click()

    page.get_by_role("button", name="Edit source").click()
    expect(page.get_by_label("Source")).to_be_focused()
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Edit source").click()
    page.get_by_label("Source").fill("ticket 7")
    agent.patch(f"/memories/{memory['id']}", {"content": "Chị Hương pays on Friday."})
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("scout changed this memory")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#toasts")).to_contain_text("Saved.")
    expect(page.locator(".timeline ins")).to_have_text(["ticket 7", "Friday"])

    page.get_by_role("button", name="Forget", exact=True).click()
    page.get_by_label("Reason", exact=True).fill("She left")
    page.get_by_role("button", name="Forget memory").click()
    expect(page.locator(".timeline")).to_contain_text("She left")
    assert agent.recall("pays") == ["王伟喜欢绿茶"]
    page.get_by_role("button", name="Restore", exact=True).click()
    expect(page.locator("#toasts")).to_contain_text("Restored.")

    page.get_by_role("link", name="Playground").click()
    page.get_by_label("Query").fill("when does Hương pay")
    page.keyboard.press("Enter")
    expect(page.locator(".list > li").first).to_contain_text("pays on Friday")
    expect(page.locator(".snippet")).to_contain_text("when does Hương pay")


def test_refusals_an_expired_sign_in_and_a_remote_dialog_work_through_htmx(browse, agent):
    agent.remember("Note", scope="/shared/old")
    page = browse("editor", "scopes")
    page.get_by_label("Forget all in /shared/old").click()
    expect(page.get_by_role("dialog")).to_contain_text("1 memory")

    page.goto("memories")
    page.get_by_label("Scope").fill("/a//b")
    expect(page.locator(".toast.error")).to_contain_text("empty segment")
    expect(page.locator("tbody tr")).to_have_count(0)

    page.context.clear_cookies()
    page.get_by_label("Scope").fill("/shared")
    expect(page).to_have_url(re.compile(r"/accounts/login/\?next=.*/memories$"))
    assert_accessible(page)


def test_on_a_phone_the_menu_opens_and_the_chosen_theme_is_kept(browse):
    page = browse("viewer", viewport=PHONE)
    expect(page.get_by_role("link", name="Scopes")).to_be_hidden()
    page.get_by_label("Menu").click()
    page.locator("summary.account").click()
    page.get_by_role("button", name="Switch light and dark").click()
    page.get_by_role("link", name="Scopes").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Scopes")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_the_api_reference_makes_a_real_call_under_the_policy(browse, agent):
    page = browse(None, "/api/v1/docs")
    page.get_by_role("button", name="Authorize").click()
    page.locator(".modal-ux input").first.fill(agent.key)
    page.keyboard.press("Enter")
    page.locator(".close-modal").click()
    # Of a long list, only the routes in view are drawn.
    route = page.locator('[data-path="/api/v1/me"]')
    for _ in range(100):
        if route.count():
            break
        page.mouse.wheel(0, 500)
        page.wait_for_timeout(100)
    route.click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text("scout")
