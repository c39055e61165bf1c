"""Serializers and fields that refuse what they do not understand, where DRF's own would coerce or ignore it."""

import unicodedata
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import ValidationError

from rollbook_core.base.errors import Invalid
from rollbook_core.base.filters import Comparison, parse_filter
from rollbook_core.base.limits import limits
from rollbook_core.base.paging import DEFAULT_LIMIT
from rollbook_core.tenants.scopes import clean_scope


class Input(serializers.Serializer[Any]):
    """A request's body or query string."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := [name for name in data if name not in self.fields]):
            known = f"The fields are: {', '.join(self.fields)}." if self.fields else "This route takes none."
            raise ValidationError({name: [f"Unknown field. {known}"] for name in unknown[:10]})
        return super().to_internal_value(data)


class Output(serializers.Serializer[Any]):
    """An answer."""


class Text(serializers.CharField):
    """A JSON string, kept as it is."""

    def __init__(self, **options: Any) -> None:
        super().__init__(trim_whitespace=False, **options)
        # The parser has already looked for NUL and surrogates, much faster than these validators do.
        self.validators = self.validators[:-2]

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            self.fail("invalid")
        if not self.allow_blank and not data.strip():
            self.fail("blank")
        return data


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
        if isinstance(data, bool | str):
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
    def to_internal_value(self, data: Any) -> tuple[Comparison, ...]:  # type: ignore[override]
        try:
            return parse_filter(super().to_internal_value(data))
        except Invalid as problem:
            raise ValidationError(problem.errors["filter"]) from None


class Items(serializers.ListField):
    """A list whose length is checked before its items are, against `Limits.batch_items`."""

    def to_internal_value(self, data: Any) -> list[Any]:
        if isinstance(data, list) and len(data) > limits().batch_items:
            self.fail("max_length", max_length=limits().batch_items)
        return super().to_internal_value(data)


@extend_schema_field({"type": "integer", "minimum": 1})
class Limit(serializers.IntegerField):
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
