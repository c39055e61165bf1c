import psycopg
import pytest
from django.db import ProgrammingError, connection
from django.test.utils import CaptureQueriesContext

from rollbook_core.audit import sealing, verifying
from rollbook_core.audit.chain import fetch, rename_member
from rollbook_core.audit.models import Event, Seal
from rollbook_core.audit.sealing import seal_all, seal_tenant
from rollbook_core.audit.trail import Change, record
from rollbook_ops.embedded.postgres import SUPERUSER
from rollbook_ops.environment import home
from tests.cast import Team, in_parallel

COPY = """
    INSERT INTO audit_event
        (tenant_id, public_id, at, actor_id, action, target, fields, outcome, code, request_id, follows, tag)
    SELECT tenant_id, 'evt_false', at, actor_id, action, target, fields, outcome, code, request_id, follows, tag
    FROM audit_event WHERE public_id = %(event)s
"""


def write(team, count=1):
    """Returns the last event's id."""
    with team.transaction():
        record(team.system, *[Change("memory.updated", "mem_1", 2, ["content"])] * count)
        return Event.objects.latest("id").public_id


def verify(team, **query):
    return team.admin.get("/audit/verify", **query)


def finding(team, **query):
    verdict = verify(team, **query)
    assert verdict["ok"] is False
    return verdict["problem"], verdict["broken_at"]


@pytest.fixture
def ids(team, monkeypatch):
    """Six events, each sealed before the next was written. Pages are small, so that checks cross their edges."""
    monkeypatch.setattr(verifying, "PAGE", 3)
    monkeypatch.setattr(sealing, "BATCH", 4)
    written = []
    for _ in range(6):
        written.append(write(team))
        seal_tenant(team.tenant.id)
    return written


@pytest.fixture
def superuser(team):
    """Runs statements as the superuser of the tests' own database."""
    with psycopg.connect(home.database_url_for(SUPERUSER), autocommit=True) as database:

        def run(*statements, **values):
            for statement in statements:
                database.execute(statement, {"tenant": team.tenant.id, **values})

        yield run


def test_an_untouched_trail_verifies_before_and_after_sealing(team, agent):
    agent.remember("x")
    agent.get("/audit/verify", 403)
    count = len(team.events())

    assert verify(team) == {"ok": True, "sealed": 0, "unsealed": count, "head": None}
    seal_all()

    verdict = verify(team)
    assert (verdict["ok"], verdict["sealed"], verdict["unsealed"]) == (True, count, 0)
    assert verdict["head"].startswith(f"{count}-")


@pytest.mark.slow
@pytest.mark.parametrize(
    "change",
    [
        "at = at + interval '1 microsecond'",
        "actor_id = (SELECT id FROM tenants_identity WHERE tenant_id = %(tenant)s AND name = 'admin')",
        "action = 'memory.created'",
        "target = 'mem_2'",
        "version = NULL",
        "fields = '{}'",
        "outcome = 'denied'",
        "code = 'x'",
        "request_id = 'req_other'",
        "follows = ''",
        "tag = 'é'",
    ],
)
def test_the_first_changed_event_is_named(team, ids, superuser, change):
    superuser(f"UPDATE audit_event SET {change} WHERE public_id = ANY(%(events)s)", events=[ids[2], ids[4]])

    assert finding(team) == ("changed", ids[2])


def test_renaming_an_actor_changes_its_events(team, agent, superuser):
    target = agent.remember("x")["id"]
    seal_tenant(team.tenant.id)

    superuser("UPDATE tenants_identity SET name = 'other' WHERE tenant_id = %(tenant)s AND name = 'scout'")

    assert finding(team) == ("changed", team.events(target=target)[0]["id"])


def test_a_member_who_changes_address_keeps_the_chain_whole_and_nobody_else_can_rename_them(team, superuser):
    member = team.member_actor("editor")
    for name in ("second@new.example", "third@new.example"):
        with team.transaction():
            record(member, Change("member.signed_in", ""))
            rename_member(member.identity, name)
            record(member, Change("member.email_changed", ""))
        assert verify(team)["ok"]
        seal_tenant(team.tenant.id)
        assert verify(team)["ok"]

    superuser("UPDATE tenants_identity SET name = 'other@new.example' WHERE id = %(id)s", id=member.identity.id)

    assert finding(team) == ("changed", team.events(actor="other@new.example")[-1]["id"])


def test_a_removed_event_is_named_and_without_its_seal_the_next_one_is(team, ids, superuser):
    superuser("DELETE FROM audit_event WHERE public_id = %(event)s", event=ids[2])
    assert finding(team) == ("removed", ids[2])

    superuser("DELETE FROM audit_seal WHERE event = %(event)s", event=ids[2])
    assert finding(team) == ("removed", ids[3])


def test_an_inserted_event_is_named_even_once_the_sealer_has_had_it(team, ids, superuser):
    superuser(COPY, event=ids[2])
    assert finding(team) == ("inserted", "evt_false")

    superuser("INSERT INTO audit_unsealed (tenant_id, event) VALUES (%(tenant)s, 'evt_false')")
    write(team)
    seal_tenant(team.tenant.id)

    assert finding(team) == ("inserted", "evt_false")
    assert verify(team)["unsealed"] == 0


def test_an_event_moved_from_another_tenant_counts_as_inserted(team, other_team, superuser):
    event = write(other_team)
    superuser(
        """UPDATE audit_event SET tenant_id = %(tenant)s,
           actor_id = (SELECT id FROM tenants_identity WHERE tenant_id = %(tenant)s AND name = 'system')
           WHERE public_id = %(event)s""",
        event=event,
    )

    assert finding(team) == ("inserted", event)


@pytest.mark.parametrize(
    ("statement", "problem"),
    [("UPDATE audit_event SET target = ''", "inserted"), ("DELETE FROM audit_event", "removed")],
)
def test_tampering_before_the_seal_shows_after_it(team, superuser, statement, problem):
    event = write(team)
    superuser(f"{statement} WHERE public_id = %(event)s", event=event)

    seal_tenant(team.tenant.id)

    assert finding(team) == (problem, event)


def test_having_the_sealer_seal_the_rest_again_does_not_hide_a_removal(team, ids, superuser):
    superuser(
        "DELETE FROM audit_event WHERE public_id = %(event)s",
        "DELETE FROM audit_seal WHERE event = %(event)s OR event = ANY(%(later)s)",
        "INSERT INTO audit_unsealed (tenant_id, event) SELECT %(tenant)s, unnest(%(later)s::text[])",
        event=ids[2],
        later=ids[3:],
    )
    seal_tenant(team.tenant.id)

    assert finding(team) == ("removed", ids[3])


def test_a_cut_off_tail_shows_against_a_saved_head(team, ids, superuser):
    saved = verify(team)["head"]
    last = write(team)
    seal_tenant(team.tenant.id)
    assert verify(team, head=saved)["ok"]

    superuser("DELETE FROM audit_seal WHERE event = ANY(%(tail)s)", tail=[*ids[4:], last])
    assert finding(team)[0] == "removed"
    superuser("DELETE FROM audit_event WHERE public_id = ANY(%(tail)s)", tail=[*ids[4:], last])

    assert verify(team)["ok"]
    assert finding(team, head=saved) == ("cut_off", ids[3])
    write(team, 5)
    seal_tenant(team.tenant.id)
    assert finding(team, head=saved)[0] == "cut_off"


def test_a_mistyped_head_is_refused(team):
    assert "head" in team.admin.get("/audit/verify", 400, head="12-abc")["errors"]


def test_an_earlier_key_must_stay_listed(team, ids, settings):
    settings.AUDIT_KEYS = ["new", *settings.AUDIT_KEYS]
    write(team)
    seal_tenant(team.tenant.id)
    assert verify(team)["ok"]

    settings.AUDIT_KEYS = ["new"]

    assert "ROLLBOOK_AUDIT_KEYS" in verify(team)["detail"]


@pytest.mark.slow
def test_sixteen_writers_beside_two_sealers_leave_no_event_unsealed(team):
    def work(number):
        for _ in range(15):
            if number < 16:
                write(team, 2)
            elif number < 18:
                seal_all()
            else:
                assert verifying.verify(actor=team.system).ok

    before = len(team.events())
    in_parallel(work, range(19))
    seal_all()

    verdict = verify(team)
    assert (verdict["ok"], verdict["sealed"], verdict["unsealed"]) == (True, before + 16 * 15 * 2, 0)


def test_a_tenant_that_the_statistics_have_not_seen_is_not_scanned_once_for_each_page(team, superuser, monkeypatch):
    write(team, 2_000)
    seal_all()
    superuser("ANALYZE audit_event, audit_seal, audit_unsealed")
    new = Team()
    write(new, 1_000)
    monkeypatch.setattr(sealing, "BATCH", 50)
    monkeypatch.setattr(verifying, "PAGE", 50)
    read = "SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables WHERE relname ~ 'audit_(event|seal)'"

    with new.transaction():
        [(before,)] = fetch(read)
        seal_tenant(new.tenant.id)
        assert verifying.verify(actor=new.system).ok
        [(after,)] = fetch(read)

    assert after - before < 8 * 1_000


def test_sealing_costs_nothing_for_idle_tenants(team, other_team):
    seal_all()

    with CaptureQueriesContext(connection) as queries:
        seal_all()

    assert len(queries) <= 2


@pytest.mark.parametrize("model", [Event, Seal])
def test_the_runtime_role_can_neither_update_nor_delete(team, model):
    table = model._meta.db_table
    for statement in (f"UPDATE {table} SET tenant_id = tenant_id", f"DELETE FROM {table}", f"TRUNCATE {table}"):
        with pytest.raises(ProgrammingError, match="permission denied"), team.transaction():
            connection.cursor().execute(statement)
