"""With DATABASE_URL and REDIS_URL. The servers of another home play the outside ones."""

import psycopg
import pytest

from rollbook_ops.embedded.postgres import SUPERUSER, running_postgres
from rollbook_ops.embedded.valkey import Valkey
from rollbook_ops.home import Home


@pytest.fixture(scope="module")
def outside(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("outside"))
    with running_postgres(home, durable=False), Valkey(home).in_use():
        yield home


@pytest.fixture
def urls(outside):
    return {"DATABASE_URL": outside.database_url, "REDIS_URL": outside.redis_url}


def as_superuser(home, statement):
    with psycopg.connect(home.database_url_for(SUPERUSER), autocommit=True) as connection:
        connection.execute(statement)


def test_a_role_refuses_a_database_that_was_never_migrated(installation, urls):
    result = installation.run("web", "--port", "0", **urls)
    assert result.returncode == 1
    assert result.stderr == "Error: The database is not up to date: run `rollbook manage migrate` first.\n"


def test_serve_uses_them_and_starts_none_of_its_own(installation, urls):
    installation.serve(**urls)
    assert installation.request("GET", "/api/v1/me").status == 200
    assert installation.living_children() == {"web", "worker", "scheduler"}
    assert installation.stop() == 0


@pytest.mark.parametrize("command", ["web --port 0", "worker", "scheduler"])
def test_no_role_starts_if_it_could_bypass_the_policies(installation, outside, urls, command):
    as_superuser(outside, "DROP ROLE IF EXISTS careless; CREATE ROLE careless BYPASSRLS")
    result = installation.run(*command.split(), ROLLBOOK_RUNTIME_ROLE="careless", **urls)
    assert result.returncode == 1
    assert "careless can bypass row-level security" in result.stderr
