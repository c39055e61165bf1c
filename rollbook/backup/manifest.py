"""The file that says what a backup is, and what it should hold."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from rollbook_core.base.zips import Sha256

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
