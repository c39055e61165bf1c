"""Each test makes one thing wrong with the suite's own database, and puts it right again."""

from contextlib import contextmanager

import psycopg
import pytest
from django.db import connections

from rollbook_core.tenants.isolation import OWNER
from rollbook_core.tenants.keyring import require_keys
from rollbook_core.tenants.models import UsedKey
from rollbook_ops.doctor.database import check_database, check_keys
from rollbook_ops.embedded.postgres import SUPERUSER
from rollbook_ops.environment import home

# The suite's PostgreSQL runs without fsync.
USUAL = {"not_durable"}


@pytest.fixture
def remarks(database, found):
    def run():
        connections[OWNER].close()
        try:
            return {name: said for name, said in found(check_database).items() if name not in USUAL}
        finally:
            connections[OWNER].close()

    return run


@contextmanager
def meanwhile(change, undo):
    with psycopg.connect(home.database_url_for(SUPERUSER), autocommit=True) as connection:
        connection.execute(change)
        try:
            yield
        finally:
            connection.execute(undo)


def test_a_sound_database_draws_only_the_remark_on_fsync(database, found):
    assert found(check_database).keys() == USUAL


@pytest.mark.parametrize(
    ("change", "undo", "said"),
    [
        (
            "ALTER ROLE rollbook_runtime BYPASSRLS",
            "ALTER ROLE rollbook_runtime NOBYPASSRLS",
            "error: The role rollbook_",
        ),
        ("ALTER ROLE rollbook SUPERUSER", "ALTER ROLE rollbook NOSUPERUSER", "warning: The user rollbook of"),
        (
            "ALTER TABLE memory_app_memory NO FORCE ROW LEVEL SECURITY",
            "ALTER TABLE memory_app_memory FORCE ROW LEVEL SECURITY",
            "error: Row-level security is not forced on memory_app_memory. Run `rollbook manage migrate`.",
        ),
        (
            "UPDATE django_migrations SET app = 'hidden' WHERE app = 'sessions'",
            "UPDATE django_migrations SET app = 'sessions' WHERE app = 'hidden'",
            "error: The database is not up to date: it lacks 1 of the migrations. Run",
        ),
        (
            "INSERT INTO django_migrations (app, name, applied) VALUES ('tenants', 'later', now())",
            "DELETE FROM django_migrations WHERE name = 'later'",
            "error: The database was migrated by a newer Rollbook",
        ),
        (
            "ALTER ROLE rollbook SET default_transaction_read_only = on",
            "ALTER ROLE rollbook RESET default_transaction_read_only",
            "error: The database is read-only.",
        ),
        (
            "ALTER ROLE rollbook SET log_error_verbosity = verbose",
            "ALTER ROLE rollbook RESET log_error_verbosity",
            "warning: PostgreSQL's log can quote users' text, where erasure cannot reach it. Set `log_error_verbosity",
        ),
    ],
)
def test_each_fault_is_named(remarks, change, undo, said):
    with meanwhile(change, undo):
        (remark,) = remarks().values()
    assert remark.startswith(said)


@pytest.mark.parametrize(("role", "name"), [("nobody_made_me", "runtime_role"), ("rollbook", "bypass")])
def test_a_runtime_role_that_is_missing_or_is_the_owner_is_named(remarks, settings, role, name):
    settings.RUNTIME_ROLE = role
    assert "ROLLBOOK_RUNTIME_ROLE" in remarks()[name]


def test_a_bare_database_is_told_all_that_it_lacks(remarks, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "set")
    monkeypatch.setitem(connections[OWNER].settings_dict, "NAME", "bare")
    assert 'database "bare" does not exist' in remarks()["database_away"]
    create = "CREATE DATABASE bare OWNER rollbook TEMPLATE template0 ENCODING 'LATIN1' LOCALE_PROVIDER libc LOCALE 'C'"
    with meanwhile(create, "DROP DATABASE bare"):
        said = remarks()
    assert said.keys() == {"encoding", "no_extension", "unmigrated"}
    assert "CREATE EXTENSION vector;" in said["no_extension"]


@pytest.mark.parametrize("name", ["ENCRYPTION_KEYS", "AUDIT_KEYS"])
def test_a_key_that_the_data_was_not_written_with_is_named(database, found, settings, name):
    require_keys()
    assert found(check_keys) == {}
    recorded = UsedKey.objects.count()
    setattr(settings, name, ["another"])
    assert f"ROLLBOOK_{name}" in found(check_keys)["wrong_key"]
    assert UsedKey.objects.count() == recorded
