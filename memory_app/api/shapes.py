"""A memory as the API takes it and gives it."""

from collections.abc import Iterable
from typing import Any, cast

from rest_framework import serializers

from memory_app.models import Memory
from memory_app.selectors.about import with_entities
from memory_app.services.fields import Fields
from memory_app.services.remember import Draft
from rollbook_core.api.fields import Flag, Input, Items, JsonObject, Number, OptionalText, Output, Scope, Text, Time
from rollbook_core.tenants.actors import Actor


class FieldsInput(Input):
    content = Text(required=False)
    scope = Scope(required=False)
    categories = Items(child=Text(), limit="categories", required=False)
    importance = Number(required=False, min_value=0, max_value=1)
    metadata = JsonObject(required=False)
    source = OptionalText(help_text="Where it came from, such as a ticket or a URL.")
    private = Flag(required=False, help_text="Only its author reads it, and tenant admins in the dashboard.")
    observed_at = Time(required=False, help_text="When it was said or true. The default is now.")
    expires_at = Time(required=False, allow_null=True)
    thread = OptionalText(help_text="Groups the turns of one conversation within a scope, in the order written.")
    speaker = OptionalText()
    fact = OptionalText(help_text="A name such as `plan`. Of the memories that share it, only the latest is active.")
    entities = Items(
        child=Text(), limit="links", required=False, help_text="The records that it is about, as `type/key`."
    )


class DraftInput(FieldsInput):
    content = Text()
    root = Scope(required=False, help_text="Where it lands without a `scope`. The default is your home scope.")
    supersedes = Items(child=Text(), required=False, help_text="The ids of the memories that this one replaces.")


def as_draft(body: dict[str, Any]) -> Draft:
    fields = {name: value for name, value in body.items() if name not in ("root", "supersedes")}
    return Draft(cast(Fields, fields), body.get("root"), body.get("supersedes", ()))


class FieldsOutput(Output):
    content = Text()
    scope = Text()
    categories = serializers.ListField(child=Text())
    importance = Number()
    metadata = JsonObject()
    source = OptionalText()
    private = Flag()
    observed_at = Time()
    expires_at = Time(allow_null=True)
    thread = OptionalText()
    speaker = OptionalText()
    fact = OptionalText()
    entities = serializers.ListField(child=Text())
    key = Text(allow_null=True, help_text="Only a store item has a key and a value.")
    value = JsonObject(allow_null=True)
    status = serializers.ChoiceField(Memory.Status.choices)
    valid_until = Time(allow_null=True, help_text="When a superseded memory stopped holding.")
    version = serializers.IntegerField()


class MemoryOutput(FieldsOutput):
    id = Text(source="public_id")
    author = Text(source="author.name")
    superseded_by = Text(source="superseded_by.public_id", allow_null=True)
    analysis = serializers.ChoiceField(Memory.Analysis.choices)
    analysis_error = OptionalText(help_text="Why analysis failed.")
    created_at = Time()
    updated_at = Time()


def shown(actor: Actor, memories: Iterable[Memory]) -> list[dict[str, Any]]:
    """What `MemoryOutput` describes, written out, since the serializer would take a tenth of a recall's time."""
    return [
        {
            "content": memory.content,
            "scope": memory.scope,
            "categories": memory.categories,
            "importance": float(memory.importance),
            "metadata": memory.metadata,
            "source": memory.source or None,
            "private": memory.private,
            "observed_at": _time(memory.observed_at),
            "expires_at": memory.expires_at and _time(memory.expires_at),
            "thread": memory.thread or None,
            "speaker": memory.speaker or None,
            "fact": memory.fact or None,
            "entities": memory.entities,
            "key": memory.key,
            "value": memory.value,
            "status": str(memory.status),
            "valid_until": memory.valid_until and _time(memory.valid_until),
            "version": memory.version,
            "id": memory.public_id,
            "author": memory.author.name,
            "superseded_by": memory.superseded_by and memory.superseded_by.public_id,
            "analysis": str(memory.analysis),
            "analysis_error": memory.analysis_error or None,
            "created_at": _time(memory.created_at),
            "updated_at": _time(memory.updated_at),
        }
        for memory in with_entities(actor, memories)
    ]


_time = Time().to_representation
