"""Every connection here goes to a loopback server that the test starts."""

import gzip
import io
import socket
import ssl
from itertools import repeat

import openai
import pytest

from rollbook_core.base.outbound import Download, OutboundError, fetch, guarded_client
from tests.certificates import self_signed
from tests.loopback import LoopbackServer, Reply


@pytest.fixture
def server():
    with LoopbackServer() as server:
        yield server


@pytest.fixture
def other():
    with LoopbackServer() as server:
        yield server


@pytest.fixture
def lookups(monkeypatch):
    """Resolve wiki.test to loopback and no other name, and record what was asked."""
    asked = []
    resolve = socket.getaddrinfo

    def getaddrinfo(host, *arguments, **options):
        asked.append(host)
        if host not in ("wiki.test", "127.0.0.1"):
            raise socket.gaierror("unknown name")
        return resolve("127.0.0.1", *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    return asked


def download(server, url, **options):
    file = io.BytesIO()
    return fetch(url, into=file, **{"allowed_hosts": [server.host]} | options), file.getvalue()


def failure(server, url, **options):
    with pytest.raises(OutboundError) as refusal:
        download(server, url, **options)
    return refusal.value


def test_a_download_follows_redirects_and_describes_what_it_got(server):
    headers = {"Content-Type": "Text/CSV; charset=GBK", "Content-Encoding": "gzip"}
    final = server.script("/files/b%E1%BA%A3ng.csv", Reply(gzip.compress(b"a,b"), headers=headers))
    start = server.script("/", Reply.redirect("/files/b%E1%BA%A3ng.csv"))
    assert download(server, start) == (Download(final, "text/csv", "gbk", "bảng.csv", 3), b"a,b")


@pytest.mark.parametrize(
    ("disposition", "name"),
    [
        ('attachment; filename="price list.pdf"', "price list.pdf"),
        ("attachment; filename=a.pdf; filename*=UTF-8''%E5%AE%A2%E6%88%B7.pdf", "客户.pdf"),
        ('attachment; filename="../../notes.txt"', "notes.txt"),
        ("attachment; filename*=UTF-8''a%00%0Ab.txt", "ab.txt"),
        ("attachment; filename*", "page"),
        ("inline", "page"),
    ],
)
def test_the_file_name_is_a_plain_name(server, disposition, name):
    url = server.script("/page", Reply(headers={"Content-Disposition": disposition}))
    assert download(server, url)[0].file_name == name


def test_a_private_server_is_not_called_directly_or_through_a_redirect(server, other):
    assert failure(server, other.url()).code == "private_address"
    assert failure(server, server.script("/", Reply.redirect(other.url()))).code == "private_address"
    assert other.requests == []


def test_a_name_is_judged_by_the_address_it_has_when_connecting(server, other, lookups):
    url = f"http://wiki.test:{other.port}/"
    assert failure(server, url).code == "private_address"
    assert failure(server, server.script("/", Reply.redirect(url))).code == "private_address"
    assert other.requests == []


def test_an_allowed_name_is_looked_up_once_and_sent_as_the_host(server, lookups):
    server.script("/", Reply("hello"))
    assert download(server, f"http://wiki.test:{server.port}/", allowed_hosts=["wiki.test"])[1] == b"hello"
    assert lookups.count("wiki.test") == 1
    assert server.requests[0].headers["Host"] == f"wiki.test:{server.port}"


def test_an_unknown_name_is_unreachable(server, lookups):
    error = failure(server, "http://unknown.test/")
    assert (error.code, error.retryable) == ("unreachable", True)
    assert "unknown.test" in error.detail


def test_a_proxy_in_the_environment_is_not_used(server, other, monkeypatch):
    for name in ("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, other.url())
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert download(server, server.script("/", Reply("direct")), allowed_hosts=["127.0.0.1"])[1] == b"direct"
    assert other.requests == []


def test_a_redirect_may_not_change_to_another_scheme(server):
    assert failure(server, server.script("/", Reply.redirect(f"ftp://{server.host}/"))).code == "invalid_url"


def test_redirects_are_capped(server):
    assert failure(server, server.script("/", Reply.redirect("/")), max_redirects=3).code == "too_many_redirects"
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    "reply",
    [
        Reply(headers={"Content-Length": "20000"}),
        Reply(repeat(bytes(1_000))),
        Reply(gzip.compress(bytes(1_000_000)), headers={"Content-Encoding": "gzip"}),
        Reply.redirect("/next", body=repeat(bytes(1_000))),
    ],
    ids=["announced", "endless", "compressed", "body of a redirect"],
)
def test_size_is_capped(server, reply):
    assert failure(server, server.script("/", reply), max_bytes=10_000).code == "too_large"


@pytest.mark.slow
@pytest.mark.parametrize(
    "reply",
    [
        Reply(delay=30),
        Reply(repeat(b"a"), pause=0.02),
        Reply([b"HTTP/1.1 200 OK\r\nSlow: ", *[b"a"] * 1_000], pause=0.02, raw=True),
        Reply.redirect("/", delay=0.1),
    ],
    ids=["silent", "dripping body", "dripping headers", "slow redirects"],
)
def test_total_time_is_capped(server, reply):
    assert failure(server, server.script("/", reply), max_seconds=0.3).code == "timeout"


@pytest.mark.parametrize(
    ("reply", "code", "retryable"),
    [
        (Reply(status=404), "http_error", False),
        (Reply(status=503), "http_error", True),
        (Reply("cut", headers={"Content-Length": "100"}), "bad_response", True),
        (Reply("no gzip", headers={"Content-Encoding": "gzip"}), "bad_response", True),
        (Reply("no HTTP\r\n\r\n", raw=True), "bad_response", True),
    ],
)
def test_a_failure_says_whether_to_try_again(server, reply, code, retryable):
    error = failure(server, server.script("/", reply))
    assert (error.code, error.retryable) == (code, retryable)


def test_a_certificate_is_checked_against_the_name_not_the_address(tmp_path, monkeypatch, lookups):
    path = self_signed(tmp_path / "wiki.pem", "wiki.test")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(path)
    monkeypatch.setenv("SSL_CERT_FILE", str(path))
    with LoopbackServer(tls=tls) as server:
        by_address = server.script("/", Reply("secure"))
        assert download(server, f"https://wiki.test:{server.port}/", allowed_hosts=["wiki.test"])[1] == b"secure"
        assert "certificate" in failure(server, by_address).detail


@pytest.mark.slow
def test_the_openai_client_works_through_it_with_a_new_deadline_for_each_call(server, other):
    answer = Reply.json({"data": [{"id": "small"}]}, delay=0.4)
    server.script("/models", answer, answer, answer, Reply(repeat(b" "), pause=0.02))
    with guarded_client(allowed_hosts=[server.host], max_seconds=1) as http_client:
        client = openai.OpenAI(base_url=server.url(), api_key="key", http_client=http_client, max_retries=0)
        assert [client.models.list().data[0].id for _ in range(3)] == ["small"] * 3
        with pytest.raises(openai.APITimeoutError):
            client.models.list()
        with pytest.raises(OutboundError, match="not a public address"):
            client.with_options(base_url=other.url()).models.list()
    assert other.requests == []
