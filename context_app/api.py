from typing import Any

from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from context_app.services import MOST_TOKENS, ContextRequest, build_context, check_request, set_tokenizer, turn_query
from context_app.tokenizers import tokenizer_names
from memory_app.api.messages import MessageInput
from memory_app.api.sessions import Lifetime, SessionOutput, session_fact
from memory_app.services.sessions.conversing import add_turn, conversation_address
from rollbook_core.api.endpoints import Call, endpoint
from rollbook_core.api.fields import (
    Flag,
    Input,
    Integer,
    Items,
    Label,
    NoticeOutput,
    Number,
    Output,
    Scope,
    Text,
    Until,
)
from rollbook_core.search.searching import Notice


class BlockInput(Input):
    max_tokens = Integer(default=ContextRequest.max_tokens, min_value=1, max_value=MOST_TOKENS)
    tokenizer = Text(required=False, help_text="One of `GET /context/settings`. The default is the tenant's.")
    min_relevance = Number(
        required=False,
        min_value=0,
        max_value=1,
        help_text="For memories, earlier turns and knowledge. By default it is 0 for memories, and 0.35 for the rest.",
    )
    scopes = Items(child=Scope(), required=False, help_text="For memories. The default is all that you may read.")
    collections = Items(child=Label(), required=False, help_text="For knowledge. The default is all that you may read.")


class ContextInput(BlockInput):
    query = Text(help_text="What the agent is about to answer.")
    as_of = Until(required=False, help_text="Gives the memories, records and turns as they stood at this time.")
    session = Label(required=False, help_text="Adds its summary, its turns and its entities.")
    session_scope = Scope(required=False, help_text="The default is your home scope.")
    entities = Items(child=Label(), required=False, help_text="The records that it is about, such as `customer/acme`.")


class ContextItemOutput(Output):
    kind = Text(source="served.kind", help_text="`entity`, `message`, `memory` or `chunk`.")
    id = Text(source="served.id")
    version = serializers.IntegerField(source="served.version")
    cut = Flag(help_text="Whether the text holds only its beginning.")


class ContextOutput(Output):
    text = Text(source="block.text", allow_blank=True)
    tokens = serializers.IntegerField(
        source="block.tokens", help_text="By the tokenizer chosen. Real ones stay under the default count."
    )
    items = ContextItemOutput(source="block.pieces", many=True, help_text="What the text holds, in its order.")
    left_out = serializers.IntegerField(source="block.left_out", help_text="How many items were found but had no room.")
    receipt = Text()
    notices = NoticeOutput(many=True)


class ContextView(APIView):
    @endpoint("context.built", body=ContextInput, answers={200: ContextOutput}, replay=False)
    def post(self, call: Call) -> Response:
        """Build one prompt block from entities, a session, memories and knowledge, within a budget of tokens."""
        return Response(ContextOutput(build_context(actor=call.actor, request=ContextRequest(**call.body))).data)


class TurnInput(BlockInput):
    null_is_missing = True

    session = Label(help_text="Your id for the conversation.")
    about = Label(help_text="The record that it is with, such as `customer/mai`. A missing one is made.")
    messages = Items(child=MessageInput(), allow_empty=False, help_text="What was said since the last call.")
    scope = Scope(required=False, help_text="The default is `about`, below your home scope.")
    query = Text(required=False, help_text="The default is the last user message.")
    ttl_seconds = Lifetime()


class TurnOutput(Output):
    session = SessionOutput()
    context = ContextOutput()  # type: ignore[assignment]


def _block_request(call: Call, query: str = "", **place: Any) -> ContextRequest:
    return ContextRequest(query, **place, **{name: call.body[name] for name in _BLOCK_FIELDS if name in call.body})


_BLOCK_FIELDS = tuple(BlockInput().fields)


def _with_context(call: Call, answer: dict[str, Any]) -> dict[str, Any]:
    if "context" in answer:
        return answer
    session, about = answer["session"], call.body["about"]
    query = call.body.get("query") or turn_query(call.actor, session["uid"], call.body["messages"]) or about
    place = {"session": session["id"], "session_scope": session["scope"], "entities": [about]}
    request = _block_request(call, query, conversing=True, **place)
    # If a twin request came first, ours has been rolled back.
    known = call.written if call.written and call.written.session.public_id == session["uid"] else None
    return answer | {"context": ContextOutput(build_context(actor=call.actor, request=request, known=known)).data}


class TurnList(APIView):
    @endpoint("message.created", body=TurnInput, answers={200: TurnOutput}, then=_with_context)
    def post(self, call: Call) -> Response:
        """Add a turn to a conversation, and get the context for the reply.

        What either side says is remembered at once, and comes back in that record's later conversations.
        """
        actor, body = call.actor, call.body
        check_request(actor, _block_request(call))
        address = conversation_address(actor, session=body["session"], about=body["about"], scope=body.get("scope"))
        call.written = added = add_turn(
            actor=actor,
            address=address,
            about=body["about"],
            messages=body["messages"],
            ttl_seconds=body.get("ttl_seconds"),
        )
        return Response({"session": SessionOutput(session_fact(added.session, [added.about])).data})


class ContextSettingsInput(Input):
    tokenizer = Text(help_text="Counts the tokens of every context whose request names none.")


class ContextSettingsOutput(Output):
    tokenizer = Text()
    tokenizers = serializers.ListField(child=Text(), help_text="The names that this server knows.")
    notices = NoticeOutput(many=True)


class ContextSettings(APIView):
    @endpoint("tenant.read", answers={200: ContextSettingsOutput})
    def get(self, call: Call) -> Response:
        """Read the tenant's tokenizer, and list the choices."""
        return _settings(call, [])

    @endpoint("tenant.updated", body=ContextSettingsInput, answers={200: ContextSettingsOutput}, admin=True)
    def put(self, call: Call) -> Response:
        """Choose the tenant's tokenizer."""
        return _settings(call, set_tokenizer(actor=call.actor, name=call.body["tokenizer"]))


def _settings(call: Call, notices: list[Notice]) -> Response:
    facts = {"tokenizer": call.actor.tenant.tokenizer, "tokenizers": tokenizer_names(), "notices": notices}
    return Response(ContextSettingsOutput(facts).data)
