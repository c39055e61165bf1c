"""The parser's process: takes a request as its argument, and answers in lines of JSON."""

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
from pathlib import Path
from typing import TextIO

from django.conf import settings

from rollbook_core.base.limits import Limits
from rollbook_core.reading.decoding import UnreadableFile
from rollbook_core.reading.documents.base import Report, Source, damaged
from rollbook_core.reading.documents.document import read_document

PR_SET_PDEATHSIG = 1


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


def main() -> None:
    request = json.loads(sys.argv[1])
    _die_with_parent()
    _cap(resource.RLIMIT_DATA, request["memory_bytes"])
    _cap(resource.RLIMIT_CPU, math.ceil(request["seconds"]) + 5)
    _cap(resource.RLIMIT_CORE, 0)
    fields = request["source"]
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
        channel.send(*_read(source, channel))


def _read(source: Source, channel: Channel) -> tuple[object, ...]:
    """Send the blocks, and return the last message."""
    report = Report(channel.progress)
    try:
        for block in read_document(source, report):
            channel.send("block", block.text, block.kind, block.page, block.locator)
    except UnreadableFile as refusal:
        return "unreadable", refusal.code, refusal.detail
    except (ImportError, PermissionError, FileNotFoundError):
        raise
    except BaseException as error:  # A panic in a Rust library is no `Exception`.
        if _is_out_of_memory(error):
            return ("out_of_memory",)
        traceback.print_exc()
        return "unreadable", "damaged", damaged().detail
    channel.progress(1)
    return "done", report.title, report.warnings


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
