"""A chore visits the tenants that have work due for it, and no others."""

from datetime import timedelta

import pytest
from django.db import connections
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from entities_app.models import Entity
from memory_app.models import Memory, Session
from rollbook_core.api.models import NarrowedKey, Reply
from rollbook_core.audit.models import Receipt
from rollbook_core.providers.models import ModelSettings
from rollbook_core.search.models import Partition
from rollbook_core.tenants.jobs.models import Job
from rollbook_core.tenants.jobs.tasks import chores_due
from rollbook_core.tenants.models import Tally, Tenant
from tests.cast import Team
from tests.entities_app.records import create, define

LONG_AGO = timezone.now() - timedelta(days=3_000)


def due_in(team):
    return chores_due().get(team.tenant, [])


def do_chores(team):
    for chore in due_in(team):
        chore(team.system)
    team.run_jobs()


@pytest.fixture
def settled(team, caplog):
    """A tenant that has used much, and has nothing due."""
    Tenant.objects.filter(id=team.tenant.id).update(quotas={"memories": 100})
    team.admin.post("/memories", {"content": "Pays by card", "scope": "/old"}, headers={"Idempotency-Key": "k"})
    team.admin.recall("card")
    team.admin.post("/sessions/s/messages", {"messages": [{"role": "user", "content": "Hello"}]})
    team.admin.post("/archive-rules", {"scope": "/old", "older_than_days": 30})
    team.admin.post("/keys", {"scopes": [{"path": "/old", "access": "read"}], "ttl_seconds": 600})
    define(team, "customer", archive_after_days=30)
    create(team.admin, "Acme")
    team.system.tenant.refresh_from_db()
    do_chores(team)
    assert due_in(team) == []
    assert not [record for record in caplog.records if record.levelname == "ERROR"]
    return team


def test_idle_tenants_cost_no_statement(settled):
    def statements():
        with CaptureQueriesContext(connections["owner"]) as owner, CaptureQueriesContext(connections["default"]) as own:
            chores_due()
        return len(owner) + len(own)

    before, newcomer = statements(), Team()
    assert due_in(newcomer) == []
    assert statements() <= before + 1


@pytest.mark.slow
def test_each_chore_is_due_once_it_has_work_and_until_it_has_done_it(settled, other_team):
    for chore, model, change in [
        ("drop_old_replies", Reply, {"created_at": LONG_AGO}),
        ("drop_expired_narrowed_keys", NarrowedKey, {"expires_at": LONG_AGO}),
        ("drop_old_receipts", Receipt, {"at": LONG_AGO}),
        ("drop_old_jobs", Job, {"finished_at": LONG_AGO}),
        ("archive_idle_records", Entity, {"updated_at": LONG_AGO}),
        ("refresh_tallies", Tally, {"counted_at": LONG_AGO}),
        ("compare_new_memories", Memory, {"compared": False}),
        ("follow_embedder_changes", Partition, {"edition": 1}),
        ("follow_embedder_changes", ModelSettings, {"check_vectors_at": LONG_AGO}),
        ("follow_embedder_changes", ModelSettings, {"server_embedder": ""}),
        ("archive_old_memories", Memory, {"observed_at": LONG_AGO}),
        ("sweep_expired_memories", Memory, {"expires_at": LONG_AGO}),
        ("sweep_expired_sessions", Session, {"expires_at": LONG_AGO}),
    ]:
        with settled.transaction():
            assert model.objects.update(**change), chore
        assert [each.__name__ for each in due_in(settled)] == [chore]
        do_chores(settled)
    assert due_in(settled) == due_in(other_team) == []


def test_a_tally_goes_once_its_limit_is_lifted(settled):
    Tenant.objects.filter(id=settled.tenant.id).update(quotas={"memories": None})
    assert [each.__name__ for each in due_in(settled)] == ["refresh_tallies"]
