"""Opening an export, and checking that it is whole. No name in the zip is ever used as a path."""

import hashlib
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

from pydantic import ValidationError

from rollbook.governance.archive.manifest import FORMAT, FORMAT_VERSION, MANIFEST, Manifest, original_name
from rollbook.governance.archive.tables import TABLES, Table
from rollbook_core.base.errors import Invalid
from rollbook_core.base.limits import MB

LONGEST_LINE = 64 * MB
BATCH_ROWS = 1_000
BATCH_BYTES = 4 * MB

Lines = list[tuple[int, dict[str, Any]]]
"""Rows, each with its line's number."""

_UNREADABLE = (BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, OSError, ValueError)


class BadExport(Invalid):
    code = "bad_export"

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause} Nothing was imported.")


class Export:
    def __init__(self, file: IO[bytes]) -> None:
        try:
            self._zip = ZipFile(file)
        except _UNREADABLE:
            raise BadExport("This is not a zip file, or it is cut short. Copy or export it again.") from None
        # Unpacking a zip and packing its folder again puts everything one level down.
        manifests = [name for name in self._zip.namelist() if name.rpartition("/")[2] == MANIFEST]
        self._folder = min(manifests, key=len, default=MANIFEST).removesuffix(MANIFEST)
        self.manifest = self._read_manifest()
        if unknown := set(self.manifest.tables) - {table.file for table in TABLES}:
            raise BadExport(f"This Rollbook does not know {min(unknown)}. Upgrade it first.")
        for table in TABLES:
            if table.file in self.manifest.tables:
                self._require_checksum(table.file, self.manifest.tables[table.file].sha256)
            elif self._folder + table.file in self._zip.NameToInfo:
                raise BadExport(f"{MANIFEST} does not list {table.file}.")

    def batches(self, table: Table) -> Iterator[Lines]:
        """An export from before a table was added has no rows of it."""
        if table.file not in self.manifest.tables:
            return
        batch: Lines = []
        size = 0
        with self.open(table.file) as file:
            for number, line in enumerate(iter(partial(file.readline, LONGEST_LINE), b""), 1):
                if line.strip():
                    batch.append((number, _parsed(line, f"{table.file}, line {number}")))
                    size += len(line)
                if len(batch) == BATCH_ROWS or size > BATCH_BYTES:
                    yield batch
                    batch, size = [], 0
        if batch:
            yield batch

    def original(self, sha256: str) -> IO[bytes] | None:
        if sha256 in self.manifest.missing_files:
            return None
        self._require_checksum(original_name(sha256), sha256)
        return self.open(original_name(sha256))

    def open(self, name: str) -> IO[bytes]:
        try:
            return self._zip.open(self._folder + name)
        except KeyError:
            raise BadExport(f"The zip has no {name}, so it is not a whole Rollbook export.") from None

    def _read_manifest(self) -> Manifest:
        with _unpacking(MANIFEST), self.open(MANIFEST) as file:
            text = file.read(LONGEST_LINE)
        given = _parsed(text, MANIFEST)
        if given.get("format") != FORMAT:
            raise BadExport("This zip is not a Rollbook export.")
        if given.get("version") != FORMAT_VERSION:
            found = f"This export has format version {given.get('version')}"
            raise BadExport(f"{found}, and this Rollbook reads version {FORMAT_VERSION}. Upgrade it first.")
        try:
            return Manifest.model_validate(given)
        except ValidationError as error:
            first = error.errors()[0]
            raise BadExport(f"{MANIFEST}: {'.'.join(map(str, first['loc']))}: {first['msg']}.") from None

    def _require_checksum(self, name: str, expected: str) -> None:
        with _unpacking(name), self.open(name) as file:
            found = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[arg-type]
        if found != expected:
            raise BadExport(f"{name} does not match its checksum, so it was damaged or edited. It now has {found}.")


@contextmanager
def _unpacking(name: str) -> Iterator[None]:
    try:
        yield
    except _UNREADABLE:
        raise BadExport(f"{name} cannot be unpacked: the zip is damaged, or has a password.") from None


def _parsed(text: bytes, place: str) -> dict[str, Any]:
    if len(text) >= LONGEST_LINE:
        raise BadExport(f"{place} is longer than {LONGEST_LINE // MB} MB.")
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        raise BadExport(f"{place} is not valid JSON in UTF-8.") from None
    if not isinstance(value, dict):
        raise BadExport(f"{place} is not a JSON object.")
    return value
