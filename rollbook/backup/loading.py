"""Putting a backup's tables in the place of the database's own. All of it runs in the caller's one transaction."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import connections
from django.db.migrations.executor import MigrationExecutor
from psycopg import sql

from rollbook.backup.database import Connection, Migration, model_tables, stored_columns, table_names
from rollbook.backup.reading import Backup, CannotRestore
from rollbook_core.base.limits import MB
from rollbook_core.tenants.isolation import OWNER, secure_schema

# Each row has a statement that takes something away, and one that puts it back. Foreign keys come back last.
_SLOW_PARTS = """
    SELECT format('DROP INDEX %%s', indexrelid::regclass), pg_get_indexdef(indexrelid), 1 FROM pg_index
    WHERE indrelid = ANY(%(tables)s::regclass[]) AND NOT indisunique AND NOT indisexclusion
        AND indrelid NOT IN (SELECT partrelid FROM pg_partitioned_table)
    UNION ALL
    SELECT format('ALTER TABLE %%s DISABLE TRIGGER %%I', tgrelid::regclass, tgname),
        format('ALTER TABLE %%s ENABLE TRIGGER %%I', tgrelid::regclass, tgname), 2 FROM pg_trigger
    WHERE tgrelid = ANY(%(tables)s::regclass[]) AND NOT tgisinternal
    UNION ALL
    SELECT format('ALTER TABLE %%s DROP CONSTRAINT %%I', conrelid::regclass, conname),
        format('ALTER TABLE %%s ADD CONSTRAINT %%I %%s', conrelid::regclass, conname, pg_get_constraintdef(oid)), 3
    FROM pg_constraint WHERE conrelid = ANY(%(tables)s::regclass[]) AND contype = 'f'
    ORDER BY 3
"""


def replace_tables(connection: Connection, backup: Backup) -> None:
    tables = backup.manifest.tables
    _drop_tables(connection)
    _migrate_to(backup.manifest.migrations)
    made = {name: set(stored_columns(connection, name)) for name in model_tables(backup.manifest.migrations)}
    for name in sorted(made.keys() | tables.keys()):
        if name not in tables or made.get(name) != set(tables[name].columns):
            raise CannotRestore(f"The backup's table {name} is missing, or is not as its migrations make it.")
    everything = sql.SQL(", ").join(map(sql.Identifier, tables))
    # Migrations may have added rows, and the backup has those too.
    connection.execute(sql.SQL("SET CONSTRAINTS ALL IMMEDIATE; TRUNCATE {}").format(everything))
    with _without_slow_parts(connection, list(tables)):
        for name in tables:
            _load(connection, backup, name)
    connection.execute(sql.SQL("ANALYZE {}").format(everything))
    # Only now, since PostgreSQL refuses to COPY into a table with row-level security.
    call_command("createcachetable", database=OWNER, verbosity=0)
    secure_schema()


def _drop_tables(connection: Connection) -> None:
    """By their names' beginnings, since a newer version may have added some that this one does not know."""
    beginnings = ("django_", settings.CACHE_TABLE, *(f"{app.label}_" for app in apps.get_app_configs()))
    # A session that still uses them ends the wait with an error, not with silence.
    connection.execute("SET LOCAL lock_timeout = '20s'")
    for name in sorted(table_names(connection)):
        if name.startswith(beginnings):
            connection.execute(sql.SQL("DROP TABLE IF EXISTS {} CASCADE").format(sql.Identifier(name)))


def _migrate_to(migrations: list[Migration]) -> None:
    executor = MigrationExecutor(connections[OWNER])
    graph = executor.loader.graph
    for migration in migrations:
        if lacking := {parent.key for parent in graph.node_map[migration].parents} - set(migrations):
            raise CannotRestore(f"The backup's list of migrations lacks {'.'.join(min(lacking))}.")
    whole = executor.migration_plan(graph.leaf_nodes(), clean_start=True)
    executor.migrate([], plan=[step for step in whole if (step[0].app_label, step[0].name) in migrations])


@contextmanager
def _without_slow_parts(connection: Connection, tables: list[str]) -> Iterator[None]:
    """An index is built, and a foreign key checked, much faster for all rows at once than for each."""
    parts = connection.execute(_SLOW_PARTS, {"tables": tables}).fetchall()
    for take_away, _, _ in reversed(parts):
        connection.execute(take_away)
    yield
    for _, put_back, _ in parts:
        connection.execute(put_back)


def _load(connection: Connection, backup: Backup, name: str) -> None:
    table, cursor = backup.manifest.tables[name], connection.cursor()
    columns = sql.SQL(", ").join(map(sql.Identifier, table.columns))
    statement = sql.SQL("COPY {} ({}) FROM STDIN").format(sql.Identifier(name), columns)
    with backup.rows(name) as rows, cursor.copy(statement) as copy:
        while piece := rows.read(MB):
            copy.write(piece)
    if cursor.rowcount != table.rows:
        raise CannotRestore(f"The table {name} has {cursor.rowcount:,} rows, and the manifest says {table.rows:,}.")
    for column, last in table.last_ids.items():
        connection.execute("SELECT setval(pg_get_serial_sequence(quote_ident(%s), %s), %s)", [name, column, last])
