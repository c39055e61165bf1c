"""Statements that go straight through libpq's pipeline, several in a round trip, and whose answer may be read later.

The driver's own cursors and pipeline spend twice as long on a short statement as PostgreSQL does, and forget every
prepared statement at each rollback. It still converts the values and the rows.
"""

import re
import select
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import count
from typing import Any, NamedTuple

from psycopg import Connection, OperationalError, abc
from psycopg.adapt import PyFormat, Transformer
from psycopg.errors import error_from_result
from psycopg.pq import ExecStatus, Format, TransactionStatus
from psycopg.pq.abc import PGresult

Row = tuple[Any, ...]
Values = Mapping[str, Any] | Sequence[Any]

MOST_PREPARED = 200

_PLACEHOLDER = re.compile(r"%(?:\((\w+)\))?([sb%])")
_names = count()

_Shape = tuple[bytes, tuple[int, ...] | None]
"""A statement's text, and the types of its values."""


class Statement(NamedTuple):
    sql: str
    """With `%s` or `%(name)s` for a value, and `%b` for one that is sent in binary."""
    values: Values = ()
    prepare: bool = True


class PipingConnection(Connection[Any]):
    direct = False
    """False behind a pooler such as PgBouncer, where whatever is left in a session passes to other clients."""
    _awaited: list[tuple[_Shape, bytes] | None] | None = None
    """For each result that is on its way, the statement that it prepares, if it does."""

    @property
    def awaiting(self) -> bool:
        return self._awaited is not None

    def send(self, statements: Sequence[Statement]) -> None:
        """Outside a transaction they are one of their own, also behind a pooler. `receive` before any other use."""
        server, prepared = self.pgconn, self._known
        if len(prepared) > MOST_PREPARED:
            prepared.clear()
            statements = [Statement("DEALLOCATE ALL", prepare=False), *statements]
        if not self.autocommit and server.transaction_status == TransactionStatus.IDLE:
            statements = [Statement("BEGIN", prepare=False), *statements]
        bound = [self._bound(statement) for statement in statements]
        awaited: list[tuple[_Shape, bytes] | None] = []
        try:
            server.enter_pipeline_mode()
            for statement, (shape, values, formats) in zip(statements, bound, strict=True):
                if not (statement.prepare and self.direct):
                    server.send_query_params(shape[0], values, shape[1], formats, Format.BINARY)
                else:
                    if (name := prepared.get(shape)) is None:
                        server.send_prepare(name := b"piped%d" % next(_names), *shape)
                        awaited.append((shape, name))
                    server.send_query_prepared(name, values, formats, Format.BINARY)
                awaited.append(None)
            server.pipeline_sync()
            while server.flush():
                self._wait_for(select.POLLIN | select.POLLOUT)
        except BaseException:
            self.close()
            raise
        self._awaited = awaited

    def receive(self) -> list[Row]:
        """The rows of the last statement sent. Raises the first error of any."""
        awaited, self._awaited = self._awaited or [], None
        try:
            results = self._results()
        except BaseException:
            self.close()
            raise
        for result, preparing in zip(results, [*awaited, None], strict=False):
            if result.status == ExecStatus.FATAL_ERROR:
                raise error_from_result(result)
            if preparing:
                self._known[preparing[0]] = preparing[1]
        converter = self._converter
        converter.set_pgresult(results[-1])
        try:
            return converter.load_rows(0, results[-1].ntuples, tuple) if results[-1].ntuples else []
        finally:
            converter.set_pgresult(None)

    def _results(self) -> list[PGresult]:
        server, results, ended = self.pgconn, list[PGresult](), False
        while True:
            while server.is_busy():
                self._wait_for(select.POLLIN)
            result = server.get_result()
            # One None ends each statement's results, and two mean that no more will come.
            if result is None and ended:
                raise OperationalError(server.get_error_message() or "The connection is lost.")
            if result is not None and result.status == ExecStatus.PIPELINE_SYNC:
                server.exit_pipeline_mode()
                return results
            if not (ended := result is None):
                results.append(result)

    def _wait_for(self, events: int) -> None:
        poll = select.poll()
        poll.register(self.pgconn.socket, events)
        poll.poll()
        self.pgconn.consume_input()

    def _bound(self, statement: Statement) -> tuple[_Shape, Sequence[Any], Sequence[int] | None]:
        text, places, formats = (_numbered_before if statement.prepare else _numbered)(statement.sql)
        given: Any = statement.values
        converter = self._converter
        values = converter.dump_sequence([given[place] for place in places], formats)
        return (text, converter.types), values, converter.formats

    @cached_property
    def _converter(self) -> abc.Transformer:
        return Transformer(self)

    @cached_property
    def _known(self) -> dict[_Shape, bytes]:
        return {}


def _numbered(sql: str) -> tuple[bytes, list[str | int], list[PyFormat]]:
    """The text as PostgreSQL takes it, and for each of its numbers where the value is found and how it is sent."""
    formats: dict[str | int, PyFormat] = {}

    def number(found: re.Match[str]) -> str:
        if found[2] == "%":
            return "%"
        formats[place := found[1] or len(formats)] = PyFormat(found[2])
        return f"${list(formats).index(place) + 1 if found[1] else len(formats)}"

    return _PLACEHOLDER.sub(number, sql).encode(), list(formats), list(formats.values())


_numbered_before = lru_cache(maxsize=2 * MOST_PREPARED)(_numbered)
