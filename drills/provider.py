"""A scripted OpenAI-compatible provider, which can be made to hang."""

import json
import random
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, cast

from drills.processes import LOOPBACK

DIMENSIONS = 16
LONGEST_HANG_SECONDS = 120


@dataclass
class Hang:
    """Requests that hold the `word` get no answer. `chats` has the API key of each such request to the chat model."""

    word: str
    chats: list[str] = field(default_factory=list)
    embeddings: int = 0
    over: threading.Event = field(default_factory=threading.Event)


class Provider(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self) -> None:
        super().__init__((LOOPBACK, 0), _Handler)
        self.host = f"{LOOPBACK}:{self.server_port}"
        self.base_url = f"http://{self.host}/v1"
        self.hang: Hang | None = None
        threading.Thread(target=self.serve_forever, daemon=True).start()

    @contextmanager
    def hanging(self, word: str = "") -> Iterator[Hang]:
        self.hang = hang = Hang(word)
        try:
            yield hang
        finally:
            self.hang = None
            hang.over.set()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        with suppress(OSError, ValueError):  # The caller has given up, or was killed.
            text = self.rfile.read(int(self.headers["Content-Length"])).decode()
            request, embeds = json.loads(text), self.path.endswith("/embeddings")
            hang = cast(Provider, self.server).hang
            if hang and hang.word in text:
                if embeds:
                    hang.embeddings += 1
                else:
                    hang.chats.append(self.headers["Authorization"].removeprefix("Bearer "))
                hang.over.wait(LONGEST_HANG_SECONDS)
            body = json.dumps(_vectors(request) if embeds else _completion(request)).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _vectors(request: dict[str, Any]) -> dict[str, Any]:
    sources = map(random.Random, request["input"])
    return {"data": [{"index": n, "embedding": [s.gauss() for _ in range(DIMENSIONS)]} for n, s in enumerate(sources)]}


def _completion(request: dict[str, Any]) -> dict[str, Any]:
    """One answer for every question: keep each memory as it is, and a text holds no facts."""
    asked = re.findall(r'"id": "(m\d+)"', request["messages"][-1]["content"])
    content = json.dumps({"memories": [{"id": label} for label in asked], "facts": []})
    return {"choices": [{"message": {"role": "assistant", "content": content}, "finish_reason": "stop"}]}
