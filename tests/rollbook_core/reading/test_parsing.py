import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from rollbook_core.base.limits import MB, Limits
from rollbook_core.reading import parsing
from rollbook_core.reading.parsing import Block, Parsed, ParserFailed, Unreadable, parse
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
        "import sys, pathlib; from knowledge_app import parsing; from rollbook_core.base.limits import Limits\n"
        "start = parsing._start\n"
        "parsing._start = lambda *given: print((child := start(*given)).pid, flush=True) or child\n"
        "parsing.parse(pathlib.Path(sys.argv[1]), 'a', limits=Limits(), seconds=60, memory_bytes=2**29)"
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
