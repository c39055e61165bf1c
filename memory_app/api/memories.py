"""The routes that write, list and read memories, and their scope tree."""

from datetime import datetime
from functools import partial
from typing import Any, cast

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from memory_app.api.shapes import DraftInput, FieldsInput, FieldsOutput, MemoryOutput, as_draft, shown
from memory_app.models import Memory, MemoryVersion
from memory_app.selectors.about import references_of, with_entities
from memory_app.selectors.changes import CLOSELY_COMPARED, related_to
from memory_app.selectors.memories import NEWEST_FIRST, access_memory, history, list_memories
from memory_app.selectors.scope_tree import Branch, scope_tree
from memory_app.services.edit import restore_memory, update_memory
from memory_app.services.fields import Fields
from memory_app.services.forget import Selection, forget_memories, forget_memory
from memory_app.services.pairs import judge_change
from memory_app.services.remember import remember, remember_many
from memory_app.services.writes import ADDED_LATER, fields_of
from rollbook_core.api.endpoints import Call, endpoint, versioned
from rollbook_core.api.fields import (
    Filter,
    Flag,
    Input,
    Integer,
    Items,
    Label,
    Limit,
    Output,
    PageQuery,
    PlainJsonRenderer,
    Scope,
    Text,
    Time,
)
from rollbook_core.api.outputs import VersionOutput, version_facts
from rollbook_core.api.schema import page_of
from rollbook_core.tenants.scopes import ROOT


class MemoryQuery(PageQuery):
    scope = Scope(required=False, help_text="This scope and all below it.")
    category = Label(required=False)
    entity = Text(required=False, help_text="A record, as `type/key`.")
    author = Label(required=False)
    status = serializers.ChoiceField(Memory.Status.choices, default=Memory.Status.ACTIVE.value)


class BatchInput(Input):
    memories = Items(child=DraftInput(), allow_empty=False)


class RelatedMemoryOutput(Output):
    id = Text()
    content = Text()


class RememberedOutput(MemoryOutput):
    related = RelatedMemoryOutput(many=True, help_text="Up to three earlier memories that it may outdate or repeat.")


class BatchOutput(Output):
    results = RememberedOutput(many=True)


class RestoreInput(Input):
    version = Integer(required=False, min_value=1, help_text="Without it, the memory comes back as it last was.")


class ForgetInput(Input):
    ids = Items(child=Text(), required=False, allow_empty=False)
    scope = Scope(required=False)
    categories = Items(child=Label(), required=False, allow_empty=False, help_text="Any one of these.")
    filter = Filter(required=False, allow_empty=False)
    older_than = Time(required=False)
    dry_run = Flag(default=False)


class ForgetOutput(Output):
    forgotten = serializers.IntegerField()


class MemoryVersionOutput(VersionOutput, FieldsOutput):
    superseded_by = Text(allow_null=True)
    holds_despite = serializers.ListField(child=Text(), help_text="Later memories that were said not to outdate it.")


class OutdatedInput(Input):
    by = Text(help_text="The id of the later memory.")
    outdated = Flag(default=True, help_text="True supersedes this memory. False rejects the guess for good.")


def _answer(call: Call, memory: Memory, status: int = 200) -> Response:
    return versioned(shown(call.actor, [memory])[0], status)


def _with_related(call: Call, memories: list[Memory]) -> list[dict[str, Any]]:
    related = related_to(call.actor, memories, hasty=len(memories) > CLOSELY_COMPARED)
    return [
        fields | {"related": [{"id": e.earlier.public_id, "content": e.earlier.content} for e in related.get(m.id, ())]}
        for m, fields in zip(memories, shown(call.actor, memories), strict=True)
    ]


class MemoryList(APIView):
    @endpoint("memory.read", query=MemoryQuery, answers={200: page_of(MemoryOutput)})
    def get(self, call: Call) -> Response:
        """List memories, newest first by `observed_at`."""
        memories = list_memories(call.actor, **call.filters)
        return call.page(memories, NEWEST_FIRST, MemoryOutput, partial(with_entities, call.actor))

    @endpoint("memory.created", body=DraftInput, answers={201: RememberedOutput, 200: RememberedOutput})
    def post(self, call: Call) -> Response:
        """Remember something.

        Repeating an active memory confirms it, and answers 200 with that one.
        """
        stored = remember(actor=call.actor, draft=as_draft(call.body))
        return versioned(_with_related(call, [stored.memory])[0], 201 if stored.created else 200)


class MemoryBatch(APIView):
    renderer_classes = (PlainJsonRenderer,)

    @endpoint("memory.created", body=BatchInput, answers={201: BatchOutput})
    def post(self, call: Call) -> Response:
        """Remember many things, all or nothing."""
        stored = remember_many(actor=call.actor, drafts=[as_draft(body) for body in call.body["memories"]])
        return Response({"results": _with_related(call, [each.memory for each in stored])}, status=201)


class MemoryForget(APIView):
    @endpoint("memory.forgotten", body=ForgetInput, answers={200: ForgetOutput})
    def post(self, call: Call) -> Response:
        """Forget the memories that meet every criterion given."""
        dry_run = call.body.pop("dry_run")
        count = forget_memories(actor=call.actor, selection=Selection(**call.body), dry_run=dry_run)
        return Response({"forgotten": count})


class MemoryDetail(APIView):
    @endpoint("memory.read", answers={200: MemoryOutput})
    def get(self, call: Call, id: str) -> Response:
        """Read a memory."""
        return _answer(call, access_memory(call.actor, id))

    @endpoint("memory.updated", body=FieldsInput, answers={200: MemoryOutput}, if_match=True)
    def patch(self, call: Call, id: str) -> Response:
        """Change a memory. Each field given replaces the old value, in a new version."""
        memory = update_memory(actor=call.actor, memory_id=id, fields=cast(Fields, call.body), if_match=call.if_match)
        return _answer(call, memory)

    @endpoint("memory.forgotten", answers={204: None}, if_match=True)
    def delete(self, call: Call, id: str) -> Response:
        """Forget a memory. Its scope's writers can restore it."""
        forget_memory(actor=call.actor, memory_id=id, if_match=call.if_match)
        return Response(status=204)


class MemoryHistory(APIView):
    @endpoint("memory.read", query=PageQuery, answers={200: page_of(MemoryVersionOutput)})
    def get(self, call: Call, id: str) -> Response:
        """List a memory's versions, oldest first."""
        versions = history(call.actor, access_memory(call.actor, id, forgotten=True))
        return call.page(versions, ["version"], MemoryVersionOutput, partial(_flattened, call))


def _flattened(call: Call, versions: list[MemoryVersion]) -> list[dict[str, Any]]:
    references = references_of(call.actor, [version.state["entities"] for version in versions])
    ends = [version.state.get("valid_until") for version in versions]
    return [
        {**ADDED_LATER, **version.state, **fields_of(version), **version_facts(version)}
        | {"entities": entities, "valid_until": end and datetime.fromisoformat(end)}
        for version, entities, end in zip(versions, references, ends, strict=True)
    ]


class MemoryRestore(APIView):
    @endpoint("memory.restored", body=RestoreInput, answers={200: MemoryOutput}, if_match=True)
    def post(self, call: Call, id: str) -> Response:
        """Bring back a forgotten memory, or an earlier version of one."""
        memory = restore_memory(actor=call.actor, memory_id=id, if_match=call.if_match, **call.body)
        return _answer(call, memory)


class MemoryOutdated(APIView):
    @endpoint("memory.superseded", body=OutdatedInput, answers={200: MemoryOutput})
    def post(self, call: Call, id: str) -> Response:
        """Confirm or reject the guess that a later memory outdates this one."""
        memory = judge_change(actor=call.actor, memory_id=id, later_id=call.body["by"], outdated=call.body["outdated"])
        return _answer(call, memory)


class TreeQuery(Input):
    path = Scope(default=ROOT)
    depth = serializers.IntegerField(default=3, min_value=0, help_text="How many levels of children to show.")
    q = Text(required=False, help_text="Only the scopes whose path holds this, whatever its case and accents.")
    limit = Limit(required=False, help_text="Pages the children of `path`, and leaves large branches below closed.")
    cursor = Text(required=False, help_text="Taken from the `next` link of the page before.")


class BranchOutput(Output):
    path = Text()
    count = serializers.IntegerField(help_text="Active memories here and below.")
    categories = serializers.ListField(child=Text())
    oldest = Time(allow_null=True)
    newest = Time(allow_null=True)
    child_count = serializers.IntegerField(required=False, help_text="With `limit`: its children, shown or not.")
    children = serializers.SerializerMethodField()
    next = serializers.URLField(required=False, help_text="The next page of the children of `path`, if there is one.")

    def to_representation(self, instance: Branch) -> dict[str, Any]:
        shown = super().to_representation(instance)
        if not self.context["paged"]:
            del shown["child_count"]
        return shown

    @extend_schema_field({"type": "array", "items": {"$ref": "#/components/schemas/BranchOutput"}})
    def get_children(self, branch: Branch) -> list[Any]:
        return [self.to_representation(child) for child in branch.children]


class ScopeTree(APIView):
    @endpoint("scope.read", query=TreeQuery, answers={200: BranchOutput})
    def get(self, call: Call) -> Response:
        """Read the tree of scopes, with counts."""
        top = scope_tree(call.actor, **call.query)
        link = top.cursor and replace_query_param(call.request.build_absolute_uri(), "cursor", top.cursor)
        return Response(
            BranchOutput(top, context={"paged": "limit" in call.query}).data | ({"next": link} if link else {})
        )
