"""A record as the API takes it and gives it."""

from collections.abc import Sequence
from typing import Any

from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.response import Response

from entities_app.models import Entity
from entities_app.selectors.listing import CONTAINS, Order
from entities_app.selectors.showing import show
from entities_app.values.edits import Edit
from rollbook_core.api.endpoints import Call, versioned
from rollbook_core.api.fields import Filter, Flag, Input, Items, JsonObject, Label, OptionalText, Output, Text, Time
from rollbook_core.audit.trail import Cause
from rollbook_core.base.errors import Invalid
from rollbook_core.base.text import load_json
from rollbook_core.tenants.actors import Actor

NOTE_CHARACTERS = 2_000


def json_text(text: str) -> Any:
    """Read a field that carries JSON as text, in a query string or a form."""
    try:
        return load_json(text)
    except Invalid as problem:
        raise ValidationError(problem.detail) from None


class RecordFilter(Filter):
    operators = (*Filter.operators, CONTAINS)


class FilterText(RecordFilter):
    def to_internal_value(self, data: Any) -> Any:
        return super().to_internal_value(json_text(data))


class SelectionQuery(Input):
    type = Label(required=False)
    filter = FilterText(required=False, help_text="As in a search, written as JSON.")
    since = Time(required=False, help_text="Last changed at or after this time.")
    owner = Label(required=False)
    search = Label(required=False, help_text="Only records whose name or values hold each of these words.")
    include_archived = serializers.BooleanField(default=False)


class SortQuery(Input):
    language = Label(
        required=False, help_text="Whose alphabet sorts names, such as `vi` or `zh`. The default is `Accept-Language`."
    )


def as_order(call: Call) -> Order:
    """Takes `sort` and `language` out of the query."""
    return Order(
        call.query.pop("sort"), call.query.pop("language", None) or call.request.headers.get("Accept-Language", "")
    )


class ReasonInput(Input):
    reason = OptionalText(max_length=NOTE_CHARACTERS)


class OverrideInput(ReasonInput):
    override = Text(
        required=False, max_length=NOTE_CHARACTERS, help_text="For admins: why you write in the owner's place."
    )


class ContentInput(ReasonInput):
    name = Text(required=False)
    aliases = Items(child=Text(), required=False)
    attributes = JsonObject(required=False, help_text="Merged into the record's own; null clears a field.")
    source = OptionalText(max_length=NOTE_CHARACTERS, help_text="Where it came from, such as a ticket or a URL.")


class EditInput(ContentInput):
    append = JsonObject(required=False, help_text="`{field: [values]}` to add to lists, or to `aliases`.")
    remove = JsonObject(required=False, help_text="`{field: [values]}` to take out of them.")
    archived = Flag(required=False)


def as_edit(body: dict[str, Any]) -> Edit:
    return Edit(**{part: value for part, value in body.items() if part in Edit.__annotations__})


def as_cause(body: dict[str, Any]) -> Cause:
    return Cause(source=body.get("source", ""), reason=body.get("reason", ""))


class ProvenanceOutput(Output):
    actor = Text()
    proposer = Text(allow_null=True, help_text="Whose proposal it was written for.")
    at = Time()
    source = OptionalText()
    version = serializers.IntegerField()


class DifferenceOutput(Output):
    path = Text()
    before = serializers.JSONField(allow_null=True)
    after = serializers.JSONField(allow_null=True)


class EntityOutput(Output):
    id = Text()
    type = Text()
    key = Text()
    name = Text()
    aliases = serializers.ListField(child=Text())
    attributes = JsonObject()
    source = OptionalText(help_text="The source that it was created from.")
    owner = Text()
    version = serializers.IntegerField()
    archived = Flag()
    provenance = serializers.DictField(child=ProvenanceOutput(), help_text="By field, and for `name` and `aliases`.")
    created_at = Time()
    updated_at = Time()


def entity_facts(actor: Actor, entities: Sequence[Entity]) -> list[dict[str, Any]]:
    """What `EntityOutput` reads."""
    plain = ("key", "name", "aliases", "source", "version", "archived", "created_at", "updated_at")
    with actor.transaction():
        return [
            {
                **{name: getattr(shown.entity, name) for name in plain},
                "id": shown.entity.public_id,
                "type": shown.entity.type.name,
                "owner": shown.entity.owner.name,
                "attributes": shown.attributes,
                "provenance": shown.provenance,
            }
            for shown in show(actor, entities)
        ]


def answer_with(call: Call, entity: Entity, status: int = 200) -> Response:
    return versioned(EntityOutput(entity_facts(call.actor, [entity])[0]).data, status)
