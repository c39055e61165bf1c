"""An OpenAI-compatible embeddings server on loopback, which answers from a cache so that the model costs no time."""

import base64
import json
import socket
import socketserver
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from benchmarks.peers.trial import MODEL
from rollbook_core.providers.embedding import Vectors

Embed = Callable[[Sequence[str]], Vectors]

_ROW = b'{"object":"embedding","index":%d,"embedding":%s}'
_ANSWER = b'{"object":"list","model":"%s","data":[%s],"usage":{"prompt_tokens":%d,"total_tokens":%d}}'
_HEAD = b"HTTP/1.1 %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"


class EmbeddingsServer(socketserver.ThreadingTCPServer):
    """`misses` counts the texts for which a request had to wait for the model, and `refusals` the bad requests."""

    daemon_threads = True
    request_queue_size = socket.SOMAXCONN

    def __init__(self, embed: Embed) -> None:
        super().__init__(("127.0.0.1", 0), _Connection)
        self.url = f"http://127.0.0.1:{self.server_address[1]}/v1"
        self.misses = 0
        self.refusals = 0
        self._embed = embed
        self._lock = threading.Lock()
        self._written: dict[str, dict[str, bytes]] = {}

    def warm(self, texts: Iterable[str]) -> int:
        """Embed the texts that are new, and give their number. White space means nothing to the model."""
        with self._lock:
            new = [text for text in dict.fromkeys(map(squeezed, texts)) if text not in self._written]
            for text, vector in zip(new, self._embed(new) if new else [], strict=True):
                self._written[text] = {
                    # Nine digits give a 32-bit number back exactly, so both forms are the same vector.
                    "float": f"[{','.join(f'{number:.9g}' for number in vector.tolist())}]".encode(),
                    "base64": b'"%s"' % base64.b64encode(vector.astype("<f4").tobytes()),
                }
            return len(new)

    def answer(self, request_line: bytes, body: bytes) -> tuple[bytes, bytes]:
        """A status and a body."""
        if not request_line.startswith(b"POST /v1/embeddings "):
            return self._refuse(b"404 Not Found", "Only POST /v1/embeddings is served.")
        try:
            request = json.loads(body)
            texts = [request["input"]] if isinstance(request["input"], str) else request["input"]
            texts = [squeezed(text) for text in texts]
        except (ValueError, LookupError, TypeError, AttributeError):
            return self._refuse(b"400 Bad Request", "Send JSON whose `input` is a text or a list of texts.")
        if missing := {text for text in texts if text not in self._written}:
            with self._lock:
                self.misses += len(missing)
            self.warm(texts)
        form = "base64" if request.get("encoding_format") == "base64" else "float"
        rows = b",".join(_ROW % (index, self._written[text][form]) for index, text in enumerate(texts))
        tokens = sum(map(len, texts)) // 4
        return b"200 OK", _ANSWER % (MODEL.encode(), rows, tokens, tokens)

    def _refuse(self, status: bytes, message: str) -> tuple[bytes, bytes]:
        with self._lock:
            self.refusals += 1
        return status, json.dumps({"error": {"message": message}}).encode()


class _Connection(socketserver.StreamRequestHandler):
    """Reads only the header that it needs, since `http.server` takes longer over them than we do over the answer."""

    server: EmbeddingsServer
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(ConnectionError):
            while request_line := self.rfile.readline():
                length = 0
                while header := self.rfile.readline().strip():
                    name, _, value = header.partition(b":")
                    if name.lower() == b"content-length":
                        length = int(value)
                status, body = self.server.answer(request_line, self.rfile.read(length))
                self.wfile.write(_HEAD % (status, len(body)) + body)


def squeezed(text: str) -> str:
    return " ".join(text.split())


@contextmanager
def serving(embed: Embed) -> Iterator[EmbeddingsServer]:
    with EmbeddingsServer(embed) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
