"""The form of every line that a process logs, whoever logs it."""

import logging
import os
import sys
import threading
import traceback
from datetime import UTC, datetime
from typing import Any

from structlog.contextvars import get_contextvars
from structlog.dev import ConsoleRenderer
from structlog.processors import JSONRenderer

from rollbook.monitoring.redaction import safe_error, safe_message, safe_traceback

logger = logging.getLogger(__name__)

_of_this_process: dict[str, str] = {}


class LineFormatter(logging.Formatter):
    """Adds what `structlog.contextvars` has bound, and what a call gives as `extra={"fields": {...}}`."""

    def __init__(self, *, form: str, reveal: bool = False) -> None:
        super().__init__()
        self._reveal = reveal
        self._render = (
            JSONRenderer() if form == "json" else ConsoleRenderer(colors=False, sort_keys=False, pad_event_to=0)
        )

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "timestamp": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "event": " ".join((record.getMessage() if self._reveal else safe_message(record)).split()),
            "logger": record.name,
            **_of_this_process,
            "pid": record.process or os.getpid(),
            **get_contextvars(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            line["error"] = safe_error(error)
            line["exception"] = "".join(traceback.format_exception(error)) if self._reveal else safe_traceback(error)
        return str(self._render(None, "", line))


def log_as(role: str) -> None:
    """Name the role in each line, and take over what Python would itself print of warnings and stray exceptions."""
    _of_this_process["role"] = role
    logging.captureWarnings(True)
    # A line that cannot be written would be printed with its arguments.
    logging.raiseExceptions = False
    sys.excepthook = lambda _kind, error, _frames: _log_stray(error)
    sys.unraisablehook = lambda stray: _log_stray(stray.exc_value)
    threading.excepthook = lambda stray: _log_stray(stray.exc_value)
    logger.info("started")


def _log_stray(error: Any) -> None:
    if not isinstance(error, SystemExit):
        logger.error("Nothing caught an exception.", exc_info=error)
