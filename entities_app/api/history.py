from typing import Any

from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from entities_app.api.shapes import DifferenceOutput, EntityOutput, OverrideInput, as_cause, entity_facts
from entities_app.models import EntityVersion
from entities_app.selectors.history import history, show_versions
from entities_app.selectors.records import access_entity
from entities_app.services.reverting import revert_entity
from rollbook_core.api.endpoints import Call, endpoint, versioned
from rollbook_core.api.fields import Flag, Integer, JsonObject, OptionalText, PageQuery, Text
from rollbook_core.api.schema import page_of
from rollbook_core.api.versions import VersionOutput, version_facts


class EntityVersionOutput(VersionOutput):
    name = Text()
    aliases = serializers.ListField(child=Text())
    attributes = JsonObject()
    owner = Text()
    archived = Flag()
    merged_into = Text(allow_null=True)
    source = OptionalText()
    override = Flag(help_text="An admin wrote it in the owner's place.")
    differences = DifferenceOutput(many=True)


class RevertInput(OverrideInput):
    version = Integer(min_value=1, max_value=2**31 - 1)


class RevertedOutput(EntityOutput):
    skipped = serializers.ListField(child=Text(), help_text="Fields whose earlier value the type no longer allows.")


class EntityHistory(APIView):
    @endpoint("entity.read", query=PageQuery, answers={200: page_of(EntityVersionOutput)})
    def get(self, call: Call, type: str, key: str) -> Response:
        """List a record's versions, oldest first. A merged record keeps its own."""
        entity = access_entity(call.actor, f"{type}/{key}", follow=False)

        def flattened(versions: list[EntityVersion]) -> list[dict[str, Any]]:
            return [
                shown.state
                | version_facts(shown.version)
                | {"source": shown.version.source, "override": shown.version.override, "differences": shown.differences}
                for shown in show_versions(call.actor, entity, versions)
            ]

        return call.page(history(entity), ["version"], EntityVersionOutput, flattened)


class EntityRevert(APIView):
    @endpoint("entity.reverted", body=RevertInput, answers={200: RevertedOutput}, if_match=True)
    def post(self, call: Call, type: str, key: str) -> Response:
        """Bring back an earlier version, as a new one.

        Reverting a merged record parts it from its survivor.
        """
        reverted = revert_entity(
            actor=call.actor,
            reference=f"{type}/{key}",
            version=call.body["version"],
            override=call.body.get("override", ""),
            if_match=call.if_match,
            cause=as_cause(call.body),
        )
        (facts,) = entity_facts(call.actor, [reverted.entity])
        return versioned(RevertedOutput(facts | {"skipped": reverted.skipped}).data)
