import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.entities_app.pages.visiting import words
from tests.entities_app.records import create, define


def type_form(version, *fields, **settings):
    inputs = {f"r{n}-{part}": value for n, field in enumerate(fields) for part, value in field.items()}
    return {"version": version, "row": [f"r{n}" for n in range(len(fields))], **inputs, **settings}


def test_the_type_editor_names_what_is_in_the_way_and_keeps_the_form(team, agent, admin):
    size, parent = {"name": "size", "type": "text"}, {"name": "parent", "type": "reference", "target": "/"}
    admin.post("types/new", type_form(0, size, parent, name="site"))
    assert "with this name already" in words(admin.post("types/new", type_form(0, name="site"), 400))
    create(agent, "A", "site", size="big")
    create(agent, "B", "site", size="small", parent="site/a")
    parent["target"] = "site"

    refused = admin.post("entities/site/settings", type_form(1, size | {"type": "number"}, parent), 409)
    assert "2 records are in the way" in words(refused)
    assert [each.name for each in refused.context["in_the_way"]] == ["A", "B"]
    refused = admin.post("entities/site/settings", type_form(1, size, size), 400)
    assert "two fields named size" in refused.context["form"].rows[1].errors["name"][0]
    assert "Someone changed this type" in words(admin.post("entities/site/settings", type_form(7, size, parent), 412))
    admin.post("entities/site/delete", {}, 409)

    choice = size | {"type": "choice", "choices": "big, small", "owner": "scout"}
    admin.post("entities/site/settings", type_form(1, parent, choice, archive_after_days=30))
    (site,) = (each for each in agent.all("/entity-types") if each["name"] == "site")
    assert [(f["name"], f["type"], f["owner"]) for f in site["fields"]] == [
        ("parent", "reference", None),
        ("size", "choice", "scout"),
    ]


def test_a_disabled_agents_records_move_to_another_owner(team, agent, rival, acme, admin):
    team.admin.patch("/agents/scout", {"disabled": True})
    assert "scout owns this record but can no longer write" in words(admin.get("entities/customer/records/acme"))
    assert "scoutcan no longer write" in words(admin.get("types/owners"))
    admin.post("types/owners/move", {"to": "rival"}, owner="scout")
    assert rival.get(acme)["owner"] == "rival"


def uploaded(admin, content, type="customer"):
    file = SimpleUploadedFile("people.csv", content)
    return admin.post(f"entities/{type}/import", {"file": file})["HX-Redirect"].removeprefix(admin.root)


@pytest.mark.slow
def test_an_import_refuses_bad_files_and_choices_where_they_can_be_corrected(admin):
    empty = SimpleUploadedFile("people.csv", b"")
    assert "This file is empty" in words(admin.post("entities/customer/import", {"file": empty}, 400))
    picture = SimpleUploadedFile("people.csv", b"\x89PNG\r\n\x1a\n" + bytes(200))
    assert admin.client.post(f"{admin.root}entities/customer/import", {"file": picture}).context["form"].errors
    columns = uploaded(admin, b"Name,Level,Rank\nAn,gold,1\n")
    form = {"column-0": '["name"]', "column-1": '["tier"]', "column-2": '["tier"]'}
    assert "Two columns are mapped to tier" in words(admin.post(columns, form, 400))


@pytest.mark.slow
def test_an_import_keeps_a_column_that_is_both_name_and_field_and_proposes_to_owners(team, agent, acme, admin):
    define(team, "firm", company="text", tier="text")
    create(agent, "Acme", "firm")
    columns = uploaded(admin, b"Company,Tier,Notes\nAcme,iron,x\nBeta,gold,y\n", "firm")
    form = {bound.name: bound.value() for _, _, bound in admin.get(columns).context["form"].rows()}
    run = admin.post(columns, form | {"for_real": "yes"})["HX-Redirect"].removeprefix(admin.root)
    assert "Importing people.csv" in words(admin.get(run))
    team.run_jobs()
    result = admin.get(run)
    assert (result.context["job"].result["proposed"], result.context["left_out"]) == (1, ["Notes"])
    assert agent.get("/entities/firm/beta")["attributes"] == {"company": "Beta", "tier": "gold"}
    assert "Recent imports people.csv" in words(admin.get("entities/firm/import"))


def test_the_editor_of_a_type_renames_a_field_and_a_choice(team, agent, admin):
    define(team, "deal", stage={"type": "choice", "choices": ["open", "won"]})
    create(agent, "Tea", "deal", stage="open")
    row = {"was": "stage", "name": "phase", "type": "choice", "choices": "open, won", "choice0": "active"}
    admin.post("entities/deal/settings", {"version": 1, "row": "f0", **{f"f0-{k}": v for k, v in row.items()}})
    assert agent.get("/entities/deal/tea")["attributes"] == {"phase": "active"}
