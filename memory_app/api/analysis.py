"""The routes of extraction, analysis, pairs and archiving rules."""

from typing import cast

from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from memory_app.api.shapes import MemoryOutput
from memory_app.models import Pair
from memory_app.selectors.about import with_entities
from memory_app.selectors.tidying import access_rule, backlog, list_pairs, list_rules
from memory_app.services.analysis.states import retry_failed
from memory_app.services.archiving import RuleFields, create_rule, delete_rule, preview_rule, update_rule
from memory_app.services.extraction import LONGEST_TEXT, extract_memories
from memory_app.services.fields import Fields
from memory_app.services.pairs import Choice, Settlement, settle_pair
from rollbook_core.api.endpoints import Call, endpoint, versioned
from rollbook_core.api.fields import (
    Flag,
    Input,
    Integer,
    Items,
    NoticeOutput,
    Number,
    OptionalText,
    Output,
    PageQuery,
    Scope,
    Text,
    Time,
)
from rollbook_core.api.schema import page_of


class RuleChangeInput(Input):
    scope = Scope(required=False)
    older_than_days = Integer(required=False)
    max_importance = Number(required=False, help_text="More important memories stay. The default is 1.")
    enabled = Flag(required=False)


class RuleInput(RuleChangeInput):
    scope = Scope(help_text="This scope and all below it.")
    older_than_days = Integer(help_text="By `observed_at`.")


class RuleOutput(Output):
    id = Text(source="public_id")
    scope = Text()
    older_than_days = serializers.IntegerField()
    max_importance = Number()
    enabled = Flag()
    archived = serializers.IntegerField(help_text="How many memories it has archived so far.")
    version = serializers.IntegerField()
    created_at = Time()


class RulePreviewOutput(Output):
    due = serializers.IntegerField(help_text="Others' private memories are archived too, but not counted.")


class RuleList(APIView):
    @endpoint("archive_rule.read", query=PageQuery, answers={200: page_of(RuleOutput)}, admin=True)
    def get(self, call: Call) -> Response:
        """List the rules that archive old memories."""
        return call.page(list_rules(call.actor), ["id"], RuleOutput)

    @endpoint("archive_rule.created", body=RuleInput, answers={201: RuleOutput}, admin=True)
    def post(self, call: Call) -> Response:
        """Add an archiving rule. It applies at once, and from then on."""
        return versioned(RuleOutput(create_rule(actor=call.actor, fields=cast(RuleFields, call.body))).data, 201)


class RulePreview(APIView):
    @endpoint("archive_rule.read", body=RuleInput, answers={200: RulePreviewOutput}, admin=True, replay=False)
    def post(self, call: Call) -> Response:
        """Count what a rule would archive now."""
        return Response({"due": preview_rule(actor=call.actor, fields=cast(RuleFields, call.body))})


class RuleDetail(APIView):
    @endpoint("archive_rule.read", answers={200: RuleOutput}, admin=True)
    def get(self, call: Call, id: str) -> Response:
        """Read an archiving rule."""
        return versioned(RuleOutput(access_rule(call.actor, id)).data)

    @endpoint("archive_rule.updated", body=RuleChangeInput, answers={200: RuleOutput}, admin=True, if_match=True)
    def patch(self, call: Call, id: str) -> Response:
        """Change or pause an archiving rule."""
        rule = update_rule(actor=call.actor, rule_id=id, fields=cast(RuleFields, call.body), if_match=call.if_match)
        return versioned(RuleOutput(rule).data)

    @endpoint("archive_rule.deleted", answers={204: None}, admin=True)
    def delete(self, call: Call, id: str) -> Response:
        """Delete an archiving rule. What it has archived stays archived."""
        delete_rule(actor=call.actor, rule_id=id)
        return Response(status=204)


class BacklogOutput(Output):
    pending = serializers.IntegerField()
    failed = serializers.IntegerField()
    has_model = Flag()
    paused = Flag(help_text="The monthly cap on tokens is reached.")


class RetryOutput(Output):
    pending = serializers.IntegerField(help_text="How many failed memories now wait for another try.")


class AnalysisBacklog(APIView):
    @endpoint("memory.read", answers={200: BacklogOutput})
    def get(self, call: Call) -> Response:
        """Count the memories that you may read whose analysis waits or has failed."""
        return Response(BacklogOutput(backlog(call.actor)).data)


class AnalysisRetry(APIView):
    @endpoint("analysis.retried", answers={200: RetryOutput}, admin=True)
    def post(self, call: Call) -> Response:
        """Try the failed analyses again."""
        return Response({"pending": retry_failed(actor=call.actor)})


class ExtractInput(Input):
    text = Text(max_length=LONGEST_TEXT)
    scope = Scope(required=False, help_text="Where stored facts go. The default is your home scope.")
    entities = Items(child=Text(), required=False, help_text="The records that the facts are about, as `type/key`.")
    observed_at = Time(required=False, help_text="When it was said. Relative dates count from this.")
    source = OptionalText()
    store = Flag(default=False)


class ExtractOutput(Output):
    facts = serializers.ListField(child=Text())
    method = serializers.ChoiceField(["model", "sentences"])
    notices = NoticeOutput(many=True)
    results = MemoryOutput(
        many=True, required=False, help_text="With `store`: for each fact, the memory that holds it."
    )


class MemoryExtract(APIView):
    @endpoint("memory.extracted", body=ExtractInput, answers={200: ExtractOutput})
    def post(self, call: Call) -> Response:
        """Split a text into standalone facts, and store them if asked to."""
        text, store = call.body.pop("text"), call.body.pop("store")
        extracted = extract_memories(actor=call.actor, text=text, fields=cast(Fields, call.body), store=store)
        stored = {"results": with_entities(call.actor, extracted.stored)} if store else {}
        return Response(ExtractOutput(vars(extracted) | stored).data)


class PairQuery(PageQuery):
    scope = Scope(required=False)
    kind = serializers.ChoiceField(Pair.Kind.choices, required=False)
    settled = serializers.BooleanField(default=False)


class SettleInput(Input):
    choice = serializers.ChoiceField([choice.value for choice in Choice])
    content = Text(required=False, help_text="The merged text.")
    older_version = Integer(required=False, min_value=1, help_text="If it has another version by now, you get 412.")
    newer_version = Integer(required=False, min_value=1)


class SideOutput(Output):
    id = Text(source="public_id")
    version = serializers.IntegerField()
    content = Text()
    author = Text(source="author.name")
    observed_at = Time()


class PairOutput(Output):
    id = Text(source="public_id")
    scope = Text(source="second.scope")
    kind = serializers.ChoiceField(Pair.Kind.choices)
    likeness = Number()
    note = OptionalText(help_text="Why the model's verdict was not carried out.")
    older = SideOutput()
    newer = SideOutput()
    status = serializers.ChoiceField(Pair.Status.choices)
    settled_by = Text(source="settled_by.name", allow_null=True)
    settled_at = Time(allow_null=True)


class PairList(APIView):
    @endpoint("memory.read", query=PairQuery, answers={200: page_of(PairOutput)})
    def get(self, call: Call) -> Response:
        """List likely duplicates and conflicts, the latest first."""
        return call.page(list_pairs(call.actor, **call.filters), ["-id"], PairOutput)


class PairSettle(APIView):
    @endpoint("pair.settled", body=SettleInput, answers={200: PairOutput, 412: None})
    def post(self, call: Call, id: str) -> Response:
        """Keep both memories of a pair, keep one, or merge them."""
        pair = settle_pair(actor=call.actor, pair_id=id, settlement=Settlement(**call.body))
        return Response(PairOutput(pair).data)
