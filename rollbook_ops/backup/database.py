"""The owner's way into the database, and what the catalogue says of Rollbook's tables."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from django.db import connections, transaction
from django.db.migrations.loader import MigrationLoader

from rollbook_core.tenants.isolation import OWNER

Connection = psycopg.Connection[Any]
Migration = tuple[str, str]

# A server's own settings must neither cut a long transaction short, nor change how a value is spelt.
_SETTINGS = {
    "role": "none",
    "application_name": "rollbook-backup",
    "statement_timeout": "0",
    "idle_in_transaction_session_timeout": "0",
    "transaction_timeout": "0",
    "DateStyle": "ISO",
    "IntervalStyle": "postgres",
    "extra_float_digits": "3",
}


@contextmanager
def owner_transaction(*, snapshot: bool = False) -> Iterator[Connection]:
    """Django's alias `owner` is in the same transaction. A `snapshot` sees the database as it was at one moment."""
    with transaction.atomic(using=OWNER):
        connection: Connection = connections[OWNER].connection
        if snapshot:
            connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        connection.execute(
            """SELECT set_config(name, value, true) FROM unnest(%s::text[], %s::text[]) given (name, value)
               WHERE current_setting(name, true) IS NOT NULL""",
            [list(_SETTINGS), list(_SETTINGS.values())],
        )
        yield connection


def table_names(connection: Connection) -> set[str]:
    found = connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")
    return {name for (name,) in found}


def applied_migrations(connection: Connection) -> list[Migration]:
    if "django_migrations" not in table_names(connection):
        return []
    return connection.execute("SELECT DISTINCT app, name FROM django_migrations ORDER BY 1, 2").fetchall()


def unknown_among(migrations: list[Migration]) -> str | None:
    """The name of one that this version lacks."""
    return min((".".join(each) for each in set(migrations) - set(MigrationLoader(None).graph.nodes)), default=None)


def model_tables(migrations: list[Migration]) -> list[str]:
    """The tables that these migrations leave, which need not be those of today's models."""
    models = MigrationLoader(None).project_state(migrations).apps.get_models(include_auto_created=True)
    return sorted({model._meta.db_table for model in models if model._meta.managed})


def stored_columns(connection: Connection, table: str) -> list[str]:
    found = connection.execute(
        """SELECT attname FROM pg_attribute WHERE attrelid = quote_ident(%s)::regclass
           AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum""",
        [table],
    )
    return [name for (name,) in found]


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0].rstrip(".")
