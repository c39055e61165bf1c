"""Read a file in a process of its own, so that no file can hang the worker, crash it or use up its memory."""

import json
import os
import selectors
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO, Any

from rollbook_core.base.limits import Limits
from rollbook_core.reading.documents.base import Block, Source, Unreadable, damaged, megabytes, too_large

__all__ = ["Block", "Parsed", "ParserFailed", "Unreadable", "parse"]

# The parser handles strangers' files, so it inherits none of the server's secrets.
_INHERITED = ("PATH", "HOME", "TMPDIR", "LANG", "LC_ALL", "LC_CTYPE", "LD_LIBRARY_PATH", "PYTHONHOME")
# Roughly what a block takes in memory beside its text.
_BLOCK_BYTES = 200


class ParserFailed(RuntimeError):
    """The parser could not start, or was stopped from outside. The file may be fine, so it is worth another try."""


@dataclass(frozen=True)
class Parsed:
    blocks: list[Block]
    title: str
    warnings: list[str]


def parse(
    path: Path,
    name: str,
    *,
    limits: Limits,
    seconds: float,
    memory_bytes: int,
    main_text_only: bool = False,
    charset: str | None = None,
    on_progress: Callable[[float], None] = lambda share: None,
) -> Parsed:
    """Read the file at `path`, which its owner calls `name`, or raise `Unreadable`.

    `main_text_only` and `charset` are for fetched pages. `on_progress` is called in this thread with a rising
    share from 0 to 1, at most once a percent. If it raises, parsing stops.
    """
    if path.stat().st_size > limits.upload_bytes:
        raise too_large(f"The file is larger than {megabytes(limits.upload_bytes)}")
    source = Source(path.resolve(), name, limits, main_text_only, charset)
    request = {"source": asdict(source), "seconds": seconds, "memory_bytes": memory_bytes}
    out_of_memory = too_large(f"Reading the file takes more than {megabytes(memory_bytes)} of memory")
    blocks: list[Block] = []
    held = 0
    with tempfile.TemporaryFile() as log, _start(json.dumps(request, default=str), log) as child:
        try:
            for message in _messages(child, seconds):
                match message:
                    case ["block", text, kind, page, locator]:
                        blocks.append(Block(text, kind, page, locator))
                        # A small file can repeat one long value without end, and the text piles up here.
                        held += sys.getsizeof(text) + _BLOCK_BYTES
                        if held > memory_bytes:
                            raise out_of_memory
                    case ["progress", share]:
                        on_progress(share)
                    case ["done", title, warnings]:
                        return Parsed(blocks, title, warnings)
                    case ["unreadable", code, detail]:
                        raise Unreadable(code, detail) from ParserFailed(_last_words(log))
                    case ["out_of_memory"]:
                        raise out_of_memory
            raise _cause_of_death(child.wait(), _last_words(log), out_of_memory)
        finally:
            child.kill()


def _start(request: str, log: IO[bytes]) -> subprocess.Popen[bytes]:
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    # An editable install finds this package by a hook, not by `sys.path`.
    environment["PYTHONPATH"] = os.pathsep.join([str(Path(__file__).parents[3]), *filter(None, sys.path)])
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "rollbook_core.reading.parsing.child", request],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=log,
        env=environment,
        # Ctrl-C is for the worker, which may want to finish the job.
        start_new_session=True,
    )


def _messages(child: subprocess.Popen[bytes], seconds: float) -> Iterator[Any]:
    """The child's lines of JSON, until it ends or runs out of time."""
    assert child.stdout
    deadline = time.monotonic() + seconds
    pending = bytearray()
    with selectors.DefaultSelector() as selector:
        selector.register(child.stdout, selectors.EVENT_READ)
        while (left := deadline - time.monotonic()) > 0 and selector.select(left):
            data = os.read(child.stdout.fileno(), 1 << 16)
            if not data:
                return
            pending += data
            if b"\n" in data:
                *lines, pending = pending.split(b"\n")
                yield from map(json.loads, lines)
    raise too_large(f"Reading the file takes more than {seconds:g} seconds")


def _last_words(log: IO[bytes]) -> str:
    log.seek(max(os.fstat(log.fileno()).st_size - 4096, 0))
    return log.read().decode(errors="replace")


def _cause_of_death(status: int, last_words: str, out_of_memory: Unreadable) -> Exception:
    # Native libraries abort or trap when they are refused memory.
    if -status in (signal.SIGABRT, signal.SIGTRAP, signal.SIGILL) or "allocate memory" in last_words:
        return out_of_memory
    if -status in (signal.SIGSEGV, signal.SIGBUS, signal.SIGFPE):
        return damaged()
    return ParserFailed(f"The parser ended with status {status}. {last_words}".strip())
