"""Opening a backup, and checking all of it. This needs no database."""

import re
from typing import IO

from rollbook.backup.manifest import FORMAT_VERSION, KEYS, Manifest, file_member, table_member
from rollbook.home import StartError
from rollbook.keys import given_keys
from rollbook_core.base.errors import Invalid
from rollbook_core.base.keys import Purpose
from rollbook_core.base.limits import MB
from rollbook_core.base.zips import ListedZip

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
