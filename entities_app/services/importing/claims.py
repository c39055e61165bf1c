"""What the rows of a running import have used, kept in a table so that a file of any length takes no memory."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from entities_app.models import Upload
from rollbook_core.base.sql import by_index, numbers, select
from rollbook_core.search.words import stable_hash

_READ = """
    SELECT asked, held.* FROM unnest(%s::bigint[]) asked, LATERAL (
        SELECT row, note::text FROM entities_app_importclaim WHERE upload_id = %s AND digest = asked
        ORDER BY digest LIMIT 1
    ) held
"""
_WRITE = """
    INSERT INTO entities_app_importclaim (tenant_id, upload_id, digest, row, note, postponed)
    SELECT %s, %s, (item->>0)::bigint, (item->>1)::int, nullif(item->2, 'null'), nullif(item->3, 'null')
    FROM jsonb_array_elements(%s::jsonb) item
    ON CONFLICT (upload_id, digest) DO UPDATE SET row = excluded.row, note = excluded.note
"""


class Claim(NamedTuple):
    row: int
    note: Any = None
    postponed: dict[str, Any] | None = None


def key_digest(key: str) -> int:
    """Claimed by the row that wrote the record with this key. Its note is `OTHER_KEY` unless the row gave that key."""
    return stable_hash(f"key/{key}")


def moved_digest(key: str) -> int:
    """Claimed by the row that gave this key but is about another record. Its note is that one's key, or None."""
    return stable_hash(f"moved/{key}")


def foreign_digest(key: str) -> int:
    """Claimed ahead by a row whose key belongs to a record that is not surely the row's."""
    return stable_hash(f"foreign/{key}")


def bid_digest(entity_id: int) -> int:
    """Claimed ahead by the row that is most surely about this record."""
    return stable_hash(f"bid/{entity_id}")


OTHER_KEY = "other"


class Claims:
    """Those that one batch has asked for or made."""

    def __init__(self, upload: Upload) -> None:
        self._upload = upload
        self._known: dict[int, Claim] = {}
        self._new: dict[int, Claim] = {}

    def load(self, digests: Iterable[int]) -> None:
        with by_index():
            found = select(_READ, [numbers(sorted(digests)), self._upload.id])
        self._known |= {digest: Claim(row, note and json.loads(note)) for digest, row, note in found}

    def get(self, digest: int) -> Claim | None:
        return self._new.get(digest) or self._known.get(digest)

    def add(self, digest: int, claim: Claim) -> None:
        self._new[digest] = claim

    def save(self) -> None:
        if self._new:
            items = json.dumps([(digest, *claim) for digest, claim in self._new.items()])
            select(_WRITE, [self._upload.tenant_id, self._upload.id, items])
