from datetime import timedelta

import pytest
from django.db import OperationalError
from django.test import Client
from django.utils import timezone

from rollbook_core.audit.sealing import seal_tenant
from rollbook_core.base.errors import Problem
from rollbook_core.tenants.jobs.models import Ticket
from rollbook_core.tenants.jobs.queueing import enqueue
from rollbook_core.tenants.jobs.runner import JOB_KINDS, JobKind
from tests.served import samples

TOKEN = "a-token-for-prometheus"
BULK = 'rollbook_jobs_{}{{queue="bulk"}}'


@pytest.fixture(autouse=True)
def token(settings, database):
    settings.METRICS_TOKEN = TOKEN


def scrape():
    response = Client().get("/metrics", headers={"Authorization": f"Bearer {TOKEN}"})
    assert response.status_code == 200
    return samples(response.text)


def test_only_the_operators_token_opens_them(team, settings):
    for given in ("", "Bearer", "Bearer é", f"Basic {TOKEN}", f"Bearer {TOKEN[:-1]}", f"Bearer {team.admin.key}"):
        assert team.signed_in("owner").get("/metrics", headers={"Authorization": given}).status_code == 401
    settings.METRICS_TOKEN = ""
    assert Client().get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404


def test_callers_cannot_make_new_series(agent):
    def send(word):
        for method, path in (("GET", f"/memories/{word}"), (word.upper(), "/me"), ("GET", f"/{word}")):
            agent.send(method, path)
        Client().get(f"/{word}")

    send("first")
    scrape()
    before = scrape()
    send("second")
    after = scrape()
    assert after.keys() == before.keys()
    unmatched = 'rollbook_http_requests_total{method="GET",route="unmatched",status="404"}'
    assert after[unmatched] == before[unmatched] + 1


def test_jobs_are_counted_as_they_wait_run_and_fail_in_any_tenant(team, other_team, monkeypatch):
    while_running = []

    def fail(run):
        while_running.append(scrape()[BULK.format("running")])
        raise Problem("No.")

    monkeypatch.setitem(JOB_KINDS, "test.counted", JobKind(fail, "bulk", 1, None))
    before = scrape()
    for each, delay in ((team, None), (other_team, None), (team, timedelta(days=1))):
        with each.transaction():
            enqueue(actor=each.system, kind="test.counted", delay=delay)
    Ticket.objects.filter(tenant=other_team.tenant).update(due_at=timezone.now() - timedelta(hours=2))
    waiting = scrape()
    assert waiting[BULK.format("waiting")] == before[BULK.format("waiting")] + 2
    assert waiting[BULK.format("oldest_wait_seconds")] >= 7_200

    team.run_jobs()
    other_team.run_jobs()
    assert while_running == [before[BULK.format("running")] + 1] * 2
    failed = 'rollbook_jobs_failed{kind="test.counted"}'
    assert (before[failed], scrape()[failed]) == (0, 2)


def test_events_are_counted_until_they_are_sealed(team, agent):
    seal_tenant(team.tenant.id)
    before = scrape()["rollbook_unsealed_events"]
    agent.remember("Lan drinks green tea.")
    waiting = scrape()
    assert waiting["rollbook_unsealed_events"] == before + 1
    assert waiting["rollbook_unsealed_oldest_seconds"] > 0
    seal_tenant(team.tenant.id)
    assert scrape()["rollbook_unsealed_events"] == before


def test_a_scrape_says_which_service_is_away_and_reports_no_false_zero(monkeypatch):
    def away():
        raise OperationalError

    assert scrape()['rollbook_service_up{service="database"}'] == 1
    monkeypatch.setattr("rollbook_ops.monitoring.metrics.read_backlog", away)
    found = scrape()
    assert found['rollbook_service_up{service="database"}'] == found['rollbook_service_up{service="broker"}'] == 0
    assert "rollbook_unsealed_events" not in found
