from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from memory_app.models import Memory
from rollbook_core.base.errors import Forbidden
from rollbook_core.tenants.amounts import parse_quota
from rollbook_core.tenants.jobs.queueing import CHORES
from rollbook_core.tenants.models import Tally
from rollbook_core.tenants.quotas import refresh_tallies
from team_app.services.tenants import set_quotas
from tests.cast import in_parallel
from tests.knowledge_app.library import Library
from tests.team_app.people import at


def limit(team, **limits):
    set_quotas(actor=team.system, limits=limits)


def customer(api, key, expect=201):
    return api.post("/entities", {"type": "customer", "name": key, "key": key}, expect)


def test_a_memory_over_the_quota_is_refused_clearly_on_every_path(team, agent):
    first = agent.remember("One")
    limit(team, memories=2)
    agent.post("/memories/batch", {"memories": [{"content": "Two"}, {"content": "Three"}]}, 403)
    agent.remember("Two")

    refusal = agent.post("/memories", {"content": "Three"}, 403)

    assert [refusal[name] for name in ("code", "resource", "used", "limit")] == ["quota_exceeded", "memories", 2, 2]
    assert "uses 2 of 2, and this needs 1 more. Forget memories" in refusal["detail"]
    agent.post("/memories/extract", {"text": "Lan drinks green tea every day.", "store": True}, 403)
    form = {"content": "Three", "scope": "/a", "importance": 0.5}
    assert "quota for memories" in team.signed_in("editor").post(at(team, "memories/new"), form).text
    agent.delete(f"/memories/{first['id']}")
    agent.remember("Three")
    agent.post(f"/memories/{first['id']}/restore", {}, 403)


def test_a_tenant_above_its_quota_still_reads_repeats_edits_and_forgets(team, agent):
    first, second = agent.remember("One"), agent.remember("Two")
    limit(team, memories=0)
    assert agent.post("/memories", {"content": "One"}, 200)["id"] == first["id"]
    agent.patch(f"/memories/{first['id']}", {"content": "Uno"})
    agent.delete(f"/memories/{second['id']}")
    assert agent.recall("Uno") == ["Uno"]


def test_writers_who_race_fill_the_quota_exactly(team, settings):
    settings.QUOTAS = {"memories": 3}

    def write(number):
        return team.admin.send("POST", "/memories", {"content": "Hi", "scope": f"/s{number}"}).status_code

    assert sorted(in_parallel(write, range(8))) == [201] * 3 + [403] * 5


def test_a_write_counts_no_rows_and_without_a_quota_keeps_no_tally(team, agent):
    def queries(content):
        with CaptureQueriesContext(connection) as captured:
            agent.send("POST", "/memories", {"content": content})
        return " ".join(query["sql"] for query in captured)

    assert "tenants_tally" not in queries("One")
    limit(team, memories=2)
    for sql in (queries("Two"), queries("Refused")):
        assert "tenants_tally" in sql
        assert 'COUNT(*) AS "__count" FROM "memory_app_memory"' not in sql


def test_expiry_makes_room_and_a_chore_mends_a_tally_that_drifted(team, agent):
    limit(team, memories=1)
    agent.remember("Passing")
    with team.transaction():
        Memory.objects.update(expires_at=timezone.now())
    for chore in CHORES:
        chore(team.system)
    agent.remember("Lasting")

    with team.transaction():
        Tally.objects.update(used=0, counted_at=timezone.now() - timedelta(hours=1))
    refresh_tallies(team.system)
    agent.post("/memories", {"content": "Too many"}, 403)


def test_archiving_and_merging_make_room_for_records_and_undoing_them_needs_it(team, agent):
    limit(team, entities=2)
    for key, status in (("a", 201), ("b", 201), ("c", 403)):
        customer(agent, key, status)
    agent.patch("/entities/customer/a", {"archived": True})
    customer(agent, "c")
    agent.patch("/entities/customer/a", {"archived": False}, 403)
    agent.post("/entities/customer/b/merge", {"into": "customer/c"})
    customer(agent, "d")
    agent.post("/entities/customer/b/revert", {"version": 1}, 403)


def test_an_import_over_the_quota_fails_and_says_why(team):
    limit(team, entities=2)
    file = SimpleUploadedFile("customers.csv", b"name\nAcme\nGlobex\nInitech\n")
    job = team.admin.upload("/entities/import", {"file": file, "type": "customer"})
    team.run_jobs()
    assert team.admin.get(f"/jobs/{job['id']}")["error"]["code"] == "quota_exceeded"
    assert len(team.admin.all("/entities", type="customer")) <= 2


def test_a_file_over_the_quota_is_not_kept_and_deleting_makes_room(team):
    library = Library(team)
    limit(team, storage=2048)
    first = library.send_file("a.txt", b"a" * 1500)
    assert "uses 1.5\xa0KB of 2.0\xa0KB" in library.send_file("b.txt", b"b" * 1500, 403)["detail"]
    library.send("Pasted", "c" * 1500, 403)
    library.send_file("a.txt", b"a" * 1500)
    assert len(library.stored_files()) == 1
    team.admin.delete(f"/documents/{first['id']}")
    library.send_file("b.txt", b"b" * 1500)


def test_the_team_sees_its_quotas_and_only_the_operator_sets_them(team, other_team, settings):
    settings.QUOTAS = {"memories": 1, "entities": 1000}
    limit(other_team, memories=None)
    for text in ("One", "Two"):
        other_team.admin.remember(text)
    team.admin.remember("One")
    page = team.signed_in("viewer").get(at(team, "settings")).text
    assert [text for text in ("1 of 1<", ">full<", "0 of 1,000", "no limit") if text not in page] == []
    with pytest.raises(Forbidden):
        set_quotas(actor=team.member_actor("owner"), limits={"memories": None})


@pytest.mark.parametrize(
    ("text", "size", "amount"),
    [
        ("0", False, 0),
        ("100,000", False, 100_000),
        ("None", True, None),
        ("500mb", True, 500 * 2**20),
        ("2.5 GiB", True, 5 * 2**29),
    ],
)
def test_a_quota_is_read_as_people_write_it(text, size, amount):
    assert parse_quota(text, size=size) == amount


@pytest.mark.parametrize(
    ("text", "size"), [("-1", False), ("1.000", False), ("5GB", False), ("1,5GB", True), ("", True)]
)
def test_a_quota_that_could_be_misread_is_refused(text, size):
    with pytest.raises(ValueError, match="Give a"):
        parse_quota(text, size=size)


def test_erasing_makes_room_at_once(team, agent):
    limit(team, entities=1, memories=1)
    customer(agent, "a")
    agent.remember("About them", entities=["customer/a"])
    team.admin.post("/erasures", {"entity": "customer/a"})
    team.run_jobs()
    customer(agent, "b")
    agent.remember("About nobody")
