from urllib.parse import quote

from tests.entities_app.pages.visiting import words
from tests.entities_app.records import create, define


def test_a_list_sorts_filters_and_exports_what_it_shows(team, agent, rival, viewer):
    define(team, "deal", seats="number", won="boolean")
    create(agent, "Bình", "deal", seats=9, won=True)
    create(agent, "An", "deal", seats=10)
    create(rival, "Cúc", "deal")
    create(agent, "Old", "deal", seats=50)
    agent.patch("/entities/deal/old", {"archived": True})

    assert viewer.listed("deal") == ["An", "Bình", "Cúc"]
    assert viewer.listed("deal", sort="attributes.seats") == ["Bình", "An", "Cúc"]
    assert viewer.listed("deal", owner="rival") == ["Cúc"]
    assert viewer.listed("deal", archived="yes", **{"from.seats": "10"}) == ["An", "Old"]
    assert viewer.listed("deal", **{"empty.seats": "yes"}) == ["Cúc"]
    assert viewer.listed("deal", **{"is.won": "yes"}) == ["Bình"]
    assert "finite number" in words(viewer.get("entities/deal", 400, **{"is.seats": "many"}))
    assert "no such field" in words(viewer.get("entities/deal", 400, **{"is.colour": "red"}))
    exported = b"".join(viewer.get("entities/deal/export", **{"to.seats": "9"}).streaming_content).decode()
    assert [line.split(",")[1] for line in exported.splitlines()] == ["name", "Bình"]


def test_search_finds_parts_of_names_contacts_and_values_and_leaves_out_the_rest(agent, viewer):
    create(agent, "Công ty Ánh Dương", phone="+84 90 123 4567")
    create(agent, "Alfreds Futterkiste", email="maria@alfreds.example", company="Grocery wholesale")
    create(agent, "北京王伟贸易")
    for typed, name in [
        ("anh duo", "Công ty Ánh Dương"),
        ("090 123 4567", "Công ty Ánh Dương"),
        ("futter", "Alfreds Futterkiste"),
        ("Maria@alfreds.example", "Alfreds Futterkiste"),
        ("wholesale", "Alfreds Futterkiste"),
        ("王伟", "北京王伟贸易"),
    ]:
        assert viewer.listed(q=typed) == [name], typed
    assert viewer.listed(q="submarine volcano") == []


def test_keys_and_types_named_like_pages_or_in_any_script_lead_to_their_own(team, agent, viewer):
    define(team, "new")
    for key in ("new", "import", "records", "Đức 50% ?#", "王伟"):
        create(agent, f"Named {key}", "new", key=key)
        assert viewer.get(f"entities/new/records/{quote(key)}").context["entity"].key == key
        assert f'/entities/new/records/{quote(key)}"' in viewer.get("entities/new").text


def test_no_page_makes_more_queries_for_more_rows(team, agent, rival, admin):
    define(team, "deal", client={"type": "reference", "target": "customer"}, stage="text")
    create(agent, "Acme")
    record = "entities/customer/records/acme"
    pages = ["entities/deal", "entities/deal/duplicates", "proposals", "types/owners", record, f"{record}/timeline"]

    def add(numbers):
        for n in numbers:
            create(agent, "Deal", "deal", key=f"d{n}", client="customer/acme")
            rival.post(f"/entities/deal/d{n}/proposals", {"attributes": {"stage": "won"}})
            rival.post("/entities/customer/acme/proposals", {"attributes": {"tier": f"p{n}"}})
            agent.patch("/entities/customer/acme", {"attributes": {"tier": f"t{n}"}})
            agent.remember(f"Call {n}", scope="/shared", entities=["customer/acme"])
        return {page: admin.queries(page) for page in pages}

    assert add(range(2)) == add(range(2, 5))


def test_markup_stays_text_on_every_page(team, agent, rival, admin):
    bad = '"><img src=x>'
    define(team, quote(bad), **{bad: {"type": "choice", "choices": [bad, "b"]}, "note": "text"})
    for key in (bad, "twin"):
        agent.post("/entities", {"type": bad, "key": key, "name": bad, "source": bad, "attributes": {bad: bad}})
    path, kind = f"/entities/{quote(bad)}/{quote(bad)}", f"entities/{quote(bad)}"
    rival.post(f"{path}/proposals", {"attributes": {"note": bad}, "reason": bad, "source": bad})
    agent.patch(path, {"attributes": {"note": f"</textarea>{bad}"}, "aliases": [bad], "reason": bad})
    agent.remember(bad, scope="/shared", entities=[f"{bad}/{bad}"])
    record = f"{kind}/records/{quote(bad)}"
    for page, query in [
        *((each, {}) for each in (record, "proposals", "types", "types/owners", "entity-options", "memories")),
        *((f"{kind}/{each}", {}) for each in ("new", "settings", "duplicates", "import")),
        *((f"{record}/{each}", {}) for each in ("timeline", "archive", "transfer", "merge")),
        *((f"{record}/edit", {"field": each}) for each in ("aliases", "attributes.note", f"attributes.{bad}")),
        (kind, {f"is.{bad}": bad, "q": bad}),
        (f"{kind}/filter", {"field": bad, "list": bad}),
        (f"{record}/merge", {"into": f"{bad}/twin"}),
        (f"{record}/revert", {"to": 1}),
    ]:
        text = admin.get(page, **query).text
        assert "&lt;img" in text, page
        assert "<img" not in text, page


def test_the_timeline_pages_through_changes_and_memories_without_gaps(agent, acme, viewer, monkeypatch):
    monkeypatch.setattr("dashboard_app.views.timeline.AT_ONCE", 2)
    for n in range(2):
        agent.remember(f"Call {n}", scope="/shared", entities=["customer/acme"])
        agent.patch(acme, {"attributes": {"tier": f"tier {n}"}})
    agent.remember("Secret", scope="/shared", entities=["customer/acme"], private=True)

    def seen(**query):
        context = viewer.get("entities/customer/records/acme/timeline", **query).context_data
        shown = [e.memory.content if e.memory else e.change.version.version for e in context["entries"]]
        return shown + (seen(**query | {"cursor": context["cursor"]}) if context["cursor"] else [])

    assert seen() == [3, "Call 1", 2, "Call 0", 1]
    assert seen(kind="changes") == [3, 2, 1]
    assert seen(kind="memories") == ["Call 1", "Call 0"]


def test_a_search_with_no_match_offers_to_create_the_record(editor):
    assert "entities/customer/new?name=Tr%E1%BA%A7n" in editor.get("entities/customer", q="Trần").text
