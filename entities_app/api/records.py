"""The routes that list, search, read and write records, and give their history."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from entities_app.api.shapes import (
    ContentInput,
    DifferenceOutput,
    EditInput,
    EntityOutput,
    OverrideInput,
    ReasonInput,
    RecordFilter,
    SelectionQuery,
    SortQuery,
    answer_with,
    as_cause,
    as_edit,
    as_order,
    entity_facts,
)
from entities_app.models import EntityVersion
from entities_app.selectors.history import entity_as_of, history, show_versions
from entities_app.selectors.listing import NEWEST_FIRST, Selection, list_records
from entities_app.selectors.records import access_entity, records_by_public_id
from entities_app.services.records import create_entity, put_entity, revert_entity, update_entity
from entities_app.services.search import Search, search_entities
from entities_app.services.transfer import transfer_all, transfer_entity
from rollbook_core.api.endpoints import Call, endpoint, versioned
from rollbook_core.api.fields import (
    Flag,
    Input,
    Integer,
    JsonObject,
    Label,
    Limit,
    NoticeOutput,
    Number,
    OptionalText,
    Output,
    PageQuery,
    Text,
    Time,
)
from rollbook_core.api.outputs import VersionOutput, version_facts
from rollbook_core.api.schema import page_of
from rollbook_core.base.errors import NotFound


class EntityQuery(PageQuery, SelectionQuery, SortQuery):
    sort = Label(default=NEWEST_FIRST, help_text="name, key, created_at, updated_at or a field; `-` reverses it.")


class NewEntityInput(ContentInput):
    type = Label()
    name = Text()
    key = Text(required=False, help_text="The default is made from the name.")
    namesake = Flag(default=False, help_text="Someone else of the same name: if its key is taken, it gets another.")


class AsOfQuery(Input):
    as_of = Time(required=False)


class UpdateInput(EditInput, OverrideInput):
    pass


class TransferInput(ReasonInput):
    owner = Label(help_text="An agent's name or a member's email.")


class TransferAllInput(ReasonInput):
    # `from` is a keyword, so it cannot be assigned like the others.
    vars()["from"] = Label()
    to = Label()
    type = Label(required=False)


class TransferredOutput(Output):
    transferred = Integer()


class EntityList(APIView):
    @endpoint("entity.read", query=EntityQuery, answers={200: page_of(EntityOutput)})
    def get(self, call: Call) -> Response:
        """List records, newest first unless sorted otherwise."""
        order = as_order(call)
        paging = {name: call.query.pop(name) for name in ("cursor", "limit") if name in call.query}
        page = list_records(call.actor, Selection(**call.query), sort=order.sort, language=order.language, **paging)
        link = page.cursor and replace_query_param(call.request.build_absolute_uri(), "cursor", page.cursor)
        return Response({"results": EntityOutput(entity_facts(call.actor, page.rows), many=True).data, "next": link})

    @endpoint("entity.created", body=NewEntityInput, answers={201: EntityOutput})
    def post(self, call: Call) -> Response:
        """Create a record.

        Its owner is the type's default owner, or else you.
        """
        body = call.body
        entity = create_entity(
            actor=call.actor,
            type_name=body["type"],
            edit=as_edit(body),
            key=body.get("key"),
            namesake=body["namesake"],
            cause=as_cause(body),
        )
        return answer_with(call, entity, 201)


class EntityById(APIView):
    @extend_schema(operation_id="entities_retrieve_by_id")
    @endpoint("entity.read", answers={200: EntityOutput})
    def get(self, call: Call, id: str) -> Response:
        """Read a record by its id, as webhooks and the audit trail give it. One that was merged gives its survivor."""
        entity = records_by_public_id(call.actor, [id]).get(id)
        if entity is None:
            raise NotFound("There is no record with this id that you may read. By key, it is /entities/{type}/{key}.")
        return versioned(EntityOutput(entity_facts(call.actor, [access_entity(call.actor, entity.reference)])[0]).data)


class EntityDetail(APIView):
    @endpoint("entity.read", query=AsOfQuery, answers={200: EntityOutput})
    def get(self, call: Call, type: str, key: str) -> Response:
        """Read a record, now or as it was. A merged record's key leads to its survivor."""
        if "as_of" in call.query:
            return answer_with(call, entity_as_of(call.actor, f"{type}/{key}", call.query["as_of"]))
        return answer_with(call, access_entity(call.actor, f"{type}/{key}"))

    @endpoint("entity.updated", body=UpdateInput, answers={200: EntityOutput, 201: EntityOutput}, if_match=True)
    def put(self, call: Call, type: str, key: str) -> Response:
        """Create the record with this key, or change it if it exists.

        Attributes merge as in a PATCH, and the same owners may write. A new record needs a `name`.
        """
        entity, is_new = put_entity(
            actor=call.actor,
            type_name=type,
            key=key,
            edit=as_edit(call.body),
            override=call.body.get("override", ""),
            if_match=call.if_match,
            cause=as_cause(call.body),
        )
        return answer_with(call, entity, 201 if is_new else 200)

    @endpoint("entity.updated", body=UpdateInput, answers={200: EntityOutput}, if_match=True)
    def patch(self, call: Call, type: str, key: str) -> Response:
        """Change a record that you own.

        Anyone else gets 403 `not_owner`, and may propose the change instead.
        """
        entity = update_entity(
            actor=call.actor,
            reference=f"{type}/{key}",
            edit=as_edit(call.body),
            override=call.body.get("override", ""),
            if_match=call.if_match,
            cause=as_cause(call.body),
        )
        return answer_with(call, entity)


class EntityTransfer(APIView):
    @endpoint("entity.transferred", body=TransferInput, answers={200: EntityOutput}, if_match=True)
    def post(self, call: Call, type: str, key: str) -> Response:
        """Hand a record to another owner."""
        entity = transfer_entity(
            actor=call.actor,
            reference=f"{type}/{key}",
            owner=call.body["owner"],
            if_match=call.if_match,
            cause=as_cause(call.body),
        )
        return answer_with(call, entity)


class EntityTransferAll(APIView):
    @endpoint("entity.transferred", body=TransferAllInput, answers={200: TransferredOutput}, admin=True)
    def post(self, call: Call) -> Response:
        """Move all of one owner's records to another."""
        body = call.body
        count = transfer_all(
            actor=call.actor, giver=body["from"], taker=body["to"], type_name=body.get("type"), cause=as_cause(body)
        )
        return Response({"transferred": count})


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


class EntitySearchInput(Input):
    query = Text(required=False, help_text="A name, an exact value or a description.")
    type = Label(required=False)
    filter = RecordFilter(required=False)
    since = Time(required=False, help_text="Last changed at or after this time.")
    owner = Label(required=False)
    include_archived = Flag(default=False)
    limit = Limit(default=Search.limit)
    min_relevance = Number(default=0, min_value=0, max_value=1)


class EntityHitOutput(EntityOutput):
    matched = serializers.ChoiceField(["name", "alias", "key", "value", "prefix", "text", "filter"])
    score = Number(help_text="Relative to the best hit.")
    relevance = Number(help_text="From 0 to 1, and comparable between searches.")


class EntitySearchOutput(Output):
    results = EntityHitOutput(many=True)
    notices = NoticeOutput(many=True)
    receipt = Text()


class EntitySearch(APIView):
    @endpoint("entity.searched", body=EntitySearchInput, answers={200: EntitySearchOutput}, replay=False)
    def post(self, call: Call) -> Response:
        """Find records by name, alias, value and meaning.

        Exact matches come first. Without a query, the most recently changed records do.
        """
        options = {name: call.body.pop(name) for name in ("query", "limit", "min_relevance") if name in call.body}
        found = search_entities(actor=call.actor, request=Search(selection=Selection(**call.body), **options))
        facts = entity_facts(call.actor, [hit.entity for hit in found.hits])
        results = [each | vars(hit) for each, hit in zip(facts, found.hits, strict=True)]
        return Response(
            EntitySearchOutput({"results": results, "notices": found.notices, "receipt": found.receipt}).data
        )
