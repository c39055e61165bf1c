from typing import Any

from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from memory_app.api.shapes import MemoryOutput, shown
from memory_app.selectors.memories import Criteria
from memory_app.services.recall import Hit, Recall, recall
from rollbook_core.api.endpoints import Call, endpoint
from rollbook_core.api.fields import (
    Filter,
    Flag,
    Input,
    Items,
    Label,
    Limit,
    NoticeOutput,
    Number,
    Output,
    PlainJsonRenderer,
    Scope,
    Text,
    Time,
    Until,
)
from rollbook_core.search.ranking import Weights

HEAVIEST = 1_000_000


class WeightsInput(Input):
    semantic = Number(required=False, min_value=0, max_value=HEAVIEST)
    recency = Number(required=False, min_value=0, max_value=HEAVIEST)
    importance = Number(required=False, min_value=0, max_value=HEAVIEST)
    half_life_days = Number(required=False, min_value=0.000001)

    def validate(self, attrs: dict[str, Any]) -> Weights:
        return Weights(**attrs)


class RecallInput(Input):
    query = Text()
    scopes = Items(child=Scope(), required=False, allow_empty=False, help_text="The default is all that you may read.")
    categories = Items(child=Label(), required=False, help_text="Any one of these.")
    filter = Filter(required=False, help_text='Compares fields of `metadata`: `{"seats": {"$gte": 10}}`.')
    entities = Items(child=Text(), required=False, help_text="Only memories about any one of these.")
    since = Time(required=False)
    until = Until(required=False)
    as_of = Until(required=False, help_text="Answers with what held at this time, by `observed_at`.")
    limit = Limit(default=10)
    min_relevance = Number(default=0, min_value=0, max_value=1)
    weights = WeightsInput(required=False, help_text="Selects the composite formula.")
    depth = serializers.ChoiceField(["shallow", "deep"], default="shallow")
    explain = Flag(default=False)


class HitOutput(MemoryOutput):
    score = Number(help_text="Orders the results. It is relative to the best hit, so do not threshold it.")
    relevance = Number(help_text="From 0 to 1.")
    passage = Text(required=False, help_text="Of a long memory, the part that matched.")
    outdated_by = Text(allow_null=True, help_text="A later result that has probably replaced it. This is a guess.")
    explain = serializers.DictField(child=Number(allow_null=True), required=False)


class RecallOutput(Output):
    results = HitOutput(many=True)
    receipt = Text()
    notices = NoticeOutput(many=True)
    queries = serializers.ListField(child=Text(), required=False, help_text="What a deep recall searched for.")


class MemoryRecall(APIView):
    renderer_classes = (PlainJsonRenderer,)

    @endpoint("memory.recalled", body=RecallInput, answers={200: RecallOutput}, replay=False)
    def post(self, call: Call) -> Response:
        """Recall the memories that best answer a query."""
        body = call.body
        explain, deep = body.pop("explain"), body.pop("depth") == "deep"
        criteria = Criteria(**{name: body.pop(name) for name in Criteria.__annotations__ if name in body})
        recalled = recall(actor=call.actor, request=Recall(**body, criteria=criteria, deep=deep))
        memories = shown(call.actor, [hit.memory for hit in recalled.hits])
        results = [memory | _scores(hit, explain) for memory, hit in zip(memories, recalled.hits, strict=True)]
        notices = [vars(notice) for notice in recalled.notices]
        answer = {"results": results, "receipt": recalled.receipt, "notices": notices}
        return Response({**answer, "queries": recalled.queries} if deep else answer)


def _scores(hit: Hit, explain: bool) -> dict[str, Any]:
    scores: dict[str, Any] = {"score": hit.ranked.score, "relevance": hit.ranked.relevance} | (
        {"passage": hit.passage} if hit.passage else {}
    )
    scores["outdated_by"] = hit.outdated_by and hit.outdated_by.public_id
    return {**scores, "explain": hit.ranked.explain()} if explain else scores
