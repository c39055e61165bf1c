import io
import json
from dataclasses import replace
from datetime import date, timedelta

import openpyxl
import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from entities_app.models import ImportClaim, Upload
from entities_app.services.importing import ImportOptions, preview_import, running, stage_upload, start_import
from entities_app.tasks import sweep_abandoned_uploads
from tests.entities_app.records import create, define, found, names

SHOPS = """customerID,companyName,contactName,postalCode,region,phone
PHOHA,Phở Hà Nội,Trần Văn An,05021,NULL,(4) 555-0101
BAKER,"Bäckerei Weiß, Köln",Jo Weiß,50667,NRW,0221-555 01 02
"""


def run(team, content, type="customer", **options):
    """The finished job."""
    file = SimpleUploadedFile("people.csv", content.encode() if isinstance(content, str) else content)
    job = team.admin.upload("/entities/import", {"file": file, "type": type, **options})
    team.run_jobs(within=timedelta(minutes=1))
    return team.admin.get(f"/jobs/{job['id']}")


def counts(job):
    assert job["status"] == "done", job
    return {name: n for name in ("created", "updated", "unchanged", "proposed", "failed") if (n := job["result"][name])}


def contents(api, type):
    return {
        each["key"]: (each["name"], each["aliases"], each["attributes"]) for each in api.all("/entities", type=type)
    }


def stored_files(team):
    folder = f"{team.tenant.id}/imports"
    return default_storage.listdir(folder)[1] if default_storage.exists(folder) else []


@pytest.mark.slow
def test_a_file_imports_without_options_and_a_second_time_changes_nothing(team):
    assert counts(run(team, SHOPS, create_fields=True)) == {"created": 2}
    record = team.admin.get("/entities/customer/PHOHA")
    assert record["name"] == "Phở Hà Nội"
    assert record["attributes"] == {"phone": "(4) 555-0101", "contactName": "Trần Văn An", "postalCode": "05021"}
    assert record["provenance"]["phone"]["source"] == "people.csv"
    answer = team.admin.post("/entities/search", {"query": "German bakery"})
    assert (answer["results"][0]["key"], answer["notices"]) == ("BAKER", [])

    assert counts(run(team, SHOPS, create_fields=True)) == {"unchanged": 2}
    assert counts(run(team, SHOPS.replace("NRW", "NW"))) == {"updated": 1, "unchanged": 1}
    assert stored_files(team) == []
    with team.transaction():
        assert not ImportClaim.objects.exists()


def test_a_dry_run_tells_the_same_and_writes_nothing(team):
    content = SHOPS + "PHOHA,Again,,,,\n"
    dry = run(team, content, create_fields=True, dry_run=True)["result"]
    assert (names(team.admin), team.admin.get("/entity-types/customer")["version"]) == ([], 1)
    assert dry | {"dry_run": False} == run(team, content, create_fields=True)["result"]


@pytest.mark.slow
def test_rows_that_another_owns_become_proposals_once(team, agent, acme):
    content = "Name,Tier\nAcme,silver\nNew,gold\n"
    assert counts(run(team, content)) == {"created": 1, "proposed": 1}
    assert counts(run(team, content)) == {"unchanged": 2}
    (proposal,) = agent.all("/proposals", owner="scout")
    assert (proposal["change"], agent.get(acme)["version"]) == ({"attributes": {"tier": "silver"}}, 1)
    agent.post(f"/proposals/{proposal['id']}/reject")
    assert counts(run(team, content)) == {"unchanged": 2}


def test_an_import_for_an_owner_writes_theirs_and_proposes_on_other_fields(team, agent, rival):
    define(team, "project", goal="text", progress={"owner": "rival"})
    assert counts(run(team, "name,goal\nApollo,Fly\n", "project", owner="scout")) == {"created": 1}
    assert counts(run(team, "name,goal,progress\nApollo,Land,half\n", "project", owner="scout")) == {"proposed": 1}
    last = agent.all("/entities/project/apollo/history")[-1]
    assert (last["owner"], last["attributes"], last["override"]) == ("scout", {"goal": "Land"}, True)
    assert [each["owner"] for each in agent.all("/proposals")] == ["rival"]


def test_bad_rows_are_listed_and_the_rest_import(team, acme):
    rows = ["A,Ann,ann@x.example", "B,Bo,nonsense", "A,Ann 2,", "C,,", "D,Di,ANN@x.example", "E,Ed,hello@acme.example"]
    job = run(team, "\n".join(["key,name,E-mail,Shoe size", *(f"{row},40" for row in [*rows, "a/b,Slash,"])]))
    assert counts(job) == {"created": 1, "failed": 6}
    causes = ["email", "Row 2 is about the same", "needs a name", "Row 2 has the same email", "customer/acme", "'/'"]
    for error, row, cause in zip(job["result"]["errors"], range(3, 9), causes, strict=True):
        assert (error["row"], cause in error["detail"]) == (row, True), error
    assert "Shoe size" in job["result"]["notices"][0]["detail"]


def test_without_keys_a_unique_value_tells_namesakes_apart(team):
    content = "First name,Last name,Email address\nJo,Lee,a@x.example\nJo,Lee,b@x.example\n"
    assert counts(run(team, content)) == {"created": 2}
    assert counts(run(team, content.replace("Jo,Lee,b", "Joe,Lee,b"))) == {"updated": 1, "unchanged": 1}
    assert names(team.admin, sort="name") == ["Jo Lee", "Joe Lee"]


def test_without_keys_a_name_finds_its_one_record(team):
    for key, name in (("A1", "Acme"), ("J1", "Jo Lee"), ("J2", "Jo Lee")):
        create(team.admin, name, key=key)
    job = run(team, "name,tier\nAcme,gold\nJo Lee,gold\n")
    assert counts(job) == {"updated": 1, "failed": 1}
    assert "2 records have this name" in job["result"]["errors"][0]["detail"]


def test_importing_again_does_not_undo_a_merge(team):
    content = "name,tier,tags\nAcme,gold,a\nACME Ltd,silver,\n"
    run(team, content)
    survivor = team.admin.post("/entities/customer/acme-ltd/merge", {"into": "customer/acme"})
    assert counts(run(team, content)) == {"unchanged": 2}
    assert team.admin.all("/entities") == [survivor]


def workbook(*rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.slow
def test_files_as_people_save_them_give_the_same_records(team):
    define(team, "deal", value="number", closes="date", zip="text", won="boolean")
    plain = "name,value,closes,zip,won\nCafé,1234.5,2025-03-31,01234,true\nMüller,7,2025-04-01,99999,false\n"
    german = (
        "NAME;Value;Closes;ZIP;Won\r\nCafé;1.234,50;31.03.2025;01234;ja\r\n;;;;\r\nMüller;7;01.04.2025;99999;nein\r\n"
    )
    rows = [("Café", 1234.5, date(2025, 3, 31), "01234", True), ("Müller", 7, date(2025, 4, 1), "99999", False)]
    header = ["name", "value", "closes", "zip", "won"]
    assert counts(run(team, plain, "deal")) == {"created": 2}
    assert contents(team.admin, "deal")["café"][2] == {
        "value": 1234.5,
        "closes": "2025-03-31",
        "zip": "01234",
        "won": True,
    }
    for content in (
        f"sep=;\r\n{german}".encode("cp1252"),
        f"Deals of the year\n\n{plain}".replace(",", "\t").encode("utf-16"),
        workbook(["Deals"], [], header, *rows, ["Total", 1241.5]),
        json.dumps([dict(zip(header, row, strict=True)) for row in rows], default=str),
    ):
        assert counts(run(team, content, "deal")) == {"unchanged": 2}


def test_an_ambiguous_date_column_fails_with_the_option_that_settles_it(team):
    content = "title,published on\nSpring,01/02/2025\n"
    job = run(team, content, "topic")
    assert (job["status"], job["error"]["code"]) == ("failed", "ambiguous_column")
    assert "date_order" in job["error"]["detail"]
    assert (names(team.admin), stored_files(team)) == ([], [])
    run(team, content, "topic", date_order="dmy")
    assert found(team.admin, filter={"published_on": "2025-02-01"}) == ["Spring"]


@pytest.mark.slow
def test_options_map_columns_and_wrong_ones_say_what_exists(team, agent):
    mapping = json.dumps({"companyName": "company", "phone": None})
    run(team, SHOPS, key_column="postalcode", name_column="contactName", mapping=mapping)
    assert contents(team.admin, "customer")["05021"] == ("Trần Văn An", [], {"company": "Phở Hà Nội"})
    assert "customerID, companyName" in run(team, SHOPS, key_column="nothing")["error"]["detail"]
    assert "email, phone" in run(team, SHOPS, mapping='{"region": "area"}')["error"]["detail"]
    assert "name_column" in run(team, "a,b\nx,y\n")["error"]["detail"]
    for api, form, status in (
        (agent, {}, 403),
        (team.admin, {"type": "nothing"}, 400),
        (team.admin, {"owner": "nobody"}, 400),
        (team.admin, {"mapping": "[1]"}, 400),
    ):
        api.upload(
            "/entities/import", {"file": SimpleUploadedFile("a.csv", b"name\nA"), "type": "topic", **form}, status
        )
    assert stored_files(team) == []


def test_a_file_over_the_limit_is_refused(team, settings):
    settings.LIMITS = replace(settings.LIMITS, upload_bytes=10)
    team.admin.upload("/entities/import", {"file": SimpleUploadedFile("a.csv", SHOPS.encode()), "type": "topic"}, 413)
    assert stored_files(team) == []


def test_a_reference_may_lead_to_a_later_row(team):
    define(team, "person", boss={"type": "reference", "target": "person"})
    content = "id,name,boss\n1,Ann,2\n2,Bo,\n3,Cy,9\n"
    for options in ({"dry_run": True}, {}):
        job = run(team, content, "person", **options)
        assert (job["result"]["created"], [error["row"] for error in job["result"]["errors"]]) == (3, [4])
    assert team.admin.get("/entities/person/1")["attributes"] == {"boss": "person/2"}


@pytest.mark.slow
def test_an_import_that_is_cut_off_goes_on_where_it_was(team, monkeypatch):
    real, calls = running.import_lines, []

    def failing_once(*arguments):
        calls.append(real(*arguments))
        if len(calls) == 2:
            raise ConnectionError

    monkeypatch.setattr(running, "BATCH", 2)
    monkeypatch.setattr(running, "import_lines", failing_once)
    job = run(team, "name,note\n" + "".join(f"Shop {n},x\n" for n in (1, 2, 3, 4, 1)), create_fields=True)
    assert (job["status"], job["progress"]) == ("queued", 0.4)
    monkeypatch.setattr(running, "TURN_SECONDS", 0)
    team.run_jobs(within=timedelta(minutes=1))
    job = team.admin.get(f"/jobs/{job['id']}")
    assert (counts(job), job["result"]["new_fields"]) == ({"created": 4, "failed": 1}, ["note"])


@pytest.mark.slow
def test_a_staged_file_is_previewed_tried_and_then_imported(team):
    actor = team.member_actor("admin")
    upload_id = stage_upload(actor=actor, file=SimpleUploadedFile("shops.csv", SHOPS.encode())).public_id
    preview = preview_import(actor=actor, upload_id=upload_id, options=ImportOptions("customer"))
    assert [column.targets for column in preview.columns] == [["key"], ["name"], [], [], [], ["phone"]]
    assert (preview.row_count, preview.samples[0][0]) == (2, "PHOHA")
    for dry_run in (True, False):
        assert len(stored_files(team)) == 1
        options = ImportOptions("customer", dry_run=dry_run)
        start_import(actor=actor, upload_id=upload_id, options=options, keep_upload=True)
        team.run_jobs()
    assert (len(names(team.admin, owner=actor.name)), stored_files(team)) == (2, [])


def test_a_file_that_nobody_imports_is_swept(team):
    stage_upload(actor=team.system, file=SimpleUploadedFile("shops.csv", b"name"))
    with team.transaction():
        Upload.objects.update(created_at=timezone.now() - timedelta(days=2))
    sweep_abandoned_uploads(team.system)
    assert stored_files(team) == []


def export(api, format, type="thing"):
    response = api.send("GET", "/entities/export", query={"type": type, "format": format})
    assert response["Content-Disposition"] == f'attachment; filename="{type}.{format}"'
    return b"".join(response.streaming_content)


@pytest.mark.slow
@pytest.mark.parametrize("format", ["csv", "tsv", "xlsx", "json"])
def test_an_export_imports_back_unchanged_here_or_elsewhere(team, other_team, format):
    fields = {"note": "text", "n": "number", "at": "datetime", "ok": "boolean", "phone": "phone", "=odd": "text"}
    lists = {"tags": {"many": True}, "sizes": {"type": "number", "many": True}, "next": "reference"}
    for each in (team, other_team):
        define(each, "thing", **fields, **lists)
    texts = ["=1+1", "two\r\nlines", 'a "b", c;\td', "007", "北京", "_x000D_"]
    texts += [] if format == "json" else ["N/A", " padded ", "'=quoted"]
    for number, text in enumerate(texts):
        create(team.admin, f"@{number}", "thing", key=f"-{number}", note=text, tags=[text, "x, y"], **{"=odd": text})
    values = {"n": 1.234, "at": "2025-03-01T00:00:00.5Z", "ok": False, "phone": "+84901234567", "sizes": [1.234, -2]}
    create(team.admin, "Total", "thing", aliases=["+Sum"], **values)
    create(team.admin, "Big", "thing", n=12345678901234567891)
    team.admin.patch("/entities/thing/-0", {"attributes": {"next": "thing/total"}})

    content = export(team.admin, format)
    assert counts(run(team, content, "thing", create_fields=True)) == {"unchanged": len(texts) + 2}
    run(other_team, content, "thing")
    assert contents(other_team.admin, "thing") == contents(team.admin, "thing")


def test_no_exported_cell_is_a_formula(agent):
    create(agent, "=SUM(A1)", key="k", tier="@cmd", company="+1")
    assert b"k,'=SUM(A1),,,,'+1,'@cmd" in export(agent, "csv", "customer")
    cell = openpyxl.load_workbook(io.BytesIO(export(agent, "xlsx", "customer"))).active["B2"]
    assert (cell.value, cell.data_type) == ("=SUM(A1)", "s")


def test_a_guessed_encoding_is_reported_and_can_be_named(team):
    content = "key,name\n1,Dvořák\n".encode("cp1250")
    assert [notice["code"] for notice in run(team, content, dry_run=True)["result"]["notices"]] == ["encoding_assumed"]
    assert run(team, content, encoding="windows-1250")["result"]["notices"] == []
    assert team.admin.get("/entities/customer/1")["name"] == "Dvořák"
    form = {"file": SimpleUploadedFile("a.csv", content), "type": "customer", "encoding": "klingon"}
    assert "encoding" in team.admin.upload("/entities/import", form, 400)["errors"]
