"""The file that says what an export is, and what it should hold."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from rollbook_core.base.zips import Sha256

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
    created_at: datetime
    exported_at: datetime
    chain: Chain
    tables: dict[str, Contents]
    missing_files: list[Sha256] = []
    """Originals that the storage had lost, or that were deleted while the export ran."""
    providers_with_keys: list[str] = []


def original_name(sha256: str) -> str:
    return f"files/{sha256}"
