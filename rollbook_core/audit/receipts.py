"""Recording which item versions a read served."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rollbook_core.base.ids import new_id
from rollbook_core.base.prepared import select
from rollbook_core.tenants.actors import Actor

_WRITE = """
    WITH receipt AS (
        INSERT INTO audit_receipt (tenant_id, public_id, at, actor_id, action, query, session, request_id)
        VALUES (%s, %s, clock_timestamp(), %s, %s, %s, %s, %s)
        RETURNING tenant_id, id, set_config('synchronous_commit', 'off', true)
    )
    INSERT INTO audit_receiptitem (tenant_id, receipt_id, kind, item, version, position)
    SELECT tenant_id, id, served.* FROM receipt, unnest(%s::text[], %s::text[], %s::int[]) WITH ORDINALITY served
"""


@dataclass(frozen=True)
class Served:
    kind: str
    id: str
    version: int


def write_receipt(actor: Actor, *, action: str, query: str, items: Sequence[Served], session: str = "") -> str:
    """Write a receipt in a transaction that changes nothing else, and return its id.

    That transaction then commits without waiting on the disk, so a crash of PostgreSQL can lose the receipts of its
    last moments.
    """
    receipt_id = new_id("rcp")
    reader = actor.played_by or actor.identity
    receipt: list[Any] = [actor.tenant.id, receipt_id, reader.id, action, query, session, actor.request_id]
    served: list[Any] = [[item.kind for item in items], [item.id for item in items], [item.version for item in items]]
    select(_WRITE, [*receipt, *served])
    return receipt_id
