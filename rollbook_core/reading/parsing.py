"""Read a file in a process of its own, so that no file can hang a server or worker, crash it or use up its memory."""

import base64
import datetime
import json
import os
import selectors
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, Any, Literal

from django.conf import settings
from django.utils.module_loading import import_string

from rollbook_core.reading.documents.base import Block
from rollbook_core.reading.refusals import Unreadable, damaged, megabytes, too_large
from rollbook_core.reading.source import Source
from rollbook_core.reading.tables import Row, Table

# The parser handles strangers' files, so it inherits none of the server's secrets.
_INHERITED = (
    "PATH",
    "HOME",
    "TMPDIR",
    "LANG",
    "LC_ALL",
    "LC_CTYPE",
    "LD_LIBRARY_PATH",
    "PYTHONHOME",
    "TESSDATA_PREFIX",
)
# Roughly what a block takes in memory beside its text.
_BLOCK_BYTES = 200
# A request travels as an argument, whose length is limited.
_LONGEST_PASSAGE = 8_000
_TIMES: dict[str, Callable[[str], Any]] = {
    kind.__name__: kind.fromisoformat for kind in (datetime.date, datetime.datetime, datetime.time)
}


class ParserFailed(RuntimeError):
    """The parser could not start, or was stopped from outside. The file may be fine, so it is worth another try."""


@dataclass(frozen=True)
class Parsed:
    blocks: list[Block]
    title: str
    warnings: list[str]


@dataclass(frozen=True)
class ParsedTables:
    tables: list[Table]
    """At least one, and hidden sheets last."""
    doubts: list[str]
    """What the file's owner should know of how it was decoded."""


@dataclass(frozen=True)
class Caps:
    seconds: float
    memory_bytes: int

    @classmethod
    def configured(cls) -> "Caps":
        return cls(settings.PARSE_SECONDS, settings.PARSE_MEMORY_BYTES)

    def out_of_memory(self) -> Unreadable:
        return too_large(f"Reading the file takes more than {megabytes(self.memory_bytes)} of memory")


@dataclass(frozen=True)
class Links:
    kind: Literal["page", "unlisted", "sitemap", "sitemaps"]
    """`unlisted` has no text or asks not to be indexed, and `sitemaps` is an index of them."""
    urls: list[str]
    digest: str


def parse_document(
    source: Source,
    caps: Caps,
    on_progress: Callable[[float], None] = lambda share: None,
    on_ocr: Callable[[int, int], None] = lambda page, pages: None,
) -> Parsed:
    """Read a file as blocks of text, or raise `Unreadable`.

    `on_progress` is called in this thread with a rising share from 0 to 1, at most once a percent, and `on_ocr` before
    each scanned page. If they raise, parsing stops.
    """
    blocks: list[Block] = []
    held, reported = 0, 0.0
    with closing(_answers({"read": "document"}, source, caps)) as answers:
        while True:
            match next(answers):
                case ["block", text, *place]:
                    blocks.append(Block(text, *place))
                    # A small file can repeat one long value without end, and the text piles up here.
                    held += sys.getsizeof(text) + _BLOCK_BYTES
                    if held > caps.memory_bytes:
                        raise caps.out_of_memory()
                case ["progress", share] if share > reported:
                    on_progress(reported := share)
                case ["ocr", page, pages]:
                    on_ocr(page, pages)
                case ["again"]:
                    blocks, held = [], 0
                case ["done", title, warnings]:
                    return Parsed(blocks, title, warnings)


@contextmanager
def parse_tables(source: Source, caps: Caps, *, first_rows: int | None = None) -> Iterator[ParsedTables]:
    """Read a file as tables, or raise `Unreadable`. Their rows wait on disk until the block ends.

    With `first_rows`, the whole file is checked and counted, but each table gives only so many rows.
    """
    with tempfile.TemporaryFile() as spool:

        def rows(batches: list[tuple[int, int]]) -> Iterator[Row]:
            for offset, size in batches:
                for number, cells in json.loads(os.pread(spool.fileno(), size, offset)):
                    yield Row(number, [_TIMES[c["is"]](c["at"]) if isinstance(c, dict) else c for c in cells])

        parsed = ParsedTables([], [])
        batches: list[tuple[int, int]] = []
        for answer in _answers({"read": "tables", "first_rows": first_rows}, source, caps):
            match answer:
                case ["rows", batch]:
                    batches.append((spool.tell(), spool.write(batch.encode())))
                    if spool.tell() > source.limits.unpacked_bytes:
                        raise too_large(f"Its rows take more than {megabytes(source.limits.unpacked_bytes)}")
                case ["table", facts]:
                    parsed.tables.append(Table(**facts, rows=partial(rows, batches)))
                    batches = []
                case ["done", doubts]:
                    parsed.doubts.extend(doubts)
        spool.flush()
        yield parsed


def parse_links(source: Source, caps: Caps, url: str) -> Links:
    *_, (_, kind, urls, digest) = _answers({"read": "links", "url": url}, source, caps)
    return Links(kind, urls, digest)


def draw_page(source: Source, caps: Caps, page: int, passage: str) -> bytes:
    """A PNG of one page of a PDF or a picture, with the passage marked."""
    task = {"read": "page", "page": page, "passage": passage[:_LONGEST_PASSAGE]}
    *_, (_, picture) = _answers(task, source, caps)
    return base64.b64decode(picture)


def _answers(task: dict[str, Any], source: Source, caps: Caps) -> Generator[Any, None, None]:
    """The child's messages, up to and with `done`. After `again`, they start from the beginning."""
    if source.path.stat().st_size > source.limits.upload_bytes:
        raise too_large(f"The file is larger than {megabytes(source.limits.upload_bytes)}")
    request = task | asdict(caps) | {"source": asdict(source) | {"path": str(source.path.resolve())}}
    with tempfile.TemporaryFile() as log, _start(json.dumps(request), log) as child:
        try:
            for message in _messages(child, caps.seconds):
                match message:
                    case ["unreadable", code, detail]:
                        raise Unreadable(code, detail) from ParserFailed(_last_words(log))
                    case ["out_of_memory"]:
                        raise caps.out_of_memory()
                    case ["ocr_wanted"]:
                        yield ["again"]
                        yield from _answers(task, replace(source, ocr=import_string(settings.FIND_OCR)()), caps)
                        return
                yield message
                if message[0] == "done":
                    return
            raise _cause_of_death(child.wait(), _last_words(log), caps.out_of_memory())
        finally:
            # Tesseract may be running under it.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)


def _start(request: str, log: IO[bytes]) -> subprocess.Popen[bytes]:
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    # An editable install finds this package by a hook, not by `sys.path`.
    environment["PYTHONPATH"] = os.pathsep.join([str(Path(__file__).parents[2]), *filter(None, sys.path)])
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "rollbook_core.reading.child", request],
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
