"""Writing versions, audit events and receipts, in the transaction of the change or read that they describe."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from django.utils import timezone

from rollbook_core.audit.chain import append_events
from rollbook_core.audit.models import Event, Version
from rollbook_core.base.errors import Problem, StaleVersion
from rollbook_core.base.ids import new_id
from rollbook_core.base.sql import numbers, select, unsaved
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Identity
from rollbook_core.tenants.transactions import note_write

AnyVersion = TypeVar("AnyVersion", bound=Version)


@dataclass(frozen=True)
class Cause:
    """Why a change was made, beyond who made it."""

    source: str = ""
    reason: str = ""
    proposer: Identity | None = None
    derived_from: tuple[str, ...] = ()
    """The ids of the items that it was worked out from."""


NO_CAUSE = Cause()


@dataclass(frozen=True)
class Change:
    """What an event says: our own ids and field names only, never users' text."""

    action: str
    target: str
    version: int | None = None
    fields: Sequence[str] = ()


def record(actor: Actor, *changes: Change) -> None:
    note_write()
    now = timezone.now()
    append_events(
        unsaved(
            Event,
            at=now,
            actor=actor.identity,
            request_id=actor.request_id,
            action=change.action,
            target=change.target,
            version=change.version,
            fields=list(change.fields),
        )
        for change in changes
    )


def record_refusal(actor: Actor, action: str, problem: Problem) -> None:
    """Call after the refused work has rolled back."""
    with actor.transaction():
        event = Event(
            actor=actor.identity,
            request_id=actor.request_id,
            action=action,
            target=problem.target,
            outcome=Event.Outcome.DENIED,
            code=problem.code,
        )
        append_events([event])


def new_version(model: type[AnyVersion], actor: Actor, cause: Cause, **values: Any) -> AnyVersion:
    """An unsaved version row that says who wrote it, and why."""
    return unsaved(
        model,
        actor=actor.identity,
        request_id=actor.request_id,
        source=cause.source,
        reason=cause.reason,
        proposer=cause.proposer,
        derived_from=list(cause.derived_from),
        **values,
    )


def require_version(current: int, expected: int | None, *, target: str) -> None:
    """The `If-Match` check. Make it under the row's lock."""
    if expected is not None and expected != current:
        raise StaleVersion(
            f"You sent version {expected}, but it is now at version {current}. Read it again, then repeat the change.",
            extra={"version": current},
            target=target,
        )


AFTER_ERASURE = "governance.after_erasure"
"""The kind of a job that waits for a few minutes after each erasure, until the reads that it overtook have ended."""
LATE_RECEIPT_LISTENERS: list[Callable[[Actor, str], None]] = []
"""Each gets the id of a receipt that is written while such a job waits."""

_WRITE = f"""
    WITH receipt AS (
        INSERT INTO audit_receipt (tenant_id, public_id, at, actor_id, action, query, session, request_id)
        VALUES (%s, %s, clock_timestamp(), %s, %s, %s, %s, %s)
        RETURNING tenant_id, id, set_config('synchronous_commit', 'off', true)
    ), items AS (
        INSERT INTO audit_receiptitem (tenant_id, receipt_id, kind, item, version, position)
        SELECT tenant_id, id, served.* FROM receipt,
            unnest(string_to_array(%s, ','), string_to_array(%s, ','), %s::int[]) WITH ORDINALITY served
    )
    SELECT EXISTS (SELECT FROM jobs_job WHERE status = 'queued' AND kind = '{AFTER_ERASURE}')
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
    # Kinds and ids are ours, and need no quoting.
    served = [
        ",".join(item.kind for item in items),
        ",".join(item.id for item in items),
        numbers(i.version for i in items),
    ]
    [(late,)] = select(_WRITE, [*receipt, *served])
    for listener in LATE_RECEIPT_LISTENERS if late and query else ():
        listener(actor, receipt_id)
    return receipt_id
