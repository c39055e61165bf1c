from urllib.parse import quote

import pytest

from tests.entities_app.pages.visiting import words
from tests.entities_app.records import create, define, names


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


@pytest.mark.slow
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


def ids(api, *keys):
    return [api.get(f"/entities/customer/{key}")["id"] for key in keys]


def exported(visit, path="entities/customer/export", **query):
    lines = b"".join(visit.get(path, **query).streaming_content).decode().splitlines()
    return [line.split(",")[1] for line in lines[1:]]


def test_a_search_is_counted_paged_sorted_and_exported(team, run, viewer):
    run(team, "Name,Company\nOther,Else\n" + "".join(f"Shop {n:02},Hà Nội {99 - n}\n" for n in range(60)))
    first = viewer.get("entities/customer", q="ha noi", sort="attributes.company").context
    rest = viewer.listed(q="ha noi", sort="attributes.company", cursor=first["table"].cursor)
    expected = [f"Shop {n:02}" for n in reversed(range(60))]
    assert (first["count"], [row.name for row in first["table"].rows] + rest) == (60, expected)
    assert exported(viewer, q="ha noi", sort="attributes.company") == expected
    assert exported(viewer, q="shop", record=ids(team.admin, "shop-07", "shop-03")) == ["Shop 03", "Shop 07"]
    assert len(viewer.listed(q="shop", cursor=viewer.get("entities/customer", q="shop").context["table"].cursor)) == 10


def test_text_filters_ignore_case_and_accents_and_find_parts(agent, viewer):
    create(agent, "A", company="Hà Nội", email="lan@sen.example")
    create(agent, "B", company="Hà Nội " + "và " * 60 + "Đà Nẵng")
    assert viewer.listed(**{"is.company": "HA NOI"}) == viewer.listed(**{"contains.email": "@SEN"}) == ["A"]
    assert viewer.listed(**{"contains.company": "da nang"}) == viewer.listed(**{"not.company": "ha noi"}) == ["B"]
    assert viewer.listed(**{"contains.company": "%"}) == []
    assert names(agent, filter='{"company": {"$contains": "noi"}}', sort="name") == ["A", "B"]


def test_names_sort_by_the_readers_language(agent, viewer):
    for name in ("Đào", "Dung", "Em", "张伟", "王芳", "陈静"):
        create(agent, name)
    page = viewer.client.get(f"{viewer.root}entities/customer", headers={"Accept-Language": "vi-VN,en;q=0.8"})
    assert [row.name for row in page.context["table"].rows][:3] == ["Dung", "Đào", "Em"]
    in_chinese = [name for name in names(agent, sort="name", language="zh-CN", limit=2) if name > "一"]
    assert in_chinese == ["陈静", "王芳", "张伟"]


def test_a_saved_view_is_shared_follows_a_renaming_and_is_erased_with_whom_it_names(
    team, agent, acme, editor, admin, viewer
):
    editor.post("entities/customer/views", {"name": "Gold", "list": "is.tier=gold&column=tier&cursor=x"})
    admin.post("entities/customer/views", {"name": "Theirs", "list": "q=hello%40acme.example"})
    editor.post("entities/customer/views/delete", {"name": "Theirs"}, 403)
    define(team, "customer", email="email", level={"renamed_from": "tier"}, tags={"many": True})
    assert "?is.level=gold&amp;column=level" in viewer.get("entities/customer").text
    assert [each.name for each in viewer.get("entities/customer", column="level").context["columns"]] == ["level"]
    team.admin.post("/erasures", {"entity": "customer/acme", "reason": "Asked"})
    team.run_jobs()
    assert [view.name for view in viewer.get("entities/customer").context["views"]] == ["Gold"]


def test_ticked_rows_are_changed_or_proposed_as_each_would_be_alone(agent, acme, editor, admin):
    for name in ("Mine", "Left"):
        editor.post("entities/customer/new", {"name": name})
    change, ticked = "entities/customer/change", {"record": ids(agent, "acme", "mine")}
    editor.post(change, {"version": 0, "way": "append", "value": "vip"}, do="attributes.tags", **ticked)
    assert names(agent, filter='{"tags": "vip"}') == ["Mine"]
    assert [each["change"] for each in agent.all("/proposals")] == [{"append": {"tags": ["vip"]}}]
    editor.post(change, {"version": 0, "owner": admin.name}, do="transfer", **ticked)
    assert names(agent, owner=admin.name) == ["Mine"]
    admin.post(change, {"version": 0, "intent": "override", "reason": "Old"}, do="archive", all="yes", q="e")
    assert names(agent) == []
    assert "Tick" in words(editor.get(change, 400, do="archive"))
