"""Restoring a backup. The database's commit decides it: a failure before that leaves everything as it was."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress

import psycopg
from django.apps import apps
from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connections
from django.db.migrations.executor import MigrationExecutor
from psycopg import sql

from rollbook_core.base.keys import Purpose, fingerprint, held_keys
from rollbook_core.base.limits import MB
from rollbook_core.base.storage import StorageUnavailable, names_below, try_storage
from rollbook_core.base.zips import checksum
from rollbook_core.tenants.isolation import OWNER, prepare_database, secure_schema
from rollbook_ops.backup.database import (
    Connection,
    Migration,
    applied_migrations,
    first_line,
    model_tables,
    owner_transaction,
    stored_columns,
    table_names,
    unknown_among,
)
from rollbook_ops.backup.reading import Backup, CannotRestore
from rollbook_ops.home import Home
from rollbook_ops.keys import given_keys, keep_keys, set_keys_aside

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
    """Put a backup's tables in the place of the database's own, all in the caller's one transaction."""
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


Step = Callable[[str], AbstractContextManager[object]]


def require_known_version(backup: Backup) -> None:
    if unknown := unknown_among(backup.manifest.migrations):
        raise CannotRestore(
            f"A newer Rollbook ({backup.manifest.release}) made this backup, with the migration {unknown}, "
            "which this one lacks. Upgrade first."
        )


def restore(backup: Backup, home: Home, *, replace: bool = False, step: Step = nullcontext) -> list[int]:
    """Leaves the tables as old as the backup's, for the caller to migrate. Returns the tenants that it replaced."""
    require_known_version(backup)
    with owner_transaction() as connection:
        replaced = _present_tenants(connection)
    if replaced and not replace:
        raise CannotRestore(
            f"This database is in use, with {len(replaced):,} {'tenant' if len(replaced) == 1 else 'tenants'}. "
            "Restore to a new ROLLBOOK_HOME or database, or pass --replace to lose what it holds."
        )
    _require_given_keys(backup)
    try:
        try_storage()
        prepare_database()
        with ExitStack() as undo, owner_transaction() as connection:
            with step("Loading the tables"):
                replace_tables(connection, backup)
            with step("Storing the files"):
                _store_files(backup, undo)
            # Whichever data a crash leaves, its keys are there.
            for purpose in _kept_in_the_home():
                if not set(held_keys(purpose)) <= set(backup.keys[purpose]):
                    set_keys_aside(purpose, home)
                undo.callback(keep_keys, purpose, held_keys(purpose), home)
                keep_keys(purpose, list(dict.fromkeys(held_keys(purpose) + backup.keys[purpose])), home)
            # A commit that fails to answer may still have happened, so nothing is taken back from here on.
            undo.pop_all()
    except StorageUnavailable as error:
        raise CannotRestore(error.detail) from error
    except (psycopg.DataError, psycopg.IntegrityError) as error:
        raise CannotRestore(f"The database refused the backup ({first_line(error)}).") from error
    for purpose in _kept_in_the_home():
        keep_keys(purpose, backup.keys[purpose], home)
    return replaced


def remove_replaced_files(backup: Backup, tenants: Iterable[int]) -> None:
    """No row names them any more, so neither a deletion nor an erasure would ever find them."""
    for tenant in tenants:
        for name in names_below(str(tenant)):
            if name not in backup.manifest.files:
                default_storage.delete(name)


def _present_tenants(connection: Connection) -> list[int]:
    if "tenants_tenant" in table_names(connection):
        return [tenant for (tenant,) in connection.execute("SELECT id FROM tenants_tenant")]
    ours = {app.label for app in apps.get_app_configs()}
    if other := min({app for app, _ in applied_migrations(connection)} - ours, default=None):
        raise CannotRestore(f"This database is another program's, with an app named {other}: check DATABASE_URL.")
    return []


def _kept_in_the_home() -> list[Purpose]:
    return [purpose for purpose in Purpose if not given_keys(purpose)]


def _require_given_keys(backup: Backup) -> None:
    """The environment's keys win over the home's, so they must include the backup's."""
    for purpose in Purpose:
        given = given_keys(purpose)
        if given and (lacking := [key for key in backup.keys[purpose] if key not in given]):
            raise CannotRestore(
                f"The backup needs the {purpose} key {fingerprint(lacking[0])}, and {purpose.variable} is set "
                "without it. `rollbook keys show --backup FILE` prints the backup's keys."
            )


def _store_files(backup: Backup, undo: ExitStack) -> None:
    """Names are random and never reused, so a file of the same name is the same file, or a damaged copy."""
    for name, sha256 in backup.manifest.files.items():
        try:
            with default_storage.open(name) as present:
                if checksum(present) == sha256:
                    continue
            default_storage.delete(name)
        except FileNotFoundError:
            undo.callback(_take_back, name)
        with backup.file(name) as content:
            default_storage.save(name, File(content))


def _take_back(name: str) -> None:
    with suppress(StorageUnavailable):
        default_storage.delete(name)
