import pytest
from playwright.sync_api import expect

from tests.browser import PHONE, assert_accessible
from tests.entities_app.records import create, define

ACME = "entities/customer/records/acme"


def test_an_owner_creates_a_record_and_edits_it_in_place(browse, team, agent, acme):
    define(team, "deal", stage="text", tags={"many": True}, client={"type": "reference", "target": "customer"})
    page = browse("editor", "entities/deal/new")
    page.get_by_label("Name", exact=True).fill("Hợp đồng")
    assert_accessible(page)
    page.get_by_role("button", name="Create record").click()

    page.get_by_role("button", name="Edit stage").click()
    expect(page.get_by_label("Stage")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Edit stage")).to_be_focused()
    page.keyboard.press("Enter")
    page.get_by_label("Stage").fill("won")
    page.keyboard.press("Enter")
    expect(page.locator("#timeline")).to_contain_text("won")

    page.get_by_role("button", name="Edit tags").click()
    page.get_by_role("textbox", name="Tags").fill("big, urgent")
    page.get_by_role("button", name="Add a value").click()
    page.keyboard.type("2025\n")
    expect(page.get_by_role("button", name="Edit tags")).to_contain_text("2025")

    page.get_by_role("button", name="Edit client").click()
    page.get_by_role("textbox", name="Client").fill("cme")
    page.get_by_role("button", name="Acme").click()
    assert_accessible(page)
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#related")).to_contain_text("Acme")
    stored = agent.get("/entities/deal/hợp-đồng")["attributes"]
    assert stored == {"stage": "won", "tags": ["big, urgent", "2025"], "client": "customer/acme"}


def test_a_conflict_shows_their_value_and_keeps_what_was_typed(browse, agent, acme):
    page = browse("admin", ACME, viewport=PHONE)
    page.get_by_role("button", name="Edit tier").click()
    page.get_by_role("textbox", name="Tier").fill("silver")
    page.get_by_label("Reason").fill("New contract")
    agent.patch(acme, {"attributes": {"tier": "platinum"}})
    page.get_by_role("button", name="Override").click()
    expect(page.get_by_role("alert")).to_contain_text("platinum")
    expect(page.get_by_role("textbox", name="Tier")).to_have_value("silver")
    assert_accessible(page)
    page.get_by_role("button", name="Override").click()
    expect(page.locator("#timeline")).to_contain_text("New contract")
    assert agent.get(acme)["attributes"]["tier"] == "silver"


def test_a_non_owners_edit_becomes_a_proposal_that_is_decided_in_the_inbox(browse, agent, acme):
    page = browse("editor", ACME)
    page.get_by_role("button", name="Edit tier").click()
    page.get_by_role("textbox", name="Tier").fill("silver")
    page.keyboard.press("Enter")
    expect(page.locator("#attention")).to_contain_text("1 proposal waits")

    inbox = browse("admin", "proposals")
    expect(inbox.locator("del, ins")).to_have_text(["gold", "silver"])
    agent.patch(acme, {"attributes": {"tier": "iron"}})
    inbox.get_by_role("button", name="Accept").click()
    expect(inbox.locator("del, ins")).to_have_text(["iron", "silver"])
    assert_accessible(inbox)
    inbox.get_by_role("button", name="Accept anyway").click()
    expect(inbox.get_by_text("No proposals here")).to_be_visible()
    assert agent.get(acme)["attributes"]["tier"] == "silver"


def test_a_file_is_mapped_tried_settled_and_imported_and_its_records_are_found(browse, team, agent):
    define(team, "deal", signed="date", seats="number")
    content = "Name;Signed;Seats;City\nÁnh Dương;03/04/2025;5;Huế\nBeta;05/06/2025;many;Oslo\nGamma;;20;Bern\n"
    page = browse("admin", "entities/deal/import")
    page.set_input_files("[type=file]", {"name": "deals.csv", "mimeType": "text/csv", "buffer": content.encode()})
    page.get_by_role("button", name="Make new fields").click()
    assert_accessible(page)

    def run(button):
        page.get_by_role("button", name=button).click()
        expect(page.get_by_role("progressbar")).to_be_visible()
        team.run_jobs()

    run("Start a dry run")
    page.get_by_label("Dates").select_option("dmy")
    run("Try again")
    expect(page.locator("tbody td").first).to_have_text("3")
    assert agent.all("/entities") == []
    run("Import the other rows")
    page.get_by_role("link", name="See the records").click()
    assert agent.get("/entities/deal/ánh-dương")["attributes"] == {"signed": "2025-04-03", "seats": 5, "City": "Huế"}

    page.get_by_label("Search records").fill("anh d")
    expect(page.locator("tbody th a")).to_have_text(["Ánh Dương"])
    page.get_by_label("Search records").fill("")
    expect(page.locator("tbody th a")).to_have_count(2)
    page.get_by_text("Filter", exact=True).click()
    page.get_by_role("button", name="Seats").click()
    page.get_by_label("Seats").select_option("from")
    page.get_by_label("Value").fill("10")
    page.keyboard.press("Enter")
    expect(page.locator("tbody th a")).to_have_text(["Gamma"])
    assert_accessible(page)


def test_an_admin_adds_moves_and_removes_fields_and_merges_two_records(browse, team, agent):
    define(team, "deal", first="text", second="text")
    create(agent, "One", "deal")
    create(agent, "Other", "deal")
    page = browse("admin", "entities/deal/settings")
    page.get_by_label("Remove this field").first.click()
    page.get_by_role("button", name="Add a field").click()
    page.keyboard.type("stage")
    page.get_by_role("combobox", name="Type").last.select_option("choice")
    page.get_by_label("Choices").last.fill("open, won")
    page.get_by_label("Move up").last.click()
    assert_accessible(page)
    page.get_by_role("button", name="Save type").click()
    expect(page.locator("thead th")).to_have_text(["Name", "Stage", "Second", "Owner", "Changed"])

    page.get_by_role("link", name="One", exact=True).click()
    page.get_by_role("button", name="Merge").click()
    page.get_by_label("The record to keep").fill("oth")
    page.get_by_role("button", name="Other").click()
    page.get_by_role("button", name="Review merge").click()
    page.get_by_label("Reason").fill("One deal")
    page.get_by_role("button", name="Override and merge").click()
    expect(page.locator("#timeline")).to_contain_text("merged One into it")


def test_rows_are_ticked_and_tagged_a_view_is_saved_and_a_card_is_dragged(browse, team, agent):
    define(team, "deal", stage={"type": "choice", "choices": ["open", "won"]}, tags={"many": True})
    for name in ("Tea", "Rice"):
        create(agent, name, "deal", stage="open")
    page = browse("editor", "entities/deal")
    agent.post("/entities/deal/tea/transfer", {"owner": f"editor@{team.name}.example"})
    page.get_by_label("Select all on this page").check()
    page.get_by_role("button", name="Tag", exact=True).click()
    page.get_by_role("textbox", name="Tags").fill("big")
    assert_accessible(page)
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_text("Changed 1 record. Proposed the change for 1")).to_be_visible()

    page.get_by_role("button", name="Columns").click()
    page.get_by_role("checkbox", name="Tags").uncheck()
    page.get_by_role("button", name="Show these").click()
    expect(page.locator("thead th")).to_have_text(["Name", "Stage", "Owner", "Changed"])
    page.locator("summary", has_text="Table").click()
    page.get_by_role("link", name="Board by Stage").click()
    page.locator("summary", has_text="Views").click()
    page.get_by_role("button", name="Save this view").click()
    page.get_by_label("Name of the view").fill("Bảng")
    page.get_by_role("button", name="Save view").click()
    expect(page.get_by_text("Saved Bảng")).to_be_visible()

    won = page.locator("[data-lane=won]")
    page.locator("article", has_text="Tea").drag_to(won, source_position={"x": 200, "y": 8})
    expect(won).to_contain_text("Tea")
    page.get_by_label("Move Rice to").select_option("won")
    expect(page.get_by_text("Proposed to scout.")).to_be_visible()
    expect(page.get_by_label("Move Rice to")).to_have_value("open")
    assert_accessible(page)


def test_an_unsure_row_is_decided_side_by_side_and_the_import_undone(browse, team, agent, acme):
    page = browse("admin", "entities/customer/import")
    content = b"Name,Phone\nAcme,0903 111 222\n"
    page.set_input_files("[type=file]", {"name": "more.csv", "mimeType": "text/csv", "buffer": content})
    for button in ("Import without one", "Import the rows that I decided", "Undo this import"):
        if "decided" in button:
            expect(page.get_by_role("group", name="Row 2")).to_contain_text("hello@acme.example")
            assert_accessible(page)
            page.get_by_label("Is a new record").check()
        assert len(agent.all("/entities")) == 1 + ("Undo" in button)
        page.get_by_role("button", name=button).click()
        expect(page.get_by_role("progressbar")).to_be_visible()
        team.run_jobs()
    assert len(agent.all("/entities")) == 1


@pytest.mark.parametrize("role", ["viewer", "editor", "admin"])
def test_each_page_when_empty_and_without_a_match(browse, team, agent, role):
    define(team, "deal", stage={"type": "choice", "choices": ["open"]})
    page = browse(role, "entities/deal")
    root = page.url.removesuffix("entities/deal")

    def shows(path, text):
        page.goto(root + path)
        expect(page.locator("main")).to_contain_text(text)

    shows("entities/deal?board=stage", "No records yet")
    shows("entities/deal/duplicates", "No likely duplicates")
    shows("proposals", "No proposals here")
    if role == "admin":
        shows("types/owners", "Nobody owns a record yet")
        shows("entities/deal/import", "Drop a file here")
    create(agent, "Tea", "deal")
    shows("entities/deal/records/tea", "created this record")
    expect(page.get_by_role("button", name="Link a topic")).to_have_count(int(role != "viewer"))
    for query in ("is.stage=open", "board=stage&q=zzzz", "q=zzzz"):
        shows(f"entities/deal?{query}", "No record matches")
    expect(page.get_by_role("link", name="Create “zzzz”")).to_have_count(int(role != "viewer"))
    shows("entities/deal", "1 record")
    page.get_by_label("Select Tea").check()
    expect(page.get_by_role("button", name="Archive")).to_have_count(int(role != "viewer"))
