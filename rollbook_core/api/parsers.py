from collections.abc import Iterable, Mapping
from typing import IO, Any

from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request

from rollbook_core.base.bodies import oversized_body
from rollbook_core.base.limits import limits
from rollbook_core.base.strict_json import load_json


def read_body(request: Request) -> bytes:
    """An oversized body is refused by its declared length, unread."""
    length = str(request.META.get("CONTENT_LENGTH", ""))
    if length.isdecimal() and int(length) > limits().body_bytes:
        raise oversized_body()
    return request.read()


class JsonParser(BaseParser):
    media_type = "application/json"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        assert parser_context is not None
        # A chunked body shows that it is empty only when it is read.
        return load_json(read_body(parser_context["request"]) or b"{}")


class AlwaysAnswer(DefaultContentNegotiation):
    """Each route has one format, so `Accept` chooses nothing, and `?format=` is left to the route."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type
