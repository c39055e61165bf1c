from dataclasses import replace

from playwright.sync_api import expect

from tests.browser import PHONE, assert_accessible
from tests.knowledge_app.library import found
from tests.loopback import Reply
from tests.rollbook_core.reading import files


def choose(page, **contents):
    chosen = [{"name": name, "mimeType": "application/octet-stream", "buffer": data} for name, data in contents.items()]
    page.locator("[type=file]").set_input_files(chosen)


def test_many_files_show_their_progress_and_one_refusal_stops_no_other(team, library, browse, settings):
    settings.LIMITS = replace(settings.LIMITS, upload_bytes=50_000)
    page = browse("admin", "knowledge/collections/handbook")

    choose(page, huge=b"x" * 60_000, locked=files.pdf("Secret", encrypt="secret"), hours=b"We open at nine.")

    expect(page.get_by_text("huge: It is larger than")).to_be_visible()
    expect(page.get_by_role("cell", name="queued")).to_have_count(2)
    team.run_jobs()
    expect(page.get_by_role("row", name="hours")).to_contain_text("ready")
    expect(page.get_by_role("row", name="locked")).to_contain_text("The file needs a password.")
    assert_accessible(page)

    team.admin.delete(library.path)
    choose(page, late=b"Text.")
    expect(page.get_by_text("late: There is no collection named handbook.")).to_be_visible()


def test_a_pasted_text_is_read_replaced_found_and_deleted_on_a_phone(team, library, browse):
    page = browse("admin", "knowledge/collections/handbook", viewport=PHONE)
    page.get_by_role("link", name="Paste text").click()
    page.get_by_label("Title").fill("<b>Prices</b>")
    page.get_by_label("Text", exact=True).fill("Green tea costs 10.")
    page.get_by_role("button", name="Add document").click()
    expect(page.get_by_text("Version 1 waits its turn.")).to_be_visible()
    team.run_jobs()
    expect(page.get_by_role("list", name="Chunks")).to_contain_text("Green tea costs 10.")

    choose(page, newer=b"Green tea costs 12.")
    expect(page.get_by_text("Version 2 waits its turn.")).to_be_visible()
    team.run_jobs()
    expect(page.get_by_role("list", name="Chunks")).to_contain_text("Green tea costs 12.")
    assert_accessible(page)

    page.goto("playground/knowledge")
    page.get_by_label("Question").fill("What does green tea cost?")
    page.keyboard.press("Enter")
    expect(page.get_by_role("list", name="Results")).to_contain_text("Green tea costs 12.")
    assert_accessible(page)

    page.get_by_role("link", name="<b>Prices</b>").click()
    page.get_by_role("button", name="Delete", exact=True).click()
    page.get_by_role("button", name="Delete document").click()
    expect(page.get_by_text("No documents yet")).to_be_visible()


def test_an_admin_chooses_who_may_read_a_collection(team, agent, library, browse):
    library.add("Hours", "The shop opens at nine.")
    clerk = team.agent("clerk")
    page = browse("admin", "knowledge/collections/handbook/settings")

    expect(page.get_by_label("Every agent")).to_be_checked()
    page.get_by_label("clerk").check()
    expect(page.get_by_label("Only these agents")).to_be_checked()
    page.get_by_label("Name").fill("staff only")
    page.get_by_role("button", name="Save").click()

    expect(page.get_by_text("Restricted")).to_be_visible()
    assert_accessible(page)
    assert (found(agent, "shop opens"), found(clerk, "shop opens")) == ([], ["The shop opens at nine."])


def test_a_citation_opens_the_marked_page_of_the_file_that_replaced_another(team, library, browse):
    document = library.upload("returns-2030.pdf", files.pdf("Returns are free."))
    page = browse("admin", f"knowledge/documents/{document['id']}")
    choose(page, **{"returns-2031.pdf": files.pdf("Welcome.", "Returns cost five euros.")})
    expect(page.get_by_text("Version 2 waits its turn.")).to_be_visible()
    team.run_jobs()
    expect(page.get_by_role("heading", level=1)).to_have_text("returns-2031.pdf")

    page.goto("playground/knowledge?query=What+do+returns+cost")
    page.get_by_role("link", name="returns-2031.pdf, page 2").click()

    expect(page.locator("mark")).to_have_text("Returns cost five euros.")
    expect(page.get_by_alt_text("Page 2 of the original")).to_have_js_property("naturalWidth", 1_400, timeout=30_000)
    assert_accessible(page)


def test_a_site_is_added_and_shows_what_was_fetched(team, library, web, browse):
    page = browse("admin", "knowledge/collections/handbook/sites")
    page.get_by_label("Sitemap or start page").fill(web.script("/help", Reply("<html><p>We open at nine.")))
    page.get_by_role("button", name="Add site").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    team.run_jobs()

    expect(page.get_by_text("1 added")).to_be_visible()
    assert_accessible(page)
