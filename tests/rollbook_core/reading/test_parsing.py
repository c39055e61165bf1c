import os
import signal
import subprocess
import sys
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from datetime import time as clock
from pathlib import Path

import pytest

from rollbook_core.base.limits import MB, Limits
from rollbook_core.reading import parsing
from rollbook_core.reading.documents.base import Block
from rollbook_core.reading.parsing import Caps, Parsed, ParserFailed, parse_document, parse_tables
from rollbook_core.reading.refusals import Unreadable
from rollbook_core.reading.source import Source
from tests.rollbook_core.reading import files

CAPS = {"limits": Limits(), "seconds": 60, "memory_bytes": 500 * MB}
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's caps and /proc")


@pytest.fixture
def upload(tmp_path):
    def upload(content):
        (tmp_path / "upload").write_bytes(content)
        return tmp_path / "upload"

    return upload


@pytest.fixture
def endless(tmp_path):
    """A pipe that nobody writes to, so that reading it never ends."""
    os.mkfifo(tmp_path / "pipe")
    return tmp_path / "pipe"


@pytest.fixture
def children(monkeypatch):
    started, start = [], parsing._start
    monkeypatch.setattr(parsing, "_start", lambda *arguments: started.append(start(*arguments)) or started[-1])
    return started


def parse(path, name, *, limits, seconds, memory_bytes, on_progress=lambda share: None):
    return parse_document(Source(path, name, limits), Caps(seconds, memory_bytes), on_progress)


def tables(path, *, memory_bytes=500 * MB, first_rows=None, **limits):
    return parse_tables(Source(path, "upload", Limits(**limits)), Caps(60, memory_bytes), first_rows=first_rows)


def refusal(path, name="upload", **caps):
    with pytest.raises(Unreadable) as caught:
        parse(path, name, **CAPS | caps)
    return caught.value


def eventually(condition):
    deadline = time.monotonic() + 30
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


@pytest.mark.slow
def test_a_worker_thread_gets_blocks_title_warnings_and_progress(upload):
    path, shares = upload(files.pdf("One.", files.scan, title="Sổ tay")), []
    with ThreadPoolExecutor() as pool:
        parsed = pool.submit(parse, path, "a.pdf", **CAPS, on_progress=shares.append).result()
    assert parsed == Parsed([Block("One.", page=1)], "Sổ tay", parsed.warnings)
    assert "page 2" in parsed.warnings[0]
    assert shares == [0.5, 1]


def test_a_workbook_is_read_under_the_given_limits(upload):
    path = upload(files.workbook(Sheet=[["Item"], ["Bolt"]]))
    assert parse(path, "a.xlsx", **CAPS).blocks == [Block("Item: Bolt", "row", None, "Sheet, row 2")]
    assert refusal(path, limits=Limits(unpacked_bytes=100)).code == "too_large"
    assert refusal(path, limits=Limits(upload_bytes=100)).code == "too_large"


def test_a_lone_surrogate_cannot_reach_the_database(upload):
    (block,) = parse(upload(b'[{"a": "x\\ud800y"}]'), "a.json", **CAPS).blocks
    assert block.text == "a: x\ufffdy"


@pytest.mark.parametrize(
    "build",
    [
        lambda: files.word("Hello")[:5000],
        lambda: files.zipped(files.unzipped(files.word("Hello")) | {"word/document.xml": "<document><p>"}),
        lambda: files.compound_file("Workbook")[:600],
    ],
    ids=["cut zip", "cut xml", "cut xls"],
)
def test_whatever_a_library_raises_the_file_is_damaged(upload, build):
    assert refusal(upload(build())).code == "damaged"


def test_a_parser_that_takes_too_long_is_killed(endless, children):
    error = refusal(endless, seconds=0.5)
    assert (error.code, "0.5 seconds" in error.detail) == ("too_large", True)
    assert children[0].returncode == -signal.SIGKILL


@linux_only
def test_a_file_that_takes_too_much_memory_is_too_large(upload):
    body = b"<document>" + b"<p/>" * 3_000_000 + b"</document>"
    path = upload(files.zipped(files.unzipped(files.word()) | {"word/document.xml": body}))
    error = refusal(path, memory_bytes=150 * MB)
    assert (error.code, "150 MB of memory" in error.detail) == ("too_large", True)


@pytest.mark.slow
def test_text_that_multiplies_counts_against_the_cap_on_memory(upload):
    path = upload("a📦".encode() + b"a" * 200_000 + b"\n" + b"1\n" * 2_000)
    assert "of memory" in refusal(path, "a.csv", memory_bytes=100 * MB).detail


def test_an_error_in_the_progress_callback_stops_the_parser(upload, children):
    with pytest.raises(ZeroDivisionError):
        parse(upload(b"Hello"), "a.txt", **CAPS, on_progress=lambda share: 1 / 0)
    assert children[0].returncode is not None


@pytest.mark.parametrize(("stop", "error"), [(signal.SIGTERM, ParserFailed), (signal.SIGSEGV, Unreadable)])
def test_a_crash_is_blamed_on_the_file_and_a_stop_from_outside_is_not(endless, children, stop, error):
    with ThreadPoolExecutor() as pool:
        result = pool.submit(parse, endless, "a.txt", **CAPS)
        eventually(lambda: children)[0].send_signal(stop)
        assert type(result.exception()) is error


@linux_only
def test_the_parser_gets_no_secrets_and_dies_with_its_parent(endless):
    script = (
        "import sys, pathlib; from rollbook_core.reading import parsing; from rollbook_core.base.limits import Limits\n"
        "start = parsing._start\n"
        "parsing._start = lambda *given: print((child := start(*given)).pid, flush=True) or child\n"
        "parsing.parse_document(parsing.Source(pathlib.Path(sys.argv[1]), 'a', Limits()), parsing.Caps(60, 2**29))"
    )
    environment = os.environ | {"DATABASE_URL": "marker", "PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen([sys.executable, "-c", script, endless], stdout=subprocess.PIPE, env=environment) as parent:
        child = Path(f"/proc/{int(parent.stdout.readline())}")
        # Opening the pipe returns once the parser is reading it.
        with endless.open("wb"):
            variables = (child / "environ").read_bytes()
            parent.kill()
            eventually(lambda: has_ended(child))
    assert b"marker" not in variables


def has_ended(process):
    try:
        return "zombie" in (process / "status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return True


def test_cells_keep_their_types_on_the_way_from_the_parser(upload):
    cells = ["Huế", 7, 1.5, True, date(2024, 3, 1), datetime.fromisoformat("2024-03-01T09:30"), clock(9, 30)]
    with tables(upload(files.workbook(A=[list("abcdefg"), cells], B=[["n"], [1], [2]])), first_rows=1) as parsed:
        first, second = parsed.tables
        assert list(first.rows()) == list(first.rows()) == [(2, cells)]
        assert (second.sheet, second.row_count, list(second.rows())) == ("B", 2, [(2, [1])])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("start", "line", "end"),
    [
        ("id,note\n", "1,%s\n", ""),
        ("", '{"id": 1, "note": "%s"}\n', ""),
        ("[", '{"id": 1, "note": "%s"},', "]"),
        ('{"rows": [', '{"id": 1, "note": "%s"},', '{"id": 2}]}'),
    ],
    ids=["csv", "json lines", "json array", "json object"],
)
def test_the_callers_memory_does_not_grow_with_a_table(upload, start, line, end):
    path = upload((start + line % ("words " * 150) * 5_000 + end).encode())
    tracemalloc.start()
    try:
        with tables(path) as parsed:
            assert sum(1 for _ in parsed.tables[0].rows()) == parsed.tables[0].row_count >= 5_000
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 4
    finally:
        tracemalloc.stop()


@pytest.mark.slow
@linux_only
@pytest.mark.parametrize(
    ("content", "caps", "cause"),
    [
        (b'{"rows": [' + b'{"a":1},' * 1_000_000 + b"{}]}", {"memory_bytes": 150 * MB}, "150 MB of memory"),
        (b"a\n" + b"x" * 2_000, {"body_bytes": 1_000}, "Row 2 is larger"),
        (b"a\n" + b"x\n" * 2_000, {"unpacked_bytes": 1_000}, "rows take more"),
    ],
    ids=["memory", "row", "disk"],
)
def test_tables_are_read_under_caps(upload, content, caps, cause):
    with pytest.raises(Unreadable, match=cause), tables(upload(content), **caps):
        pass
