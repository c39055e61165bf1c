from collections.abc import Iterable, Mapping
from typing import IO, Any

from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request

from rollbook_core.base.errors import TooLarge
from rollbook_core.base.limits import limits
from rollbook_core.base.strict_json import load_json


def read_body(stream: IO[Any] | Request) -> bytes:
    most = limits().body_bytes
    body: bytes = stream.read(most + 1)
    if len(body) > most:
        raise TooLarge(f"A JSON body has at most {most:,} bytes. Split it into several requests.")
    return body


class JsonParser(BaseParser):
    media_type = "application/json"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        return load_json(read_body(stream))


class AlwaysAnswer(DefaultContentNegotiation):
    """Each route has one format, so `Accept` chooses nothing, and `?format=` is left to the route."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type
