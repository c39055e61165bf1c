"""The database turns its clients away, as it does while it is down. `make drills` kills a real one."""

from contextlib import contextmanager, nullcontext

import psycopg
import pytest
from django.db import OperationalError, connection
from django.test import Client

from rollbook_core.tenants import watchdog
from rollbook_core.tenants.connections import RUNTIME_APPLICATION
from rollbook_ops.embedded.child import wait_until
from rollbook_ops.embedded.postgres import SUPERUSER
from rollbook_ops.environment import home
from rollbook_ops.home import DATABASE_OWNER
from tests.cast import in_parallel

pytestmark = pytest.mark.slow


@pytest.fixture
def superuser(database):
    with psycopg.connect(home.database_url_for(SUPERUSER), autocommit=True) as superuser:
        yield superuser


def cut_connections(superuser):
    # The test client keeps its connection between requests, which a server does not.
    connection.close()
    runtime = "FROM pg_stat_activity WHERE application_name = %s"
    superuser.execute(f"SELECT pg_terminate_backend(pid) {runtime}", [RUNTIME_APPLICATION])
    assert wait_until(lambda: not superuser.execute(f"SELECT {runtime}", [RUNTIME_APPLICATION]).rowcount, 60)


@contextmanager
def database_away(superuser):
    superuser.execute(f"ALTER ROLE {DATABASE_OWNER} NOLOGIN")
    try:
        cut_connections(superuser)
        yield
    finally:
        superuser.execute(f"ALTER ROLE {DATABASE_OWNER} LOGIN")
        assert wait_until(lambda: Client().get("/readyz").status_code == 200, 60)


def test_the_api_mcp_and_pages_answer_503_until_the_database_is_back(team, superuser):
    browser = team.signed_in("viewer")
    browser.raise_request_exception = False

    with database_away(superuser):
        answers = [
            team.admin.send("POST", "/memories", {"content": "x"}),
            team.admin.send("POST", "http://testserver/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}),
            browser.get(f"/t/{team.name}/"),
            browser.get("/"),
        ]

    assert [(answer.status_code, answer["Retry-After"]) for answer in answers] == [(503, "5")] * 4
    assert "Back in a moment" in answers[2].text
    assert browser.get(f"/t/{team.name}/").status_code == 200


def test_no_request_meets_a_connection_that_died_in_the_pool(team, superuser):
    in_parallel(lambda _: team.admin.get("/me"), range(6))

    cut_connections(superuser)

    assert team.admin.remember("still here")["version"] == 1


def test_a_write_that_meets_a_standby_gets_503_and_the_next_a_new_connection(team):
    team.admin.get("/me")
    connection.connection.execute("SET default_transaction_read_only = on")
    assert team.admin.send("POST", "/memories", {"content": "x"}).status_code == 503
    connection.close()
    assert [team.admin.remember(f"{n}")["version"] for n in range(3)] == [1, 1, 1]


@pytest.mark.parametrize("silent", [False, True])
def test_a_long_statement_is_cut_only_if_the_server_answers_nothing_else(team, monkeypatch, silent):
    monkeypatch.setattr(watchdog, "SUSPECT_SECONDS", 0.2)
    if silent:
        monkeypatch.setattr(watchdog.watchdog, "_is_silent", lambda: True)
    with pytest.raises(OperationalError) if silent else nullcontext(), connection.cursor() as cursor:
        cursor.execute("SELECT pg_sleep(%s)", [20 if silent else 2])
    connection.close()
    assert Client().get("/readyz").status_code == (503 if silent else 200)
    monkeypatch.undo()
    assert wait_until(lambda: Client().get("/readyz").status_code == 200, 60)
