"""Opening a backup, and checking it against the manifest that says what it holds. This needs no database."""

import re
from datetime import datetime
from typing import IO, Annotated, Literal

from pydantic import BaseModel, Field

from rollbook_core.base.errors import Invalid
from rollbook_core.base.keys import Purpose
from rollbook_core.base.limits import MB
from rollbook_core.base.zips import ListedZip, Sha256
from rollbook_ops.home import StartError
from rollbook_ops.keys import given_keys

FORMAT_VERSION = 1
KEYS = "keys.json"

Identifier = Annotated[str, Field(pattern="^[A-Za-z0-9_]{1,255}$")]
StoredName = Annotated[str, Field(pattern="^[0-9]{1,10}/[a-z]{1,40}/[A-Za-z0-9_-]{1,200}$")]


class Table(BaseModel):
    columns: Annotated[list[Identifier], Field(min_length=1)]
    rows: int
    sha256: Sha256
    last_ids: dict[Identifier, int]
    """By column, the last number that its sequence gave out. Deleted rows' numbers must not come again."""


class Manifest(BaseModel):
    format: Literal["rollbook-backup"] = "rollbook-backup"
    version: int = FORMAT_VERSION
    release: Annotated[str, Field(pattern="^[0-9A-Za-z.+!-]{1,60}$")]
    made_at: datetime
    migrations: Annotated[list[tuple[Identifier, Identifier]], Field(min_length=1)]
    tables: dict[Identifier, Table]
    files: dict[StoredName, Sha256]
    missing_files: list[str]
    """Those that rows name, and that the store had lost."""
    keys_sha256: Sha256

    @property
    def summary(self) -> str:
        return f"{sum(table.rows for table in self.tables.values()):,} rows, {len(self.files):,} files and the keys"


def table_member(table: str) -> str:
    return f"tables/{table}.copy"


def file_member(stored_name: str) -> str:
    return f"files/{stored_name}"


# Room for about four million files.
LONGEST_MANIFEST = 512 * MB

_LEADS_OUTSIDE = re.compile(r"^[/\\]|^[A-Za-z]:|(^|[/\\])\.\.([/\\]|$)")


class CannotRestore(Invalid):
    code = "cannot_restore"

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause} Nothing was changed.")


class Backup:
    def __init__(self, file: IO[bytes]) -> None:
        self._zip = ListedZip(file, kind="backup", refusal=CannotRestore, longest=LONGEST_MANIFEST)
        if stray := next(filter(_LEADS_OUTSIDE.search, self._zip.names()), None):
            raise CannotRestore(f"The zip holds the path {stray!r}, which leads outside it. No backup does.")
        if KEYS not in self._zip and "events.jsonl" in self._zip:
            raise CannotRestore("This is one tenant's export, not a backup. Open it with `rollbook import`.")
        self.manifest = manifest = self._zip.read_manifest(Manifest, FORMAT_VERSION)
        self._zip.require_checksum(KEYS, manifest.keys_sha256)
        self.keys = self._read_keys()
        for name, table in manifest.tables.items():
            self._zip.require_checksum(table_member(name), table.sha256)
        for name, sha256 in manifest.files.items():
            self._zip.require_checksum(file_member(name), sha256)

    def rows(self, table: str) -> IO[bytes]:
        return self._zip.open(table_member(table))

    def file(self, stored_name: str) -> IO[bytes]:
        return self._zip.open(file_member(stored_name))

    def _read_keys(self) -> dict[Purpose, list[str]]:
        variables = {name: value for name, value in self._zip.read_object(KEYS).items() if isinstance(value, str)}
        try:
            keys = {purpose: given_keys(purpose, variables) for purpose in Purpose}
        except StartError:
            keys = {}
        for purpose in Purpose:
            if not keys.get(purpose):
                raise CannotRestore(f"{KEYS} lacks one of the server's keys, or holds something that is no key.")
        return keys
