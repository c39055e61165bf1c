from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from memory_app.api.sessions.shapes import SessionOutput, SessionQuery, WriteInput, address_of, session_facts
from memory_app.selectors.sessions import access_session, messages_of
from memory_app.services.sessions.fields import NewMessage
from memory_app.services.sessions.search import DEFAULT_LIMIT, recall_messages
from memory_app.services.sessions.writing import append_messages, remove_last_message
from rollbook_core.api.endpoints import Call, endpoint, versioned
from rollbook_core.api.fields import (
    Input,
    Items,
    JsonObject,
    Limit,
    NoticeOutput,
    Number,
    OptionalText,
    Output,
    PageQuery,
    Text,
    Time,
)
from rollbook_core.api.schema import page_of


class MessageInput(Input):
    role = Text(help_text="Such as `user`, `assistant`, `system` or `tool`.")
    content = OptionalText(help_text="Only a message with an `item` may go without.")
    name = OptionalText(help_text="Who spoke.")
    metadata = JsonObject(required=False)
    item = serializers.JSONField(required=False, allow_null=True, help_text="Opaque JSON, kept for a framework.")


class AppendInput(WriteInput):
    messages = Items(child=MessageInput(), allow_empty=False)


class MessageQuery(SessionQuery, PageQuery):
    pass


class MessageOutput(Output):
    id = Text(source="public_id")
    position = serializers.IntegerField(help_text="Counts up from 1. A removed message leaves a gap.")
    role = Text()
    content = Text(allow_blank=True)
    name = OptionalText()
    metadata = JsonObject()
    item = serializers.JSONField(allow_null=True)
    author = Text(source="author.name", help_text="The agent or member that wrote it down.")
    created_at = Time()
    version = serializers.IntegerField()


class AppendOutput(SessionOutput):
    results = MessageOutput(many=True, help_text="The messages that were added.")


class MessageRecallInput(Input):
    query = Text()
    limit = Limit(default=DEFAULT_LIMIT)
    min_relevance = Number(default=0, min_value=0, max_value=1)


class MessageHitOutput(MessageOutput):
    score = Number(help_text="Orders the results. It is relative to the best hit, so do not threshold it.")
    relevance = Number(help_text="From 0 to 1.")


class MessageRecallOutput(Output):
    results = MessageHitOutput(many=True)
    receipt = Text()
    notices = NoticeOutput(many=True)


class MessageList(APIView):
    @endpoint("session.read", query=MessageQuery, answers={200: page_of(MessageOutput)})
    def get(self, call: Call, id: str) -> Response:
        """List a session's latest messages, oldest first.

        `next` leads to the ones before them.
        """
        messages = messages_of(access_session(call.actor, address_of(call, id)))
        return call.page(messages, ["-position"], MessageOutput, lambda rows: rows[::-1])

    @endpoint("message.created", query=SessionQuery, body=AppendInput, answers={201: AppendOutput})
    def post(self, call: Call, id: str) -> Response:
        """Add messages to a session. The first write creates it."""
        messages = [NewMessage(**message) for message in call.body.pop("messages")]
        appended = append_messages(actor=call.actor, address=address_of(call, id), messages=messages, **call.body)
        with call.actor.transaction():
            facts = session_facts(call.actor, [appended.session])[0]
        return versioned(AppendOutput({**facts, "results": appended.messages}).data, 201)


class LastMessage(APIView):
    @endpoint("message.removed", query=SessionQuery, answers={200: MessageOutput})
    def delete(self, call: Call, id: str) -> Response:
        """Remove a session's last message, and answer with it."""
        return Response(MessageOutput(remove_last_message(actor=call.actor, address=address_of(call, id))).data)


class MessageRecall(APIView):
    @endpoint(
        "session.recalled",
        query=SessionQuery,
        body=MessageRecallInput,
        answers={200: MessageRecallOutput},
        replay=False,
    )
    def post(self, call: Call, id: str) -> Response:
        """Recall the messages of a session that best answer a query."""
        recalled = recall_messages(actor=call.actor, address=address_of(call, id), **call.body)
        results = [
            {
                **vars(hit.message),
                "author": hit.message.author,
                "score": hit.ranked.score,
                "relevance": hit.ranked.relevance,
            }
            for hit in recalled.hits
        ]
        return Response(MessageRecallOutput({**vars(recalled), "results": results}).data)
