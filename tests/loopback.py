"""A scripted HTTP server on loopback.

with LoopbackServer() as server:
    server.script("/v1/embeddings", Reply(status=429), Reply.json({"data": []}))
    fetch(server.url("/v1/embeddings"), into=file, allowed_hosts=[server.host])
    assert len(server.requests) == 2
"""

import json
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Received:
    method: str
    path: str
    headers: Message
    body: bytes

    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    """A body that is no `bytes` or `str` goes out piece by piece, `pause` seconds apart, with no Content-Length.

    `delay` comes before the first byte. With `raw`, the body is the whole answer, status line and headers too.
    """

    body: bytes | str | Iterable[bytes] = b""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    delay: float = 0
    pause: float = 0
    raw: bool = False

    @classmethod
    def json(cls, value, *, headers=None, **options):
        return cls(json.dumps(value), headers={"Content-Type": "application/json"} | (headers or {}), **options)

    @classmethod
    def redirect(cls, location, *, status=302, **options):
        return cls(status=status, headers={"Location": location}, **options)


class LoopbackServer(ThreadingHTTPServer):
    """`host` is the entry for a list of allowed hosts, and `requests` holds what arrived, in order."""

    request_queue_size = 64

    def __init__(self, *, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.scheme = "https" if tls else "http"
        self.port = self.server_address[1]
        self.host = f"127.0.0.1:{self.port}"
        self.requests = []
        self.stopping = threading.Event()
        self._scripts = {}
        self._lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.stopping.set()
        self.shutdown()
        self.server_close()

    def url(self, path="/"):
        return f"{self.scheme}://{self.host}{path}"

    def script(self, path, *replies):
        """Answer `path` with each reply in turn, then keep to the last, and return its URL.

        A reply may be a function from `Received` to `Reply`. A path with no script gets 404.
        """
        with self._lock:
            self._scripts[path] = list(replies)
        return self.url(path)

    def reply_to(self, request):
        with self._lock:
            self.requests.append(request)
            replies = self._scripts.get(request.path.partition("?")[0], [Reply(status=404)])
            reply = replies.pop(0) if len(replies) > 1 else replies[0]
        return reply(request) if callable(reply) else reply


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError):  # Clients hang up on purpose.
            super().handle()

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server.reply_to(Received(self.command, self.path, self.headers, body))
        content = reply.body.encode() if isinstance(reply.body, str) else reply.body
        whole = isinstance(content, bytes)
        if self.server.stopping.wait(reply.delay):
            self.close_connection = True
            return
        if not reply.raw:
            self.send_response(reply.status)
            framing = {"Content-Length": str(len(content))} if whole else {"Connection": "close"}
            for name, value in (framing | reply.headers).items():
                self.send_header(name, value)
            self.end_headers()
        self.close_connection |= reply.raw or "Content-Length" in reply.headers
        for piece in [content] if whole else content:
            self.wfile.write(piece)
            if self.server.stopping.wait(reply.pause):
                return

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def log_message(self, *arguments):
        """Keep the output of tests quiet."""
