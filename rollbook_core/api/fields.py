"""Serializers and fields that refuse what they do not understand, where DRF's own would coerce or ignore it."""

import unicodedata
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, date, datetime, time
from functools import cached_property
from typing import IO, Any

from django.core.exceptions import ValidationError as DjangoValidationError
from pydantic_core import to_json
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.fields import get_error_detail
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer, JSONRenderer
from rest_framework.request import Request

from rollbook_core.base.bodies import oversized_body
from rollbook_core.base.errors import Invalid
from rollbook_core.base.filters import OPERATORS, Comparison, parse_filter
from rollbook_core.base.limits import Limits, limits
from rollbook_core.base.paging import DEFAULT_LIMIT
from rollbook_core.base.text import load_json
from rollbook_core.tenants.scopes import clean_scope


class Input(serializers.Serializer[Any]):
    # A request's body or query string. A docstring would describe every subclass in the schema.

    null_is_missing = False

    def to_internal_value(self, data: Any) -> Any:
        if self.null_is_missing and isinstance(data, Mapping):
            optional = {name for name, field in self.fields.items() if not field.required}
            data = {name: value for name, value in data.items() if value is not None or name not in optional}
        if isinstance(data, Mapping) and (unknown := [name for name in data if name not in self.fields]):
            known = f"The fields are: {', '.join(self.fields)}." if self.fields else "This route takes none."
            raise ValidationError({name: [f"Unknown field. {known}"] for name in unknown[:10]})
        return self._read_fields(data) if type(data) is dict else super().to_internal_value(data)

    def _read_fields(self, data: dict[str, Any]) -> dict[str, Any]:
        """What DRF does, but that it raises an exception to pass over each field that is left out."""
        values, errors = dict[str, Any](), dict[str, Any]()
        for name, field, optional, check in self._checks:
            if name in data or not optional:
                try:
                    value = field.run_validation(data.get(name, serializers.empty))
                    self.set_value(values, field.source_attrs, check(value) if check else value)
                except ValidationError as error:
                    errors[name] = error.detail
                except DjangoValidationError as error:
                    errors[name] = get_error_detail(error)
        if errors:
            raise ValidationError(errors)
        return values

    @cached_property
    def _checks(self) -> list[tuple[str, Any, bool, Callable[[Any], Any] | None]]:
        return [
            (
                name,
                each,
                not each.required and each.default is serializers.empty,
                getattr(self, f"validate_{name}", None),
            )
            for name, each in self.fields.items()
        ]


class Output(serializers.Serializer[Any]):
    pass


class Text(serializers.CharField):
    """A JSON string, kept as it is."""

    def __init__(self, **options: Any) -> None:
        super().__init__(trim_whitespace=False, **options)
        # The parser has already looked for NUL and surrogates, much faster than these validators do.
        self.validators = self.validators[:-2]

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            self.fail("invalid")
        if len(data) > (most := self.most_characters()):
            raise ValidationError(f"This has {len(data):,} characters, and may have at most {most:,}.")
        if not self.allow_blank and not data.strip():
            self.fail("blank")
        return data

    def most_characters(self) -> int:
        """Services know each field's own limit. This one also holds for a text that is only looked for."""
        return self.max_length or max(limits().content_characters, Limits.content_characters)


class LongText(Text):
    """A whole document, which only the size of the body limits."""

    def most_characters(self) -> int:
        return limits().body_bytes


class OptionalText(Text):
    """Text that callers see as null when there is none, and that is stored as ''."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"required": False, "allow_null": True, "allow_blank": True, **options})

    def run_validation(self, data: Any = serializers.empty) -> Any:
        return super().run_validation(data) or ""

    def to_representation(self, value: str) -> Any:
        return value or None


class Label(Text):
    """A name to look for. Names are stored in NFC, however they were typed."""

    def to_internal_value(self, data: Any) -> str:
        return unicodedata.normalize("NFC", super().to_internal_value(data))


class Scope(Text):
    def to_internal_value(self, data: Any) -> str:
        try:
            return clean_scope(super().to_internal_value(data))
        except Invalid as problem:
            raise ValidationError(problem.errors["scope"]) from None


class Flag(serializers.BooleanField):
    def to_internal_value(self, data: Any) -> bool:
        if not isinstance(data, bool):
            self.fail("invalid")
        return data


class Number(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        if isinstance(data, bool | str):
            self.fail("invalid")
        return super().to_internal_value(data)


class Integer(serializers.IntegerField):
    def to_internal_value(self, data: Any) -> int:
        if isinstance(data, bool) or (isinstance(data, str) and not self.context.get("all_text")):
            self.fail("invalid")
        return super().to_internal_value(data)


class Time(serializers.DateTimeField):
    default_error_messages = {
        "invalid": "Give an RFC 3339 time, such as 2025-03-01T09:30:00Z. In a URL, write + as %2B.",
    }

    def default_timezone(self) -> Any:
        return UTC

    def to_representation(self, value: datetime) -> str:
        return value.isoformat().replace("+00:00", "Z")


class Until(Time):
    """The end of a span, which includes it. A bare day is included whole."""

    def to_internal_value(self, value: Any) -> datetime:
        try:
            return datetime.combine(date.fromisoformat(value), time.max, UTC)
        except (TypeError, ValueError):
            return super().to_internal_value(value)


class JsonObject(serializers.DictField):
    def to_internal_value(self, data: Any) -> dict[str, Any]:
        if not isinstance(data, dict):
            self.fail("not_a_dict", input_type=type(data).__name__)
        if not data and not self.allow_empty:
            self.fail("empty")
        return data

    def to_representation(self, value: dict[str, Any]) -> dict[str, Any]:
        return value


class Filter(JsonObject):
    operators: tuple[str, ...] = OPERATORS

    def to_internal_value(self, data: Any) -> tuple[Comparison, ...]:  # type: ignore[override]
        try:
            return parse_filter(super().to_internal_value(data), self.operators)
        except Invalid as problem:
            raise ValidationError(problem.errors["filter"]) from None


class Items(serializers.ListField):
    """A list whose length is checked before its items are, against the field of `Limits` that `limit` names."""

    def __init__(self, *, limit: str = "batch_items", **options: Any) -> None:
        super().__init__(**options)
        self.limit = limit

    @property
    def most(self) -> int:
        return int(getattr(limits(), self.limit))

    def to_internal_value(self, data: Any) -> list[Any]:
        if isinstance(data, list) and len(data) > self.most:
            raise ValidationError(f"This has {len(data):,} items, and may have at most {self.most:,}.")
        return super().to_internal_value(data)


class Limit(Integer):
    """How many results to give, up to `Limits.page_items`."""

    def to_internal_value(self, data: Any) -> int:
        value = super().to_internal_value(data)
        if not 1 <= value <= limits().page_items:
            raise ValidationError(f"Give a number from 1 to {limits().page_items}.")
        return value


class PageQuery(Input):
    limit = Limit(default=DEFAULT_LIMIT)
    cursor = Text(required=False, help_text="Taken from the `next` link of the page before.")


class NoticeOutput(Output):
    """Why an answer is poorer than it could be."""

    code = serializers.CharField()
    detail = serializers.CharField()


def read_body(request: Request) -> bytes:
    """An oversized body is refused by its declared length, unread."""
    length = str(request.META.get("CONTENT_LENGTH", ""))
    if length.isdecimal() and int(length) > limits().body_bytes:
        raise oversized_body()
    return request.read()


class PlainJsonRenderer(JSONRenderer):
    """Four times as fast, for a route whose answer holds only what JSON has."""

    def render(self, data: Any, *_: Any, **__: Any) -> bytes:
        return to_json(data, fallback=str)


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
