"""What mem0's clients send, and what they expect back."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from rest_framework.exceptions import ValidationError

from memory_app.mem0.scopes import ANY, IDS, ids_of
from memory_app.models import Memory, MemoryVersion
from rollbook_core.api.fields import Flag, Input, Integer, Items, JsonObject, Label, Limit, Number, Text, Time, Until


class Options(Input):
    null_is_missing = True

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping):
            # An option that is switched off asks for nothing.
            data = {
                name: value
                for name, value in data.items()
                if name in self.fields or value not in (None, False, "false")
            }
            if unknown := [name for name in data if name not in self.fields]:
                takes = ", ".join(self.fields) or "no options"
                raise ValidationError(
                    {unknown[0]: [f"Rollbook does not support this option. This call takes {takes}."]}
                )
        return super().to_internal_value(data)


class Moment(Time):
    """Also in seconds since 1970."""

    def to_internal_value(self, value: Any) -> datetime:
        if type(value) not in (int, float):
            return super().to_internal_value(value)
        try:
            return datetime.fromtimestamp(value, UTC)
        except (ValueError, OverflowError, OSError):
            raise ValidationError("Give seconds since 1970, not milliseconds.") from None


class Ids(Options):
    user_id = Text(required=False)
    agent_id = Text(required=False)
    app_id = Text(required=False)
    run_id = Text(required=False)


class _Formats(Options):
    """Options that choose among mem0's own formats and engines, of which we have one each."""

    version = Text(required=False)
    output_format = Text(required=False)
    source = Text(required=False)


class Said(Options):
    role = Text(default="user")
    content = Text(default="", allow_blank=True, error_messages={"invalid": "Rollbook takes only text here."})
    name = Text(default="", allow_blank=True)


class Addition(Ids, _Formats):
    messages = Items(child=Said(), allow_empty=False)
    filters = Ids(required=False)
    metadata = JsonObject(required=False)
    infer = Flag(default=True)
    async_mode = Flag(required=False)
    timestamp = Moment(required=False)
    expiration_date = Until(required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        attrs["ids"] = attrs.get("filters", {}) | {name: attrs[name] for name in IDS if name in attrs}
        if not attrs["ids"] or ANY in attrs["ids"].values():
            raise ValidationError(f"Name whose memory this is, by one of {', '.join(IDS)}.")
        return attrs


class _Reading(_Formats):
    filters = JsonObject(default=dict)
    categories = Items(child=Label(), required=False)
    latest_only = Flag(required=False)

    def get_fields(self) -> dict[str, Any]:
        """A serializer cannot declare a field named `fields`."""
        return super().get_fields() | {"fields": Items(child=Text(), required=False)}


class Search(_Reading):
    query = Text()
    metadata = JsonObject(required=False)
    top_k = Limit(default=10)
    threshold = Number(default=0, min_value=0, max_value=1)
    rerank = Flag(required=False)
    keyword_search = Flag(required=False)


class Listing(_Reading):
    start_date = Text(required=False)
    end_date = Text(required=False)


class Page(Options):
    page = Integer(default=1, min_value=1, max_value=10**7)
    page_size = Limit(required=False)


class Deletion(Ids):
    filters = Text(required=False)


class Edit(Options):
    null_is_missing = False

    text = Text(required=False)
    metadata = JsonObject(required=False)
    timestamp = Moment(required=False)
    expiration_date = Until(required=False, allow_null=True)


class _Named(Options):
    memory_id = Text()


class _NamedEdit(Edit):
    memory_id = Text()


class Edits(Options):
    memories = Items(child=_NamedEdit(), allow_empty=False)


class Names(Options):
    memories = Items(child=_Named(), allow_empty=False)


def shown(root: str, memory: Memory) -> dict[str, Any]:
    return {
        "id": memory.public_id,
        "memory": memory.content,
        **dict.fromkeys(IDS),
        **ids_of(root, memory.scope),
        "metadata": memory.metadata,
        "categories": memory.categories,
        "created_at": memory.observed_at,
        "updated_at": memory.updated_at,
        "expiration_date": memory.expires_at and memory.expires_at.date(),
    }


def changes(root: str, memory: Memory, versions: Iterable[MemoryVersion]) -> Iterator[dict[str, Any]]:
    """Of the versions, oldest first, those that changed what mem0 shows."""
    old, before = None, None
    for version in versions:
        state = version.state
        new = state["content"] if state["status"] == Memory.Status.ACTIVE else None
        if new != old or (new and state["metadata"] != before):
            yield {
                "id": f"{memory.public_id}@{version.version}",
                "memory_id": memory.public_id,
                "event": "ADD" if old is None else "DELETE" if new is None else "UPDATE",
                "old_memory": old,
                "new_memory": new,
                "input": [],
                **ids_of(root, state["scope"]),
                "metadata": state["metadata"],
                "categories": state["categories"],
                "created_at": version.at,
                "updated_at": version.at,
            }
        old, before = new, state["metadata"]
