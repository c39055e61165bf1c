"""Entering a tenant. Outside `tenant_transaction`, row-level security hides every tenant's rows."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.db import connection, transaction
from psycopg import OperationalError, pq

from rollbook_core.base import sql
from rollbook_core.base.piping import Statement

TENANT_SETTING = "rollbook.tenant"
LOCK_SLOTS = 64


@dataclass
class _Hold:
    stack: ExitStack
    wrote: bool = False


_tenant: ContextVar[int | None] = ContextVar("tenant", default=None)
_hold: ContextVar[_Hold | None] = ContextVar("hold", default=None)
_entering: ContextVar[bool] = ContextVar("entering", default=False)
_lock_seconds: ContextVar[float] = ContextVar("lock_seconds", default=0)

_ENTER = f"""
    SELECT set_config('role', %s, true), set_config('lock_timeout', %s, true),
        set_config('{TENANT_SETTING}', ({{tenant}})::text, true), {sql.BY_INDEX_CALLS}
"""


def current_tenant_id() -> int:
    """0 outside a tenant's transaction. No tenant has that id."""
    return _tenant.get() or 0


@contextmanager
def tenant_transaction(tenant_id: int, *, by_index: bool = False) -> Iterator[None]:
    """A short transaction that sees one tenant's rows. Inside another, it is a savepoint.

    `by_index` puts all of it under `sql.by_index`, at no cost in round trips.
    """
    entered = _entered(tenant_id)
    begins = not (entered and connection.in_atomic_block)
    # Among `tenant_statements`, the caller already counts on it.
    by_index |= begins and entered
    with ExitStack() as stack:
        stack.enter_context(transaction.atomic())
        if begins:
            stack.callback(_tenant.reset, _tenant.set(tenant_id))
            _begin(tenant_id, sql.BY_INDEX if by_index else "")
        if by_index:
            stack.enter_context(sql.by_index(in_force=begins))
        yield
        hold = _hold.get()
        if not entered and hold is not None and hold.wrote:
            hold.stack.push(stack.pop_all())


@contextmanager
def tenant_statements(tenant_id: int) -> Iterator[None]:
    """Make each statement a transaction of its own, which enters the tenant and commits in the same round trip.

    It is for reads, which see a new snapshot with each statement anyway. They are planned under `sql.by_index`.
    Inside a tenant's transaction, they simply join that.
    """
    with ExitStack() as stack:
        if not (entered := _entered(tenant_id)):
            stack.callback(_tenant.reset, _tenant.set(tenant_id))
            stack.enter_context(entering_with_each_statement("%s::int", tenant_id))
        stack.enter_context(sql.by_index(in_force=not entered))
        yield


@contextmanager
def entering_with_each_statement(tenant: str, value: Any) -> Iterator[None]:
    """`tenant` is SQL for a tenant's id, with one parameter. A pipeline is one transaction, also behind a pooler."""
    enter = _ENTER.replace("{tenant}", tenant)

    def send(execute: Callable[..., Any], *statement: Any) -> Any:
        if statement[-1]["connection"].in_atomic_block:
            return execute(*statement)
        return sql.preceded(Statement(enter, [settings.RUNTIME_ROLE, _lock_timeout(), value]), execute, *statement)

    token = _entering.set(True)
    try:
        with connection.execute_wrapper(send):
            yield
    finally:
        _entering.reset(token)


def as_runtime_role(execute: Callable[..., Any], *statement: Any) -> Any:
    """Behind a pooler a session has the owner's role, so each statement outside a tenant first drops it."""
    server = statement[-1]["connection"].connection
    if (
        server.direct
        or _tenant.get()
        or _entering.get()
        or server.info.transaction_status == pq.TransactionStatus.INERROR
    ):
        return execute(*statement)
    return sql.preceded(Statement("SELECT set_config('role', %s, true)", [settings.RUNTIME_ROLE]), execute, *statement)


@contextmanager
def waiting_for_locks(seconds: float) -> Iterator[None]:
    """For work that nobody is waiting on: its transactions may wait this long for a lock."""
    token = _lock_seconds.set(seconds)
    try:
        yield
    finally:
        _lock_seconds.reset(token)


def _lock_timeout() -> str:
    """In milliseconds. A request that waited without end would keep its thread from everyone else."""
    return str(round(1000 * max(_lock_seconds.get(), settings.LOCK_WAIT_SECONDS)))


def _entered(tenant_id: int) -> bool:
    if _tenant.get() not in (None, tenant_id):
        raise RuntimeError("A transaction cannot span two tenants.")
    return _tenant.get() is not None


def _begin(tenant_id: int, more: str) -> None:
    """One message, sent past the driver, which would make a round trip of BEGIN alone."""
    with connection.wrap_database_errors:
        connection.connection.receive()
    server = connection.connection.pgconn
    begin = "BEGIN;" if server.transaction_status == pq.TransactionStatus.IDLE else ""
    # The role is set again here because a pooler such as PgBouncer does not keep a session's role.
    role = connection.ops.quote_name(settings.RUNTIME_ROLE)
    more = f"SET LOCAL lock_timeout = {_lock_timeout()}; {more}"
    with connection.wrap_database_errors:
        message = f"{begin} SET LOCAL ROLE {role}; SET LOCAL {TENANT_SETTING} = {tenant_id:d}; {more}"
        result = connection.connection.watched(server.exec_, message.encode())
        if result.status != pq.ExecStatus.COMMAND_OK:
            raise OperationalError(result.get_error_message())


@contextmanager
def held_writes() -> Iterator[None]:
    """Keep the first transaction that changes something open until the block ends.

    The caller can then commit a row of its own with that change, or drop both, while whatever a service does before
    its write (such as calling an embedder) still runs outside any transaction.
    """
    with ExitStack() as stack:
        token = _hold.set(_Hold(stack))
        try:
            yield
        finally:
            _hold.reset(token)


def note_write() -> None:
    if hold := _hold.get():
        hold.wrote = True


def require_no_transaction() -> None:
    """Call before any network request: a slow peer must not keep locks or a snapshot alive."""
    if connection.in_atomic_block:
        raise RuntimeError("No database transaction may stay open across a network call.")


def lock_names(kind: str, names: Iterable[str]) -> None:
    """Wait for other transactions of this tenant that locked any of these names, and hold them until commit.

    Names share a few slots, taken in order, so a large batch neither deadlocks nor fills PostgreSQL's lock table.
    """
    first = zlib.crc32(kind.encode()) % 2**24 * LOCK_SLOTS
    slots = sorted({first + zlib.crc32(name.encode()) % LOCK_SLOTS for name in names})
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(%s, slot) FROM unnest(%s::int[]) slot", [_tenant.get(), slots])
