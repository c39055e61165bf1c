"""Making a backup, while the server runs or not. It changes nothing, and migrates nothing."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from django.core.files.storage import default_storage
from psycopg import sql

from rollbook_core.base.errors import Conflict
from rollbook_core.base.keys import Purpose, held_keys
from rollbook_core.base.limits import MB
from rollbook_core.base.zips import MANIFEST
from rollbook_core.tenants.keyring import missing_keys
from rollbook_ops.backup.database import (
    Connection,
    Migration,
    applied_migrations,
    model_tables,
    owner_transaction,
    stored_columns,
    unknown_among,
)
from rollbook_ops.backup.reading import KEYS, Manifest, Table, file_member, table_member
from rollbook_ops.keys import as_variables

# An upload's row is there before its file, and after it, except while a job reads it.
_NAMED_FILES = """
    SELECT stored_as, true FROM knowledge_app_documentversion v JOIN tenants_tenant t ON t.id = v.tenant_id
    WHERE stored_as <> '' AND t.deleted_at IS NULL
    UNION SELECT path, job_id IS NOT NULL FROM entities_app_upload u JOIN tenants_tenant t ON t.id = u.tenant_id
    WHERE t.deleted_at IS NULL
"""
_HIDDEN_TABLES = """
    SELECT relname FROM pg_class c WHERE oid = ANY(%s::regclass[]) AND row_security_active(oid) AND NOT EXISTS (
        SELECT FROM pg_policy, unnest(polroles) role
        WHERE polrelid = c.oid AND polname = 'maintenance' AND pg_has_role(role, 'USAGE')
    )
"""


class CannotBackUp(Conflict):
    code = "cannot_back_up"


def make_backup(file: IO[bytes]) -> Manifest:
    # The snapshot is open while rows are compressed, so speed counts for more than size.
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        manifest = _Writer(archive).write()
        _add(archive, MANIFEST, [manifest.model_dump_json(indent=1).encode()])
    return manifest


class _Writer:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._copied: dict[str, str] = {}

    def write(self) -> Manifest:
        """Files never change, so most are copied before the snapshot, which would hold back vacuuming meanwhile.

        A file goes only after its row. So one that a snapshot names and the store lacks was either deleted since, and
        the next snapshot does without it, or is lost.
        """
        with owner_transaction(snapshot=True) as connection:
            _require_fit(connection)
            named = _named_files(connection)
        missed: set[str] = set()
        self._copy_files(named)
        while True:
            with owner_transaction(snapshot=True) as connection:
                migrations = _require_fit(connection)
                named = _named_files(connection)
                missing = self._copy_files(named)
                if missing <= missed:
                    return self._finish(connection, migrations, named, missing)
            missed |= missing

    def _copy_files(self, named: dict[str, bool]) -> set[str]:
        """Returns those that must be there, and are not."""
        missing = set()
        for name in sorted(named.keys() - self._copied.keys()):
            try:
                file = default_storage.open(name)
            except FileNotFoundError:
                missing.add(name)
                continue
            with file:
                self._copied[name] = _add(self._archive, file_member(name), iter(partial(file.read, MB), b""))
        return {name for name in missing if named[name]}

    def _finish(
        self, connection: Connection, migrations: list[Migration], named: Iterable[str], missing: set[str]
    ) -> Manifest:
        keys = json.dumps(as_variables({purpose: held_keys(purpose) for purpose in Purpose}), indent=1)
        return Manifest(
            release=_release(),
            made_at=connection.execute("SELECT now()").fetchall()[0][0],
            migrations=migrations,
            tables={name: self._copy_table(connection, name) for name in model_tables(migrations)},
            files={name: self._copied[name] for name in sorted(named) if name in self._copied},
            missing_files=sorted(missing),
            keys_sha256=_add(self._archive, KEYS, [keys.encode()]),
        )

    def _copy_table(self, connection: Connection, name: str) -> Table:
        columns = stored_columns(connection, name)
        listed = sql.SQL(", ").join(map(sql.Identifier, columns))
        cursor = connection.cursor()
        with cursor.copy(sql.SQL("COPY (SELECT {} FROM {}) TO STDOUT").format(listed, sql.Identifier(name))) as rows:
            sha256 = _add(self._archive, table_member(name), _gathered(rows))
        last_ids = connection.execute(
            """SELECT name, pg_sequence_last_value(pg_get_serial_sequence(quote_ident(%s), name)::regclass)
               FROM unnest(%s::text[]) name""",
            [name, columns],
        )
        used = {column: last for column, last in last_ids if last is not None}
        return Table(columns=columns, rows=cursor.rowcount, sha256=sha256, last_ids=used)


def _require_fit(connection: Connection) -> list[Migration]:
    """Refuse wherever the backup would lack something. Returns the migrations that the database has had."""
    migrations = applied_migrations(connection)
    if not any(app == "tenants" for app, _ in migrations):
        raise CannotBackUp("This database holds nothing of Rollbook's: check ROLLBOOK_HOME and DATABASE_URL.")
    if unknown := unknown_among(migrations):
        raise CannotBackUp(f"A newer Rollbook has migrated this database ({unknown}): make the backup with that one.")
    tables = model_tables(migrations)
    # A migration now waits for the backup. Reads and writes do not.
    connection.execute(sql.SQL("LOCK {} IN ACCESS SHARE MODE").format(sql.SQL(", ").join(map(sql.Identifier, tables))))
    if hidden := connection.execute(_HIDDEN_TABLES, [tables]).fetchone():
        raise CannotBackUp(
            f"Row-level security hides the rows of {hidden[0]} from this user: give DATABASE_URL the user who migrated."
        )
    if faults := missing_keys():
        raise CannotBackUp(" ".join(faults))
    return migrations


def _named_files(connection: Connection) -> dict[str, bool]:
    """Each with whether it must be there."""
    return dict(connection.execute(_NAMED_FILES).fetchall())


def _release() -> str:
    try:
        return version("rollbook")
    except PackageNotFoundError:
        return "checkout"


def _add(archive: ZipFile, name: str, pieces: Iterable[bytes]) -> str:
    """Returns the checksum."""
    checksum = hashlib.sha256()
    with archive.open(name, "w", force_zip64=True) as member:
        for piece in pieces:
            member.write(piece)
            checksum.update(piece)
    return checksum.hexdigest()


def _gathered(rows: Iterable[bytes | bytearray | memoryview]) -> Iterator[bytes]:
    piece = bytearray()
    for row in rows:
        piece += row
        if len(piece) > MB:
            yield bytes(piece)
            piece.clear()
    yield bytes(piece)
