"""Opening an export, and checking that it is whole. No name in the zip is ever used as a path."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import IO, Annotated, Any, Literal

from pydantic import BaseModel, Field

from rollbook_core.base.errors import Invalid
from rollbook_core.base.limits import MB
from rollbook_core.base.masking.finding import Secret
from rollbook_core.base.zips import MANIFEST, ListedZip, Sha256
from rollbook_core.kinds import all_tables
from rollbook_core.kinds.tables import Table
from rollbook_core.providers.model_files import ENGLISH_MODEL, FAST_MODEL
from rollbook_core.tenants.models import SAFE_COUNT

# The file that says what an export is, and what it should hold.

FORMAT_VERSION = 1


class Contents(BaseModel):
    rows: int
    sha256: Sha256


class Chain(BaseModel):
    """What verification said of the exported trail."""

    ok: bool
    head: Annotated[str, Field(pattern="^([0-9]{1,18}-[0-9a-f]{32})?$")]
    unsealed: int


class Manifest(BaseModel):
    format: Literal["rollbook-export"] = "rollbook-export"
    version: int = FORMAT_VERSION
    tenant: str
    tokenizer: Annotated[str, Field(pattern="^[!-~]{1,200}$")] = SAFE_COUNT
    masking: list[Secret] = []
    local_model: Annotated[str, Field(pattern=f"^(|{FAST_MODEL}|{ENGLISH_MODEL})$")] = ENGLISH_MODEL
    """The built-in embedder that the tenant chose. An export that names none is from when that was the default."""
    created_at: datetime
    exported_at: datetime
    chain: Chain
    tables: dict[str, Contents]
    missing_files: list[Sha256] = []
    """Originals that the storage had lost, or that were deleted while the export ran."""
    providers_with_keys: list[str] = []


def original_name(sha256: str) -> str:
    return f"files/{sha256}"


LONGEST_LINE = 64 * MB
BATCH_ROWS = 1_000
BATCH_BYTES = 4 * MB

Lines = list[tuple[int, dict[str, Any]]]
"""Rows, each with its line's number."""


class BadExport(Invalid):
    code = "bad_export"

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause} Nothing was imported.")


class Export:
    def __init__(self, file: IO[bytes]) -> None:
        self._zip = ListedZip(file, kind="export", refusal=BadExport, longest=LONGEST_LINE)
        self.manifest = self._zip.read_manifest(Manifest, FORMAT_VERSION)
        if unknown := set(self.manifest.tables) - {table.file for table in all_tables()}:
            raise BadExport(f"This Rollbook does not know {min(unknown)}. Upgrade it first.")
        for table in all_tables():
            if table.file in self.manifest.tables:
                self._zip.require_checksum(table.file, self.manifest.tables[table.file].sha256)
            elif table.file in self._zip:
                raise BadExport(f"{MANIFEST} does not list {table.file}.")

    def batches(self, table: Table) -> Iterator[Lines]:
        """An export from before a table was added has no rows of it."""
        if table.file not in self.manifest.tables:
            return
        batch: Lines = []
        size = 0
        with self._zip.open(table.file) as file:
            for number, line in enumerate(iter(partial(file.readline, LONGEST_LINE), b""), 1):
                if line.strip():
                    batch.append((number, self._zip.parsed(line, f"{table.file}, line {number}")))
                    size += len(line)
                if len(batch) == BATCH_ROWS or size > BATCH_BYTES:
                    yield batch
                    batch, size = [], 0
        if batch:
            yield batch

    def original(self, sha256: str) -> IO[bytes] | None:
        if sha256 in self.manifest.missing_files:
            return None
        self._zip.require_checksum(original_name(sha256), sha256)
        return self._zip.open(original_name(sha256))
