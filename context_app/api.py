from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from context_app.services import MOST_TOKENS, ContextRequest, build_context
from rollbook_core.api.endpoints import Call, endpoint
from rollbook_core.api.fields import Flag, Input, Integer, Items, Label, NoticeOutput, Output, Scope, Text


class ContextInput(Input):
    query = Text(help_text="What the agent is about to answer.")
    max_tokens = Integer(default=ContextRequest.max_tokens, min_value=1, max_value=MOST_TOKENS)
    session = Label(required=False, help_text="Adds its summary, its turns and its entities.")
    session_scope = Scope(required=False, help_text="The default is your home scope.")
    entities = Items(child=Label(), required=False, help_text="The records that it is about, such as `customer/acme`.")
    scopes = Items(child=Scope(), required=False, help_text="For memories. The default is all that you may read.")
    collections = Items(child=Label(), required=False, help_text="For knowledge. The default is all that you may read.")


class ContextItemOutput(Output):
    kind = Text(source="served.kind", help_text="`entity`, `message`, `memory` or `chunk`.")
    id = Text(source="served.id")
    version = serializers.IntegerField(source="served.version")
    cut = Flag(help_text="Whether the text holds only its beginning.")


class ContextOutput(Output):
    text = Text(source="block.text", allow_blank=True)
    tokens = serializers.IntegerField(source="block.tokens", help_text="A count that real tokenizers stay under.")
    items = ContextItemOutput(source="block.pieces", many=True, help_text="What the text holds, in its order.")
    left_out = serializers.IntegerField(source="block.left_out", help_text="How many items were found but had no room.")
    receipt = Text()
    notices = NoticeOutput(many=True)


class ContextView(APIView):
    @endpoint("context.built", body=ContextInput, answers={200: ContextOutput}, replay=False)
    def post(self, call: Call) -> Response:
        """Build one prompt block from entities, a session, memories and knowledge, within a budget of tokens."""
        return Response(ContextOutput(build_context(actor=call.actor, request=ContextRequest(**call.body))).data)
