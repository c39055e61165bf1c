from datetime import timedelta

import pytest
from django.utils import timezone

from memory_app.services.remember import Draft, remember
from rollbook_core.base.errors import Invalid
from rollbook_core.base.storage import StorageUnavailable
from rollbook_core.tenants.jobs.models import Job, Ticket
from rollbook_core.tenants.jobs.queueing import RESEND_AFTER, enqueue, job, run_delivered_job, send_due_jobs
from rollbook_core.tenants.jobs.runner import BEHIND_TWIN, JOB_KINDS, Postpone, run_job
from tests.cast import in_parallel

HOUR = timedelta(hours=1)


@pytest.fixture
def start(team):
    """Register a handler, and enqueue one job for it."""

    def start(handler, actor=team.system, key="", **options):
        job("test", **options)(handler)
        with actor.transaction():
            return enqueue(actor=actor, kind="test", key=key)

    yield start
    JOB_KINDS.pop("test", None)


@pytest.fixture
def broker(monkeypatch, team, other_team):
    """What the broker holds of these two tenants, oldest first, as (lane, tenant's id, job's id)."""
    messages = []

    def send(ticket, lane):
        if ticket.tenant_id in (team.tenant.id, other_team.tenant.id):
            messages.append((lane, ticket.tenant_id, ticket.job_id))
        return True

    monkeypatch.setattr("rollbook_core.tenants.jobs.queueing._send", send)
    return messages


def state(team, started):
    return team.admin.get(f"/jobs/{started.public_id}")


def test_a_job_runs_once_however_often_it_is_delivered(team, start):
    runs = []
    started = start(lambda run: runs.append(1) or {"n": 1})
    assert state(team, started)["status"] == "queued"

    in_parallel(lambda _: run_job(team.tenant.id, started.id), range(6))

    ended = state(team, started)
    assert (runs, ended["status"], ended["progress"], ended["result"]) == ([1], "done", 1, {"n": 1})


def test_a_job_rolls_back_with_its_cause(team, start):
    def refused_write():
        with team.transaction():
            start(lambda run: None)
            raise Invalid("no")

    with pytest.raises(Invalid):
        refused_write()

    assert not Ticket.objects.filter(tenant=team.tenant).exists()


def test_an_error_is_retried_with_back_off_and_then_given_up(team, start):
    given_up = []
    started = start(lambda run: 1 / 0, tries=3, on_failure=lambda run: given_up.append(run.job.error["code"]))
    waits = []

    for _ in range(2):
        team.run_jobs(within=HOUR)
        waits.append(round((Ticket.objects.get(job=started).due_at - timezone.now()) / timedelta(seconds=5)))
    team.run_jobs(within=HOUR)

    assert (waits, given_up, state(team, started)["status"]) == ([1, 2], ["error"], "failed")


def test_a_job_waits_a_day_for_the_file_store_before_its_tries_count(team, start):
    def handler(run):
        raise StorageUnavailable("The file store is full.")

    started = start(handler, tries=1)
    for _ in range(3):
        team.run_jobs(within=HOUR)
    waiting = state(team, started)
    with team.transaction():
        Job.objects.filter(id=started.id).update(created_at=timezone.now() - 25 * HOUR)
    team.run_jobs(within=HOUR)

    assert (waiting["status"], waiting["error"]["code"]) == ("queued", "storage_unavailable")
    assert state(team, started)["status"] == "failed"


def test_a_refusal_fails_the_job_at_once_with_its_reason(team, start):
    def handler(run):
        raise Invalid("Row 3 is wrong.", code="bad_row")

    started = start(handler)
    team.run_jobs()

    assert state(team, started)["error"] == {"code": "bad_row", "detail": "Row 3 is wrong."}


def test_a_postponed_job_resumes_from_its_checkpoint_without_using_up_tries(team, start):
    def handler(run):
        step = run.job.checkpoint.get("step", 0)
        if step < 4:
            run.report(step / 4, {"step": step + 1})
            raise Postpone
        return {"steps": step}

    started = start(handler, tries=2)
    team.run_jobs()

    assert state(team, started)["result"] == {"steps": 4}


def test_a_run_whose_lease_was_taken_over_can_write_nothing_more(team, start):
    wrote = []

    def handler(run):
        if run.job.runs == 1:
            team.run_jobs(within=HOUR)
        with run.transaction():
            wrote.append(run.job.runs)

    started = start(handler)
    team.run_jobs()

    assert (wrote, state(team, started)["status"]) == ([2], "done")


def test_a_job_that_kills_its_worker_each_time_is_given_up(team, start):
    def handler(run):
        raise SystemExit

    started = start(handler, tries=2)
    for _ in range(2):
        with pytest.raises(SystemExit):
            team.run_jobs(within=HOUR)
    team.run_jobs(within=HOUR)

    assert state(team, started)["error"]["code"] == "worker_lost"


def test_jobs_with_one_key_wait_as_one_and_run_one_after_the_other(team, start):
    seen = []

    def handler(run):
        if not seen:
            twin = start(handler, key="k")
            run_job(team.tenant.id, twin.id)
            seen.append(state(team, twin)["status"])

    assert start(handler, key="k") == start(handler, key="k")
    team.run_jobs()
    team.run_jobs(within=BEHIND_TWIN)

    with team.transaction():
        assert (seen, list(Job.objects.values_list("status", flat=True))) == (["queued"], ["done", "done"])


def test_tenants_take_turns_however_many_jobs_one_has_waiting(team, other_team, start, broker):
    order = []
    for one in [team] * 5 + [other_team] * 2:
        start(lambda run: order.append(run.job.tenant), one.system)

    while broker:
        run_delivered_job(*broker.pop(0)[1:])

    assert order == [team.tenant, other_team.tenant] * 2 + [team.tenant] * 3


def test_a_job_takes_the_backlog_lane_only_while_another_of_its_tenant_runs(team, start, broker):
    _, second = start(lambda run: None), start(lambda run: None)

    run_delivered_job(*broker.pop()[1:])

    assert broker == [(lane, team.tenant.id, second.id) for lane in ("default-backlog", "default")]


def test_a_job_that_waits_for_its_twin_holds_up_no_other(team, start, broker):
    def handler(run):
        _twin, other = start(handler, key="k"), start(handler)
        run_delivered_job(*broker.pop()[1:])
        return {"passed": broker[-1][2] == other.id}

    first = start(handler, key="k")
    run_delivered_job(*broker.pop()[1:])

    assert state(team, first)["result"] == {"passed": True}


def test_the_sweep_sends_a_job_again_once_its_message_seems_lost(team, start, broker):
    started = start(lambda run: None)
    send_due_jobs()
    assert len(broker) == 1

    Ticket.objects.filter(job=started).update(sent_at=timezone.now() - RESEND_AFTER)
    send_due_jobs()

    assert broker == [("default", team.tenant.id, started.id)] * 2


def test_a_job_is_visible_to_its_starter_and_admins_only(team, other_team, agent, start):
    path = f"/jobs/{start(lambda run: None, agent.actor).public_id}"

    assert agent.get(path) == team.admin.get(path)
    team.agent("other").get(path, 404)
    other_team.admin.get(path, 404)


@pytest.mark.slow
def test_fifty_interleaved_writes_and_jobs_of_two_tenants_never_cross(team, other_team, start):
    def handler(run):
        remember(actor=run.system, draft=Draft({"content": f"{run.job.tenant.name} job {run.job.id}"}))

    for number in range(50):
        one = (team, other_team)[number % 2]
        one.admin.remember(f"{one.name} write {number}")
        run_job(one.tenant.id, start(handler, one.system).id)

    for one in (team, other_team):
        assert [content.split()[0] for content in one.admin.recall("write job", limit=200)] == [one.name] * 50
