"""The form of every line that a process logs, whoever logs it, and what it may say of a message or an exception.

Libraries quote what they are given: paths, rows, addresses, keys. No list of patterns could find all of that, so
a line keeps only what is known to be safe: words that stand in source code, numbers, and the names of types.
"""

import logging
import os
import smtplib
import sys
import threading
import traceback
import warnings
from collections.abc import Iterator, Mapping
from contextlib import nullcontext, suppress
from datetime import UTC, datetime
from types import FrameType
from typing import Any, TextIO

from django.conf import settings
from pydantic_core import to_json
from structlog.contextvars import get_contextvars
from structlog.dev import ConsoleRenderer

from rollbook_core.base.errors import Problem

_PASS_RECORDS_ON = ("logging", "gunicorn.glogging", "rollbook_ops.monitoring")
# It reports on processes, as in "Worker (pid:7) was sent SIGKILL", and never sees a request.
_KNOWS_NO_USERS = "gunicorn.arbiter"


class _Verbatim(str):
    """Reads the same under `%r` as under `%s`."""

    __repr__ = str.__str__


def safe_message(record: logging.LogRecord) -> str:
    """Call while the record is being logged. Our own lines keep their arguments, which are ids by convention."""
    trusted = record.name.partition(".")[0] in settings.OWN_PACKAGES
    if not trusted:
        module, line = _origin()
        trusted = module == _KNOWS_NO_USERS
        if not (trusted or _is_source_text(record.msg)):
            return f"A message is withheld, since it may quote users. It is from {module}, line {line}."
    template, given = str(record.msg), record.args
    if not given:
        return template
    try:
        if isinstance(given, Mapping):
            return template % {name: _safe_argument(value, trusted) for name, value in given.items()}
        return template % tuple(_safe_argument(value, trusted) for value in given)
    except (TypeError, ValueError, KeyError):
        return template


def safe_error(error: BaseException) -> str:
    """An exception's type, with whatever code says more about it."""
    code = _code(error)
    return f"{type(error).__name__} ({code})" if code else type(error).__name__


def safe_traceback(error: BaseException) -> str:
    """The frames of an exception, its causes first, without messages or variables."""
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in chain:
        chain.append(link)
        link = link.__cause__ or link.__context__
    lines = []
    for link in reversed(chain):
        for frame, line in traceback.walk_tb(link.__traceback__):
            lines.append(f"  {frame.f_globals.get('__name__')}:{line} in {frame.f_code.co_name}")
        lines.append(safe_error(link))
    return "\n".join(lines)


def _code(error: BaseException) -> object:
    if isinstance(error, Problem):
        return error.code
    if isinstance(error, smtplib.SMTPResponseException):
        return error.smtp_code
    if isinstance(error, OSError) and isinstance(error.errno, int) and error.errno > 0:
        return os.strerror(error.errno)
    if state := getattr(error, "sqlstate", None):
        constraint = getattr(getattr(error, "diag", None), "constraint_name", None)
        return f"SQLSTATE {state}" + (f", {constraint}" if constraint else "")
    if type(error).__module__.startswith("psycopg") and str(error).startswith("connection failed:"):
        # No statement has been sent yet.
        return str(error).partition("\n")[0]
    return None


def _safe_argument(value: Any, trusted: bool) -> Any:
    if isinstance(value, BaseException):
        return _Verbatim(safe_error(value))
    return value if trusted or isinstance(value, int | float) or _is_source_text(value) else _Verbatim("*")


def _callers() -> Iterator[FrameType]:
    return (frame for frame, _ in traceback.walk_stack(sys._getframe()))


def _origin() -> tuple[str, int]:
    for frame in _callers():
        if not (module := str(frame.f_globals.get("__name__"))).startswith(_PASS_RECORDS_ON):
            return module, frame.f_lineno
    return "", 0


def _is_source_text(message: object) -> bool:
    """Whether it is a caller's literal or constant, rather than a text that was put together."""
    if not isinstance(message, str):
        return False
    for frame in _callers():
        constants = [value for name, value in list(frame.f_globals.items()) if name.isupper()]
        if any(message is each for each in (*frame.f_code.co_consts, *constants)):
            return True
    return False


logger = logging.getLogger(__name__)

_LEVELS = {
    number: name.lower() for name, number in logging.getLevelNamesMapping().items() if name not in ("WARN", "FATAL")
}
_console = ConsoleRenderer(colors=False, sort_keys=False, pad_event_to=0)
_of_this_process: dict[str, str] = {}


class LineHandler(logging.StreamHandler[TextIO]):
    """Adds what `structlog.contextvars` has bound, and what a call gives as `extra={"fields": {...}}`."""

    def __init__(self, *, form: str, reveal: bool = False, stream: TextIO | None = None) -> None:
        super().__init__(stream or sys.stderr)
        self._reveal = reveal
        self._render = _as_json if form == "json" else _as_text

    def format(self, record: logging.LogRecord) -> str:
        event = " ".join((record.getMessage() if self._reveal else safe_message(record)).split())
        fields = get_contextvars() | getattr(record, "fields", {})
        if record.exc_info and (error := record.exc_info[1]):
            fields["error"] = safe_error(error)
            fields["exception"] = "".join(traceback.format_exception(error)) if self._reveal else safe_traceback(error)
        return self._line(record.name, record.levelno, event, fields)

    def write(self, name: str, level: int, event: str, fields: dict[str, Any]) -> None:
        with suppress(OSError, ValueError), self.lock or nullcontext():
            self.stream.write(self._line(name, level, event, fields) + "\n")
            self.stream.flush()

    def _line(self, name: str, level: int, event: str, fields: dict[str, Any]) -> str:
        return self._render(
            {
                "timestamp": datetime.now(UTC),
                "level": _LEVELS.get(level, "error"),
                "event": event,
                "logger": name,
                **_of_this_process,
                "pid": os.getpid(),
                **fields,
            }
        )


def log_directly(source: logging.Logger, level: int, event: str, fields: dict[str, Any]) -> None:
    """For the line of each request. Making a record and passing it through `logging` would double the cost."""
    for handler in logging.root.handlers:
        if isinstance(handler, LineHandler):
            handler.write(source.name, level, event, fields)


def _as_json(line: dict[str, Any]) -> str:
    return to_json(line, fallback=str).decode()


def _as_text(line: dict[str, Any]) -> str:
    return _console(None, "", line | {"timestamp": f"{line['timestamp'].astimezone():%H:%M:%S}"})


def log_as(role: str) -> None:
    """Name the role in each line, and take over what Python would itself print of warnings and stray exceptions."""
    _of_this_process["role"] = role
    warnings.showwarning = _log_warning  # type: ignore[assignment]
    # A line that cannot be written would be printed with its arguments.
    logging.raiseExceptions = False
    sys.excepthook = lambda _kind, error, _frames: _log_stray(error)
    sys.unraisablehook = lambda stray: _log_stray(stray.exc_value)
    threading.excepthook = lambda stray: _log_stray(stray.exc_value)
    logger.info("started")


def _log_warning(_message: object, category: type[Warning], file: str, line: int, *_: object) -> None:
    logger.warning("%s from %s, line %s.", category.__name__, file, line)


def _log_stray(error: Any) -> None:
    if not isinstance(error, SystemExit):
        logger.error("Nothing caught an exception.", exc_info=error)
