import psycopg
import pytest
from django.apps import apps
from django.core.exceptions import ImproperlyConfigured
from django.db import IntegrityError, ProgrammingError, connection, connections, transaction

from memory_app.models import Memory
from rollbook_core.audit.models import Event
from rollbook_core.tenants.isolation import READ_BEFORE_THE_TENANT_IS_KNOWN, require_safe_runtime_role
from rollbook_core.tenants.models import TenantModel
from rollbook_ops.environment import home

WITHOUT_TENANT_DATA = {
    "tenants_tenant": "The list of tenants itself.",
    "tenants_user": "A person may belong to several tenants.",
    "tenants_usedkey": "Fingerprints of the server's own keys.",
    "account_emailaddress": "A person's sign-in details.",
    "account_emailconfirmation": "A person's sign-in details.",
    "mfa_authenticator": "A person's sign-in details.",
    "socialaccount_socialaccount": "A person's sign-in details.",
    "socialaccount_socialapp": "Empty: the identity provider is in the settings.",
    "socialaccount_socialtoken": "Empty: no token of the identity provider is kept.",
    "django_session": "Browser sessions belong to a person.",
    "rollbook_cache": "Counts of failed sign-ins.",
    **dict.fromkeys(
        ["django_migrations", "django_content_type", "auth_group", "auth_permission", "auth_group_permissions"],
        "Django's own.",
    ),
}


def rows(sql, alias="owner"):
    with connections[alias].cursor() as cursor:
        cursor.execute(sql)
        return cursor.fetchall()


def test_every_table_has_forced_row_level_security_or_an_explanation(database):
    tables = rows("""
        SELECT relname, relrowsecurity AND relforcerowsecurity
               AND EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attname = 'tenant_id' AND attnotnull),
               ARRAY(SELECT polname::text FROM pg_policy WHERE polrelid = c.oid ORDER BY 1)
        FROM pg_class c WHERE relkind IN ('r', 'p', 'v', 'm') AND relnamespace = 'public'::regnamespace
    """)

    unprotected = {name for name, forced, policies in tables if not forced or policies != ["maintenance", "one_tenant"]}

    assert unprotected == {*WITHOUT_TENANT_DATA, *READ_BEFORE_THE_TENANT_IS_KNOWN}


def test_every_foreign_key_between_tenant_tables_includes_the_tenant(database):
    keys = rows("""
        SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE contype = 'f'
        AND confrelid IN (SELECT attrelid FROM pg_attribute WHERE attname = 'tenant_id')
    """)

    assert len(keys) > 10
    assert [key for (key,) in keys if key.count("(tenant_id, ") != 2] == []


def test_with_no_tenant_set_a_query_finds_nothing(team):
    team.admin.remember("here")

    assert rows("SELECT count(*) FROM memory_app_memory", "default") == [(0,)]
    assert rows(f"SELECT count(*) FROM memory_app_memory WHERE tenant_id = {team.tenant.id}") == [(1,)]


def test_queries_are_confined_even_if_a_pooler_dropped_the_role(team, other_team):
    other_team.admin.remember("theirs")
    with connection.cursor() as cursor:
        cursor.execute("SET ROLE NONE")
    try:
        assert rows("SELECT count(*) FROM memory_app_memory", "default") == [(0,)]
        with team.transaction():
            assert not Memory.objects.exists()
    finally:
        rows("SELECT set_config('role', 'rollbook_runtime', false)", "default")


def test_queries_are_confined_behind_a_pooler_that_overwrites_the_name(team, monkeypatch):
    team.admin.remember("ours")
    connection.ensure_connection()
    server = connection.connection
    monkeypatch.setattr(server, "direct", False)
    server.execute("SET ROLE NONE; SET application_name = 'Supavisor'")
    try:
        assert rows("SELECT count(*) FROM memory_app_memory", "default") == [(0,)]
        with transaction.atomic():
            assert rows("SELECT count(*) FROM memory_app_memory", "default") == [(0,)]
        assert team.admin.recall("ours") == ["ours"]
        assert server.execute("SELECT current_user").fetchone() == ("rollbook",)
    finally:
        server.execute("SET ROLE rollbook_runtime; RESET application_name")


def test_the_owner_names_itself_so_that_a_pooler_cannot_leave_it_the_runtimes_name(database):
    assert rows("SHOW application_name") == [("rollbook-owner",)]


def test_a_row_can_neither_be_written_to_nor_point_into_another_tenant(team, other_team):
    theirs = other_team.system.identity

    with pytest.raises(ProgrammingError, match="row-level security"), team.transaction():
        Memory.objects.create(tenant=other_team.tenant, author=theirs, scope="/", content="x")
    with pytest.raises(IntegrityError, match="same_tenant"), team.transaction():
        Memory.objects.create(author=theirs, scope="/", content="x")
    with pytest.raises(RuntimeError, match="two tenants"), team.transaction(), other_team.transaction():
        pass


@pytest.mark.parametrize("change", [lambda events: events.update(action="x"), lambda events: events.delete()])
def test_the_runtime_role_cannot_change_audit_events(team, change):
    with pytest.raises(ProgrammingError, match="permission denied"), team.transaction():
        change(Event.objects.all())


@pytest.mark.parametrize("power", ["BYPASSRLS", "SUPERUSER", "IN ROLE rollbook"])
def test_a_runtime_role_that_escapes_the_policies_is_refused(database, settings, power):
    require_safe_runtime_role()
    settings.RUNTIME_ROLE = "too_strong"
    with psycopg.connect(home.database_url_for("postgres"), autocommit=True) as superuser:
        superuser.execute(f"CREATE ROLE too_strong {power}")
        try:
            with pytest.raises(ImproperlyConfigured, match="row-level security"):
                require_safe_runtime_role()
        finally:
            superuser.execute("DROP ROLE too_strong")


def test_a_row_whose_tenant_is_unchecked_has_a_key_that_includes_it(database):
    unchecked = {
        model._meta.db_table
        for model in apps.get_models()
        if issubclass(model, TenantModel)
        and not model._meta.get_field("tenant").db_constraint
        and model._meta.get_field("tenant").has_default()
    }
    checked = rows("""
        SELECT conrelid::regclass::text FROM pg_constraint
        JOIN pg_attribute ON attrelid = conrelid AND attnum = conkey[2] WHERE contype = 'f' AND attnotnull
    """)

    assert "memory_app_memory" in unchecked
    assert unchecked <= {table for (table,) in checked}
