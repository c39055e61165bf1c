"""The form of every line that a process logs, whoever logs it."""

import logging
import os
import sys
import threading
import traceback
import warnings
from contextlib import nullcontext, suppress
from datetime import UTC, datetime
from typing import Any, TextIO

from pydantic_core import to_json
from structlog.contextvars import get_contextvars
from structlog.dev import ConsoleRenderer

from rollbook.monitoring.redaction import safe_error, safe_message, safe_traceback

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
