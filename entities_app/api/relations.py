"""Routes about two records at once: references, duplicates and merges."""

from typing import Any

from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from entities_app.api.shapes import EntityOutput, OverrideInput, answer_with, as_cause, entity_facts
from entities_app.models import Entity
from entities_app.selectors.duplicates import Duplicate, duplicates_in, duplicates_of
from entities_app.selectors.records import access_entity, access_type
from entities_app.selectors.showing import related_records, relations
from entities_app.services.merging import mark_distinct, merge_entities
from rollbook_core.api.endpoints import Call, endpoint
from rollbook_core.api.fields import Input, Label, Limit, Output, PageQuery, Text
from rollbook_core.api.schema import page_of
from rollbook_core.base.paging import DEFAULT_LIMIT


class RelatedOutput(EntityOutput):
    direction = serializers.ChoiceField(["out", "in"], help_text="`in` if this record holds the reference.")
    field = Text()


class MergeInput(OverrideInput):
    into = Label(help_text="The survivor, as `type/key`.")


class DuplicateQuery(Input):
    type = Label()
    limit = Limit(default=DEFAULT_LIMIT)


class DuplicateOutput(Output):
    first = Text(source="first.reference", help_text="The older of the two.")
    second = Text(source="second.reference")
    reason = serializers.ChoiceField(["email", "phone", "name", "spelling", "values"])


class DuplicatesOutput(Output):
    results = DuplicateOutput(many=True)


class DistinctInput(Input):
    other = Label(help_text="As `type/key`.")


class EntityRelated(APIView):
    @endpoint("entity.read", query=PageQuery, answers={200: page_of(RelatedOutput)})
    def get(self, call: Call, type: str, key: str) -> Response:
        """List the records that this one refers to, and those that refer to it.

        A record comes once for each field that relates the two.
        """
        entity = access_entity(call.actor, f"{type}/{key}")

        def flattened(others: list[Entity]) -> list[dict[str, Any]]:
            facts = dict(zip(others, entity_facts(call.actor, others), strict=True))
            found = relations(call.actor, entity, others)
            return [facts[each.entity] | {"direction": each.direction, "field": each.field} for each in found]

        return call.page(related_records(call.actor, entity), ["id"], RelatedOutput, flattened)


class EntityMerge(APIView):
    @endpoint("entity.merged", body=MergeInput, answers={200: EntityOutput}, if_match=True)
    def post(self, call: Call, type: str, key: str) -> Response:
        """Merge this record into another, and get the survivor.

        The survivor keeps its values and gains the missing ones. You need the right to write both.
        """
        survivor = merge_entities(
            actor=call.actor,
            reference=f"{type}/{key}",
            into=call.body["into"],
            override=call.body.get("override", ""),
            if_match=call.if_match,
            cause=as_cause(call.body),
        )
        return answer_with(call, survivor)


class TypeDuplicates(APIView):
    @endpoint("entity.read", query=DuplicateQuery, answers={200: DuplicatesOutput})
    def get(self, call: Call) -> Response:
        """Suggest pairs of records that may be the same."""
        entity_type = access_type(call.actor, call.query["type"])
        return _pairs(duplicates_in(call.actor, entity_type, limit=call.query["limit"]))


class EntityDuplicates(APIView):
    @endpoint("entity.read", answers={200: DuplicatesOutput})
    def get(self, call: Call, type: str, key: str) -> Response:
        """Suggest records that may be the same as this one."""
        return _pairs(duplicates_of(call.actor, access_entity(call.actor, f"{type}/{key}")))


def _pairs(duplicates: list[Duplicate]) -> Response:
    return Response(DuplicatesOutput({"results": duplicates}).data)


class EntityDistinct(APIView):
    @endpoint("entity.marked_distinct", body=DistinctInput, answers={204: None}, replay=False)
    def post(self, call: Call, type: str, key: str) -> Response:
        """Say that two records are not duplicates, so that they are no longer suggested."""
        mark_distinct(actor=call.actor, reference=f"{type}/{key}", other=call.body["other"])
        return Response(status=204)
