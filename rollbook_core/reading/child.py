"""The parser's process: takes a request as its argument, and answers in lines of JSON."""

import base64
import ctypes
import json
import logging
import math
import os
import resource
import signal
import sys
import threading
import traceback
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from django.conf import settings

from rollbook_core.base.limits import Limits
from rollbook_core.reading.documents.base import Report
from rollbook_core.reading.refusals import OcrWanted, Unreadable, damaged, megabytes, too_large
from rollbook_core.reading.source import Ocr, Source

PR_SET_PDEATHSIG = 1
BATCH_CHARACTERS = 64_000


class Channel:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._percent = 0

    def send(self, *message: object) -> None:
        self._stream.write(json.dumps(message) + "\n")

    def progress(self, share: float) -> None:
        if (percent := int(share * 100)) > self._percent:
            self._percent = percent
            self.send("progress", percent / 100)
            self._stream.flush()

    def ocr_progress(self, page: int, pages: int) -> None:
        self.send("ocr", page, pages)
        self._stream.flush()


def main() -> None:
    request = json.loads(sys.argv[1])
    _die_with_parent()
    _cap(resource.RLIMIT_DATA, request["memory_bytes"])
    _cap(resource.RLIMIT_CPU, math.ceil(request["seconds"]) + 5)
    _cap(resource.RLIMIT_CORE, 0)
    fields = request["source"]
    fields["ocr"] = fields["ocr"] and Ocr(**fields["ocr"])
    source = Source(**fields | {"path": Path(fields["path"]), "limits": Limits(**fields["limits"])})
    # The shared table reader takes its caps from the settings.
    settings.configure(LIMITS=source.limits)
    # Libraries log each flaw in a file, with its text.
    logging.disable()
    # Readers recurse a few calls deep for each of the 2,048 levels that libxml2 allows.
    sys.setrecursionlimit(20_000)
    with os.fdopen(os.dup(1), "w") as stream:
        # Whatever a library prints must not mix with the answer.
        os.dup2(2, 1)
        channel = Channel(stream)
        channel.send(*_read(request, source, channel))


def _send_document(source: Source, channel: Channel) -> tuple[object, ...]:
    from rollbook_core.reading.documents.document import read_document

    report = Report(channel.progress, ocr_progress=channel.ocr_progress)
    for block in read_document(source, report):
        channel.send("block", block.text, block.kind, block.page, block.locator, block.ocr)
    channel.progress(1)
    return report.title, report.warnings


def _send_tables(source: Source, channel: Channel, first_rows: int | None) -> tuple[object, ...]:
    from rollbook_core.reading.tables.detection import read_tables

    spell = json.JSONEncoder(
        ensure_ascii=False, separators=(",", ":"), default=lambda at: {"is": type(at).__name__, "at": at.isoformat()}
    ).encode
    for table in read_tables(source):
        batch: list[str] = []
        size = 0
        for row in islice(table.rows(), first_rows):
            batch.append(spell(row))
            size += len(batch[-1])
            # The parent holds a batch at a time, and no cap guards it.
            if len(batch[-1]) > source.limits.body_bytes:
                raise too_large(f"Row {row.number} is larger than {megabytes(source.limits.body_bytes)}")
            if size > BATCH_CHARACTERS:
                channel.send("rows", f"[{','.join(batch)}]")
                batch, size = [], 0
        channel.send("rows", f"[{','.join(batch)}]")
        channel.send("table", {name: value for name, value in vars(table).items() if name not in ("rows", "grid")})
    return (source.doubts,)


def _read(request: dict[str, Any], source: Source, channel: Channel) -> tuple[object, ...]:
    """Send what the file holds, and return the last message."""
    try:
        if request["read"] == "tables":
            return "done", *_send_tables(source, channel, request["first_rows"])
        if request["read"] == "links":
            from rollbook_core.reading.links import read_links

            return "done", *read_links(source, request["url"])
        if request["read"] == "page":
            from rollbook_core.reading.documents.marked_page import marked_page

            return "done", base64.b64encode(marked_page(source, request["page"], request["passage"])).decode()
        return "done", *_send_document(source, channel)
    except OcrWanted:
        return ("ocr_wanted",)
    except Unreadable as refusal:
        return "unreadable", refusal.code, refusal.detail
    except (ImportError, PermissionError, FileNotFoundError, ChildProcessError):
        raise
    except BaseException as error:  # A panic in a Rust library is no `Exception`.
        if _is_out_of_memory(error):
            return ("out_of_memory",)
        traceback.print_exc()
        return "unreadable", "damaged", damaged().detail


def _is_out_of_memory(error: BaseException) -> bool:
    # lxml reports it as a syntax error with libxml2's code 2.
    return isinstance(error, MemoryError) or (isinstance(error, SyntaxError) and getattr(error, "code", None) == 2)


def _cap(kind: int, value: int) -> None:
    # A stricter cap may be in place already, and macOS refuses some caps on memory.
    with suppress(ValueError):
        resource.setrlimit(kind, (value, value))


def _die_with_parent() -> None:
    """Standard input closes when the parent dies. Linux also kills us then, even inside a native call."""

    def watch() -> None:
        os.read(0, 1)
        os._exit(1)

    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    threading.Thread(target=watch, daemon=True).start()


if __name__ == "__main__":
    main()
