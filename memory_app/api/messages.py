"""A message as callers send it: in Rollbook's own shape, or as OpenAI's and Anthropic's libraries have it."""

from collections.abc import Mapping
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import ValidationError

from memory_app.models import side_of
from memory_app.services.sessions.saving import NewMessage
from rollbook_core.api.fields import Input, JsonObject, OptionalText, Text, Time
from rollbook_core.base.limits import limits
from rollbook_core.base.text import json_bytes

OWN_FIELDS = ("metadata", "item", "observed_at")
FRAMEWORK_FIELDS = (
    *("tool_calls", "tool_call_id", "function_call", "refusal", "annotations", "audio"),
    *("reasoning", "reasoning_content", "cache_control"),
)
"""What a message of a chat API may have beside its role, content and name."""
TEXT_PARTS = {None: "text", "text": "text", "input_text": "text", "output_text": "text", "refusal": "refusal"}
"""By a part's type, the field that holds what was said."""
LONGEST_INLINE = 100_000

_PART = {"oneOf": [{"type": "string"}, {"type": "object", "additionalProperties": {}}]}


@extend_schema_field({"oneOf": [{"type": "string"}, {"type": "array", "items": _PART}]})
class Content(serializers.JSONField):
    def to_internal_value(self, data: Any) -> Any:
        """The text alone, without pictures, thinking or tool traffic."""
        if isinstance(data, str):
            return data
        if not isinstance(data, list) or not all(isinstance(part, str | dict) for part in data):
            raise ValidationError("Give a string, or a list of content parts.")
        return "\n".join(filter(None, map(_text_of, data)))


def _text_of(part: str | dict[str, Any]) -> str:
    if isinstance(part, str):
        return part
    kind = part.get("type")
    if not isinstance(kind, str | None):
        raise ValidationError("The `type` of a content part is a string.")
    text = part.get(TEXT_PARTS[kind], None if kind else "") if kind in TEXT_PARTS else ""
    if not isinstance(text, str):
        raise ValidationError(f"A text part needs a string as its `{TEXT_PARTS[kind]}`.")
    return text


class MessageInput(Input):
    role = Text(required=False, help_text="Such as `user`, `assistant` or `tool`. Only one with a `type` goes without.")
    content = Content(required=False, allow_null=True, help_text="A string, or a list of content parts.")
    name = OptionalText(help_text="Who spoke.")
    observed_at = Time(required=False, allow_null=True, help_text="When it was said. The default is now.")
    metadata = JsonObject(required=False)
    item = serializers.JSONField(required=False, allow_null=True, help_text="Opaque JSON, kept for a framework.")
    type = OptionalText(help_text="Marks an item or a whole answer of a provider's API, which may have any fields.")

    def get_fields(self) -> dict[str, Any]:
        theirs = {name: serializers.JSONField(required=False, allow_null=True) for name in FRAMEWORK_FIELDS}
        return super().get_fields() | theirs

    def to_internal_value(self, data: Any) -> NewMessage:
        typed = isinstance(data, Mapping) and data.get("type")
        given = super().to_internal_value({name: data[name] for name in data if name in self.fields} if typed else data)
        role = given.get("role") or (given["type"] if typed and typed != "message" else None)
        if not role:
            raise ValidationError({"role": ["This field is required."]})
        refusal = data.get("refusal")
        content = given.get("content") or (refusal if isinstance(refusal, str) else "")
        item = given.get("item")
        if typed or isinstance(data.get("content"), list) or any(data.get(name) for name in FRAMEWORK_FIELDS):
            if item is not None:
                raise ValidationError({"item": ["A message in a framework's shape is its own item. Leave this out."]})
            item = {name: value for name, value in data.items() if name not in OWN_FIELDS}
            item = item if json_bytes(item) <= limits().value_bytes else _without_bulk(item)
            if "role" not in given or data.get("tool_call_id") or not side_of(role):
                # Nobody said this. Only a tool's own message shows its text, and its item has what does not fit.
                content = "" if side_of(role) else content[: limits().content_characters]
        name, metadata = given.get("name", ""), given.get("metadata", {})
        return NewMessage(role, content, name, metadata, item, given.get("observed_at"))


def _without_bulk(value: Any) -> Any:
    """A photo that is sent inline must not cost the words beside it."""
    if isinstance(value, dict):
        return {name: _without_bulk(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [_without_bulk(inner) for inner in value]
    too_long = isinstance(value, str) and len(value) > LONGEST_INLINE
    return f"[{len(value):,} characters left out]" if too_long else value
