"""PostgreSQL and its roles. Nothing here writes, or leaves anything in a pooler's session."""

import os
import time
from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import DatabaseError, connection, connections, transaction
from django.db.migrations.executor import MigrationExecutor

from rollbook_core.tenants.isolation import OWNER, READ_BEFORE_THE_TENANT_IS_KNOWN, require_safe_runtime_role
from rollbook_core.tenants.keyring import missing_keys
from rollbook_ops.doctor.findings import Findings, error, first_line, warning

OLDEST_PGVECTOR = (0, 8)
CLOCK_SECONDS = 5
MIGRATE = "Run `rollbook manage migrate`."
# Any other value lets statements, or the rows that an error is about, into PostgreSQL's log.
DISCREET_LOG = {"log_min_error_statement": "panic", "log_error_verbosity": "terse", "log_statement": "none"}

_OPEN_TABLES = """
    SELECT c.relname FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid AND a.attname = 'tenant_id'
    WHERE c.relkind = 'r' AND c.relnamespace = current_schema()::regnamespace AND c.relname = ANY(%s)
    AND NOT (c.relrowsecurity AND c.relforcerowsecurity) ORDER BY 1
"""


def check_database() -> Findings:
    try:
        connections[OWNER].ensure_connection()
    except DatabaseError as failure:
        yield error(
            "database_away",
            f"Cannot connect to the database ({first_line(failure)}).",
            "Check DATABASE_URL, and that PostgreSQL runs and admits this machine.",
        )
        return
    yield from _server()
    yield from _extension()
    yield from _owner_role()
    if unmigrated := list(_migrations()):
        yield from unmigrated
    else:
        yield from _runtime_role()


def check_keys() -> Findings:
    for sentence in missing_keys():
        yield error("wrong_key", sentence)


def _row(sql: str, *values: Any) -> Any:
    with connections[OWNER].cursor() as cursor:
        cursor.execute(sql, values or None)
        return cursor.fetchone()


def _setting(name: str) -> str:
    return str(_row("SELECT current_setting(%s)", name)[0])


def _server() -> Findings:
    if (encoding := _setting("server_encoding")) != "UTF8":
        yield error("encoding", f"The database stores text as {encoding}.", "Create it with `ENCODING 'UTF8'`.")
    if _setting("transaction_read_only") == "on":
        yield error("read_only", "The database is read-only.", "Point DATABASE_URL at the primary, not a replica.")
    for name in ("fsync", "synchronous_commit"):
        if _setting(name) == "off":
            cause = f"PostgreSQL has {name} off, so a crash can lose writes that were acknowledged."
            yield warning("not_durable", cause, f"Set `{name} = on` in PostgreSQL.")
    if talkative := [f"`{name} = {value}`" for name, value in DISCREET_LOG.items() if _setting(name) != value]:
        yield warning(
            "database_log",
            "PostgreSQL's log can quote users' text, where erasure cannot reach it.",
            f"Set {' and '.join(talkative)} in PostgreSQL.",
        )
    apart = abs(_row("SELECT extract(epoch FROM clock_timestamp())::float")[0] - time.time())
    if apart > CLOCK_SECONDS:
        cause = f"This machine's clock is {apart:,.0f} seconds from the database's, which upsets leases and expiry."
        yield warning("clock", cause, "Keep the time on both with NTP.")


def _extension() -> Findings:
    found = _row("SELECT installed_version FROM pg_available_extensions WHERE name = 'vector'")
    if found is None:
        yield error(
            "no_pgvector",
            "The PostgreSQL server does not have pgvector.",
            "Install pgvector 0.8 or newer on it, then run `CREATE EXTENSION vector;` in the database as a superuser.",
        )
    elif found[0] is None:
        fix = "Run `CREATE EXTENSION vector;` in it as a superuser."
        yield error("no_extension", "The database lacks the pgvector extension.", fix)
    elif tuple(map(int, found[0].split(".")[:2])) < OLDEST_PGVECTOR:
        fix = "Install 0.8 or newer, then run `ALTER EXTENSION vector UPDATE;` as a superuser."
        yield error("old_extension", f"The database has pgvector {found[0]}.", fix)


def _owner_role() -> Findings:
    name, unbound = _row("SELECT rolname, rolsuper OR rolbypassrls FROM pg_roles WHERE rolname = current_user")
    if unbound:
        yield warning(
            "mighty_owner",
            f"The user {name} of DATABASE_URL can bypass row-level security. Behind a pooler, so can some queries.",
            "Give the database to a user without SUPERUSER and BYPASSRLS, as docs/guides/deployment.md shows.",
        )


def _migrations() -> Findings:
    executor = MigrationExecutor(connections[OWNER])
    if not executor.loader.applied_migrations and not os.environ.get("DATABASE_URL"):
        yield warning("new_home", "The embedded database has no tables yet.", "`rollbook serve` makes them.")
    elif pending := executor.migration_plan(executor.loader.graph.leaf_nodes()):
        cause = f"The database is not up to date: it lacks {len(pending)} of the migrations."
        yield error("unmigrated", cause, MIGRATE)
    elif set(executor.loader.applied_migrations) - set(executor.loader.graph.nodes):
        cause = "The database was migrated by a newer Rollbook than this one."
        yield error("outdated", cause, "Upgrade this machine to the same release.")


def _runtime_role() -> Findings:
    owner, role = connections[OWNER], connection.ops.quote_name(settings.RUNTIME_ROLE)
    tables = set(owner.introspection.django_table_names()) - set(READ_BEFORE_THE_TENANT_IS_KNOWN)
    if unsecured := _row(f"SELECT ARRAY({_OPEN_TABLES})::text[]", list(tables))[0]:
        yield error("open_tables", f"Row-level security is not forced on {', '.join(unsecured)}.", MIGRATE)
    try:
        with transaction.atomic(using=OWNER):
            _row("SELECT set_config('role', %s, true)", settings.RUNTIME_ROLE)
            _row("SELECT FROM tenants_tenant LIMIT 0")
    except DatabaseError as failure:
        cause = f"Requests cannot run as the role {role} ({first_line(failure)})."
        yield error("runtime_role", cause, "Check ROLLBOOK_RUNTIME_ROLE, then run `rollbook manage migrate`.")
        return
    try:
        require_safe_runtime_role()
    except ImproperlyConfigured as refusal:
        yield error("bypass", str(refusal))
