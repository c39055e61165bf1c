"""An import never changes who a record is."""

from itertools import count

import pytest
from django.db import connections
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from entities_app.selectors import candidates
from rollbook_core.base.errors import Invalid
from rollbook_core.base.sql import select
from rollbook_core.tenants.isolation import OWNER
from tests.entities_app.records import create, define
from tests.entities_app.test_import import counts

HEAD = "Name,Email,Phone,Company\n"
FIRST = "Trần Thị Mai,mai@hoa.example,0903 111 222,Hoa Binh\n"
SECOND = "Trần Thị Mai,ttm@sen.example,0912 333 444,Sen Vang\n"
MAI = "/entities/customer/trần-thị-mai"


def held(team, *fields, type="customer"):
    records = team.admin.all("/entities", type=type)
    return sorted((each["name"], *(each["attributes"].get(field, "") for field in fields)) for each in records)


def test_a_corrected_row_does_not_take_over_its_namesake(team, run):
    assert counts(run(team, HEAD + FIRST.replace("@", " at ") + SECOND)) == {"created": 1, "failed": 1}
    assert counts(run(team, HEAD + FIRST + SECOND)) == {"created": 1, "unchanged": 1}
    assert team.admin.get(MAI)["attributes"]["company"] == "Sen Vang"


def test_namesakes_import_alike_in_either_order_and_twice(team, run, other_team):
    rows = [FIRST, "Trần Thị Mai,,0988 000 111,\n", "Trần Thị Mai,,,\n"]
    for each, order in ((team, rows), (other_team, rows[::-1])):
        assert counts(run(each, HEAD + "".join(order))) == {"created": 3}
        assert counts(run(each, HEAD + "".join(rows))) == {"unchanged": 3}


def test_a_namesake_without_an_email_is_a_question_that_a_decision_answers(team, run):
    run(team, HEAD + FIRST)
    content = HEAD + "Trần Thị Mai,,0988 000 111,\n"
    result = run(team, content)["result"]
    (question,) = result["questions"]
    assert (result["unsure"], result["errors"][0]["code"], team.admin.get(MAI)["version"]) == (1, "unsure", 1)
    assert (question["row"], question["candidates"][0]["attributes"]["phone"]) == (2, "0903 111 222")
    assert counts(run(team, "Name,Company\nTrần Thị Mai,Other\n")) == {"failed": 1}
    for decision, outcome in (("customer/trần-thị-mai", "updated"), ("new", "created")):
        assert counts(run(team, content, decisions={"2": decision}, dry_run=True)) == {outcome: 1}
    with pytest.raises(Invalid, match="no record customer/nobody"):
        run(team, content, decisions={"2": "customer/nobody"})
    assert counts(run(team, content, create_unsure=True)) == {"created": 1}
    assert counts(run(team, content, create_unsure=True)) == {"unchanged": 1}


def test_sheets_that_both_count_from_one_keep_their_people_and_their_references(team, run):
    define(team, "person", email={"type": "email", "unique": True}, boss={"type": "reference", "target": "person"})
    one = "ID,Name,Email,Boss\n1,Ann Ito,ann@a.example,2\n2,Bo Lund,bo@a.example,\n"
    other = "ID,Name,Email,Boss\n1,Cy Roy,cy@b.example,2\n2,Di Vu,di@b.example,\n"
    for outcome in ("created", "unchanged"):
        for content in (one, other):
            assert counts(run(team, content, type="person")) == {outcome: 2}
    names = {f"person/{each['key']}": each["name"] for each in team.admin.all("/entities")}
    bosses = [(name, names[boss]) for name, boss in held(team, "boss", type="person") if boss]
    assert bosses == [("Ann Ito", "Bo Lund"), ("Cy Roy", "Di Vu")]


def test_an_employers_id_is_no_key(team, run):
    for person in ("Ann,Ito,ann@a.example", "Bo,Lund,bo@a.example"):
        assert counts(run(team, f"Account ID,First Name,Last Name,Email\n0015g00000AbCd,{person}\n")) == {"created": 1}


def test_a_corrected_email_makes_no_duplicate(team, run):
    run(team, HEAD + FIRST + SECOND)
    team.admin.patch(MAI, {"attributes": {"email": "mai.tran@hoa.example"}})
    assert counts(run(team, HEAD + FIRST + SECOND.replace("ttm@", "mai@"))) == {"unchanged": 1, "updated": 1}
    assert counts(run(team, "Email,Tier\nttm@sen.example,gold\n", "tiers.csv")) == {"updated": 1}
    assert [row[1:] for row in held(team, "email", "tier")] == [
        ("mai.tran@hoa.example", ""),
        ("mai@sen.example", "gold"),
    ]


def test_an_old_sheet_undoes_no_edit_unless_asked(team, run):
    sheet = "Name,Email,Tier,Tags\nTrần Thị Mai,mai@hoa.example,{},vip; trial\n"
    run(team, sheet.format("gold"))
    change = {"attributes": {"tier": "silver"}, "append": {"tags": ["do-not-call"]}, "remove": {"tags": ["trial"]}}
    team.admin.patch(MAI, change)
    for name, tier in (("people.csv", "gold"), ("copy.csv", "gold"), ("people.csv", "iron")):
        result = run(team, sheet.format(tier), name)["result"]
        assert (result["unchanged"], result["kept"]) == (1, 2)
    tried = run(team, sheet.format("gold"), overwrite=True, dry_run=True)["result"]["changes"][0]["differences"]
    assert [(each["before"], each["after"]) for each in tried] == [
        ("silver", "gold"),
        (["vip", "do-not-call"], ["vip", "do-not-call", "trial"]),
    ]
    # Once the sheet has caught up with the edit, it may change the value again.
    run(team, sheet.format("silver"))
    run(team, sheet.format("iron"))
    assert held(team, "tier", "tags") == [("Trần Thị Mai", "iron", ["vip", "do-not-call"])]


def test_an_import_is_undone_with_one_button_and_can_be_made_again(team, run):
    create(team.admin, "Trần Thị Mai", email="mai@hoa.example", company="Old")
    job = run(team, HEAD + FIRST + SECOND)
    client = team.signed_in("admin")
    page = client.get(f"/t/{team.name}/entities/customer/import/-/{job['id']}")
    assert "Undo this import" in page.text
    client.post(f"/t/{team.name}/undo", {"request_id": page.context["job"].request_id, "for_real": "yes"})
    team.run_jobs()
    assert held(team, "company") == [("Trần Thị Mai", "Old")]
    assert counts(run(team, HEAD + FIRST + SECOND)) == {"created": 1, "updated": 1}


def test_duplicates_are_found_by_rare_values_and_namesakes_are_not(team):
    define(team, "person", born="date", street="text", city="text", card="text")
    values = {"born": "1980-02-03", "street": "12 Herschell Circuit", "city": "Lawrence", "card": "14511370"}
    create(team.admin, "Kelsey Kett", "person", **values)
    create(team.admin, "Kelsey Noble", "person", **values)
    create(team.admin, "Kelsey Kett", "person", key="k", born="1999-09-09", street="4 Elm Road", card="99887766")
    assert team.admin.get("/entities/duplicates", type="person")["results"] == [
        {"first": "person/kelsey-kett", "second": "person/kelsey-noble", "reason": "values"}
    ]


NAMES = ["Trần Thị Mai", "Trần Thị Mai", "Trần Thị Mai", "Trần Thị Hai", "王小明", "王小明"]
COLUMNS = ["email", "phone", "company"]
# A row is a person and what it leaves blank. A row with a bad cell is refused, and so shifts the rest.
ROW = st.tuples(st.integers(0, len(NAMES) - 1), st.sets(st.sampled_from(COLUMNS), max_size=2), st.booleans())
FILE = st.tuples(st.lists(ROW, min_size=1, max_size=5, unique_by=lambda row: row[0]), st.booleans())
_types = count()


def value(person, column):
    return {"email": f"p{person}@x.example", "phone": f"+8490311122{person}", "company": f"Firm {person}"}[column]


@pytest.mark.slow
@settings(max_examples=25, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(files=st.lists(FILE, min_size=2, max_size=4))
def test_over_any_order_of_rows_and_files_no_record_holds_two_peoples_values(team, run, files):
    type = f"people{next(_types)}"
    define(team, type, email={"type": "email", "unique": True}, phone="phone", company="text", born="date")
    for number, (rows, numbered) in enumerate(files):
        lines = [",".join(["ID" if numbered else "Line", "Name", *COLUMNS, "born"])]
        for place, (person, blank, is_bad) in enumerate(rows, 1):
            cells = ["" if column in blank else value(person, column) for column in COLUMNS]
            lines.append(",".join([str(place), NAMES[person], *cells, "never" * (is_bad and place == 1)]))
        run(team, "\n".join(lines), f"{number}.csv", type)
    owners = {value(person, column): person for person in range(len(NAMES)) for column in COLUMNS}
    for record in team.admin.all("/entities", type=type):
        versions = team.admin.all(f"/entities/{type}/{record['key']}/history")
        people = {owners[each] for version in versions for each in version["attributes"].values()}
        assert len(people) == 1, versions
        assert {version["name"] for version in versions} == {NAMES[people.pop()]}


def test_a_number_and_a_name_alone_do_not_join_two_sheets_people(team, run):
    head = "ID," + HEAD
    run(team, head + "1,Trần Thị Mai,mai@hoa.example,,Hoa Binh\n")
    assert counts(run(team, head + "1,Trần Thị Mai,,0912 333 444,\n", "other.csv")) == {"failed": 1}
    assert counts(run(team, head + "1," + SECOND)) == {"failed": 1}
    assert counts(run(team, "ID,Name,Tier\n1,Trần Thị Mai,gold\n", "tiers.csv")) == {"updated": 1}
    assert counts(run(team, "Email,Company\nmai@hoa.example,Sen\n", "jobs.csv")) == {"updated": 1}
    assert held(team, "company") == [("Trần Thị Mai", "Sen")]


def test_keys_are_looked_up_by_their_own_index_in_a_type_that_the_statistics_have_not_seen(team):
    team.admin.post("/entities", {"type": "customer", "name": "Lan", "key": "lan"})
    with connections[OWNER].cursor() as cursor:
        cursor.execute("ANALYZE entities_app_entity")
    with team.system.transaction(by_index=True):
        plan = select(f"EXPLAIN {candidates._KEYS}", [["lan"], 10**9], prepare=False)
    assert "entity_key_unique" in str(plan)
