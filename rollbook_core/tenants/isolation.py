"""Row-level security. The owner role migrates; the runtime role serves, and sees one tenant at a time.

Tables are secured from the catalogue after every migration, so a new model needs no SQL of its own. The runtime role
gets its rights on a table in the transaction that secures it, and so never meets one that is open.
"""

from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import DatabaseError, connection, connections, transaction
from django.db.backends.utils import CursorWrapper, truncate_name
from django.db.models import Model

from rollbook_core.tenants.connections import RUNTIME_APPLICATION
from rollbook_core.tenants.transactions import TENANT_SETTING

OWNER = "owner"
"""The database alias that connects as the owner role."""

READ_BEFORE_THE_TENANT_IS_KNOWN = {
    "tenants_member": "A person's memberships decide which tenants they may enter.",
    "tenants_apikey": "A key decides the tenant of its request.",
    "team_loginlink": "A sign-in link is a key that works once.",
    "jobs_ticket": "The sweep looks for due jobs in all tenants. A ticket holds only ids and a time.",
    "audit_unsealed": "The sealer looks for new events in all tenants. A row holds only ids.",
}

_TENANT_TABLES = """
    SELECT c.oid, c.relname, c.relrowsecurity AND c.relforcerowsecurity AS secured
    FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid AND a.attname = 'tenant_id'
    WHERE c.relkind = 'r' AND c.relnamespace = current_schema()::regnamespace AND c.relname = ANY(%s)
"""
_PLAIN_FOREIGN_KEYS = f"""
    WITH tenant_table AS ({_TENANT_TABLES})
    SELECT k.conname, source.relname, a.attname, target.relname
    FROM pg_constraint k
    JOIN tenant_table source ON source.oid = k.conrelid
    JOIN tenant_table target ON target.oid = k.confrelid
    JOIN pg_attribute a ON a.attrelid = k.conrelid AND a.attnum = k.conkey[1]
    WHERE k.contype = 'f' AND cardinality(k.conkey) = 1
"""


def _quote(name: str) -> str:
    return connection.ops.quote_name(name)


def prepare_database() -> None:
    """Create what migrations need: the vector extension and the runtime role."""
    role = _quote(settings.RUNTIME_ROLE)
    with connections[OWNER].cursor() as cursor:
        cursor.execute(
            """SELECT quote_ident(current_user), EXISTS (SELECT FROM pg_extension WHERE extname = 'vector'),
                      EXISTS (SELECT FROM pg_roles WHERE rolname = %s)""",
            [settings.RUNTIME_ROLE],
        )
        owner, has_vector, has_role = cursor.fetchone()
        if not has_vector:
            _run_or_explain(cursor, "CREATE EXTENSION vector", "The database lacks the pgvector extension.")
        grant = f"GRANT {role} TO {owner}"
        if not has_role:
            _run_or_explain(cursor, f"CREATE ROLE {role} NOLOGIN; {grant}", "The runtime role does not exist.")
        try:
            cursor.execute(f"SET ROLE {role}; SET ROLE NONE")
        except DatabaseError:
            _run_or_explain(cursor, grant, "The database's user cannot switch to the runtime role.")


def _run_or_explain(cursor: CursorWrapper, sql: str, cause: str) -> None:
    try:
        cursor.execute(sql)
    except DatabaseError as error:
        reason = str(error).splitlines()[0]
        raise ImproperlyConfigured(f"{cause} Run `{sql};` in it as a superuser. PostgreSQL said: {reason}") from error


def secure_schema() -> None:
    """Give every tenant table its policies and same-tenant foreign keys, then let the runtime role in."""
    owner = connections[OWNER]
    tables = [*owner.introspection.django_table_names(only_existing=True), "django_migrations", settings.CACHE_TABLE]
    with transaction.atomic(using=OWNER), owner.cursor() as cursor:
        cursor.execute(_TENANT_TABLES, [tables])
        for _, table, secured in cursor.fetchall():
            if not secured and table not in READ_BEFORE_THE_TENANT_IS_KNOWN:
                _add_policies(cursor, _quote(table))
        cursor.execute(_PLAIN_FOREIGN_KEYS, [tables])
        for name, table, column, target in cursor.fetchall():
            _include_tenant(cursor, name, table, column, target)
        _grant(cursor, tables)


def _add_policies(cursor: CursorWrapper, table: str) -> None:
    # Once a transaction has set it, the setting reads '' on that connection, not NULL.
    tenant = f"NULLIF(current_setting('{TENANT_SETTING}', true), '')::int"
    # For a runtime connection that is left with the owner's role, in spite of `as_runtime_role`.
    not_serving = f"NOT starts_with(current_setting('application_name'), '{RUNTIME_APPLICATION}')"
    cursor.execute(f"""
        ALTER TABLE {table} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
        DROP POLICY IF EXISTS one_tenant ON {table};
        DROP POLICY IF EXISTS maintenance ON {table};
        CREATE POLICY one_tenant ON {table} USING (tenant_id = {tenant});
        CREATE POLICY maintenance ON {table} TO CURRENT_USER USING ({not_serving});
    """)  # Without the owner's own policy, data migrations would change no rows and pg_dump would fail.


def _include_tenant(cursor: CursorWrapper, name: str, table: str, column: str, target: str) -> None:
    """PostgreSQL checks a foreign key past the policies, so a plain one would accept another tenant's row."""
    index = _quote(truncate_name(f"{target}_tenant_row", 63))
    key = _quote(truncate_name(f"{table}_{column}_same_tenant", 63))
    cursor.execute(f"""
        CREATE UNIQUE INDEX IF NOT EXISTS {index} ON {_quote(target)} (tenant_id, id);
        ALTER TABLE {_quote(table)} DROP CONSTRAINT {_quote(name)}, DROP CONSTRAINT IF EXISTS {key},
            ADD CONSTRAINT {key} FOREIGN KEY (tenant_id, {_quote(column)})
            REFERENCES {_quote(target)} (tenant_id, id) DEFERRABLE INITIALLY DEFERRED;
    """)


def _grant(cursor: CursorWrapper, tables: list[str]) -> None:
    append_only = {model._meta.db_table for model in apps.get_models() if getattr(model, "append_only", False)}
    cursor.execute("SELECT current_schema()")
    role = _quote(settings.RUNTIME_ROLE)
    statements = [f"GRANT USAGE ON SCHEMA {_quote(cursor.fetchone()[0])} TO {role}"]
    for table in tables:
        rights = "SELECT, INSERT" if table in append_only else "SELECT, INSERT, UPDATE, DELETE"
        statements += [f"REVOKE ALL ON {_quote(table)} FROM {role}", f"GRANT {rights} ON {_quote(table)} TO {role}"]
    cursor.execute("; ".join(statements))


def require_safe_runtime_role() -> None:
    """Refuse to serve with a role that the policies do not bind."""
    with connections[OWNER].cursor() as cursor:
        cursor.execute(
            """SELECT r.rolsuper OR r.rolbypassrls, pg_has_role(r.oid, c.relowner, 'USAGE')
               FROM pg_roles r, pg_class c WHERE r.rolname = %s AND c.oid = to_regclass('tenants_tenant')""",
            [settings.RUNTIME_ROLE],
        )
        found = cursor.fetchone()
    connections[OWNER].close()
    role = settings.RUNTIME_ROLE
    if found is None:
        raise ImproperlyConfigured("The database is not set up yet. Run `rollbook manage migrate`.")
    if found[0]:
        raise ImproperlyConfigured(
            f"The role {role} can bypass row-level security. Run `ALTER ROLE {role} NOSUPERUSER NOBYPASSRLS;`."
        )
    if found[1]:
        raise ImproperlyConfigured(
            f"The role {role} has the rights of the tables' owner, so row-level security does not bind it. "
            "Set ROLLBOOK_RUNTIME_ROLE to a role that is not a member of the owner."
        )


class OwnerMigrates:
    """Migrations run as the owner, data migrations too: as the runtime role they would silently find no rows."""

    def allow_migrate(self, db: str, app_label: str, **hints: Any) -> bool:
        return db == OWNER

    def db_for_read(self, model: type[Model], **hints: Any) -> str | None:
        return OWNER if getattr(model, "__module__", None) == "__fake__" else None

    db_for_write = db_for_read
