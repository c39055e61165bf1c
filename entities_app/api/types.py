from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from entities_app.models import EntityType
from entities_app.selectors.records import access_type, readable_types
from entities_app.services.renaming import Renaming
from entities_app.services.types import TypeSettings, define_type, delete_type
from entities_app.values.fields import Field, FieldType
from rollbook_core.api.endpoints import Call, endpoint, versioned
from rollbook_core.api.fields import Flag, Input, Integer, Items, Label, Output, PageQuery, Text
from rollbook_core.api.schema import page_of
from rollbook_core.base.errors import NotFound

_FIELD_TYPES = [each.value for each in FieldType]


class EntityField(Input):
    name = Text()
    type = serializers.ChoiceField(_FIELD_TYPES)
    many = Flag(default=False)
    required = Flag(default=False)
    unique = Flag(default=False)
    choices = Items(child=Text(), required=False, allow_null=True)
    target = Label(required=False, allow_null=True, help_text="The type that a reference leads to; any, by default.")
    owner = Label(required=False, allow_null=True, help_text="Who alone writes this field, on every record.")
    description = Text(required=False, allow_blank=True, help_text="What it holds, in the words that people use.")


class EntityFieldInput(EntityField):
    renamed_from = Text(required=False, help_text="Its present name. Its values and their provenance go along.")
    renamed_choices = serializers.DictField(child=Text(), required=False, help_text="From present names to new ones.")


class EntityTypeInput(Input):
    fields = Items(child=EntityFieldInput())
    default_owner = Label(required=False, allow_null=True, help_text="Owns new records, and alone creates them.")
    archive_after_days = Integer(required=False, allow_null=True, help_text="Counted from a record's last change.")


class EntityFieldOutput(EntityField, Output):
    pass


class EntityTypeOutput(Output):
    name = Text()
    fields = EntityFieldOutput(many=True, source="definition")
    default_owner = Text(source="default_owner.name", allow_null=True)
    archive_after_days = Integer(allow_null=True)
    version = Integer()


class EntityTypeList(APIView):
    @endpoint("entity_type.read", query=PageQuery, answers={200: page_of(EntityTypeOutput)})
    def get(self, call: Call) -> Response:
        """List the types that you may read."""
        return call.page(readable_types(call.actor), ["name"], EntityTypeOutput)


class EntityTypeDetail(APIView):
    @endpoint("entity_type.read", answers={200: EntityTypeOutput})
    def get(self, call: Call, type: str) -> Response:
        """Read a type."""
        return versioned(EntityTypeOutput(_existing(call, type)).data)

    @endpoint("entity_type.updated", body=EntityTypeInput, answers={200: EntityTypeOutput}, admin=True, if_match=True)
    def put(self, call: Call, type: str) -> Response:
        """Define a type, or replace its definition.

        A change that would lose stored values gets 409, with the `count` of records in the way.
        """
        renamings = [Renaming(f.pop("renamed_from", None), f.pop("renamed_choices", {})) for f in call.body["fields"]]
        settings = TypeSettings(**call.body | {"fields": [Field.from_json(each) for each in call.body["fields"]]})
        defined = define_type(
            actor=call.actor, name=type, settings=settings, renamings=renamings, if_match=call.if_match
        )
        return versioned(EntityTypeOutput(defined).data)

    @endpoint("entity_type.deleted", answers={204: None}, admin=True)
    def delete(self, call: Call, type: str) -> Response:
        """Delete a type that has no records."""
        with call.actor.transaction():
            delete_type(actor=call.actor, name=_existing(call, type).name)
        return Response(status=204)


def _existing(call: Call, name: str) -> EntityType:
    if call.actor.grants.can_read_type(name) and not readable_types(call.actor).filter(name=name).exists():
        raise NotFound("There is no type with this name.")
    return access_type(call.actor, name)
