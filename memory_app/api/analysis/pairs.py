from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from memory_app.models.analysis import Pair
from memory_app.selectors.pairs import list_pairs
from memory_app.services.pairs import Choice, Settlement, settle_pair
from rollbook_core.api.endpoints import Call, endpoint
from rollbook_core.api.fields import Input, Integer, Number, OptionalText, Output, PageQuery, Scope, Text, Time
from rollbook_core.api.schema import page_of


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
