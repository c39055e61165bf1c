"""The routes of sessions and their messages."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from entities_app.models import Entity
from memory_app.api.messages import MessageInput
from memory_app.models import LONGEST_TTL_SECONDS, Session, SessionVersion
from memory_app.selectors.sessions import (
    LATEST_FIRST,
    SessionPath,
    access_session,
    latest,
    linked_entities,
    list_sessions,
    messages_of,
    session_address,
    transcript,
    turns_of,
)
from memory_app.services.sessions.closing import close_session
from memory_app.services.sessions.search import DEFAULT_LIMIT, recall_messages
from memory_app.services.sessions.writing import append_messages, delete_session, remove_last_message, update_session
from rollbook_core.api.endpoints import Call, endpoint, versioned
from rollbook_core.api.fields import (
    Flag,
    Input,
    Integer,
    Items,
    JsonObject,
    Label,
    Limit,
    NoticeOutput,
    Number,
    OptionalText,
    Output,
    PageQuery,
    Scope,
    Text,
    Time,
)
from rollbook_core.api.outputs import JobOutput, VersionOutput, version_facts
from rollbook_core.api.schema import page_of
from rollbook_core.tenants.actors import Actor


class SessionQuery(Input):
    scope = Scope(required=False, help_text="The session's scope. The default is your home scope.")


class Lifetime(Integer):
    def __init__(self) -> None:
        purpose = "How long the session lives after each write, from now on. A new one has 24 hours."
        super().__init__(required=False, min_value=1, max_value=LONGEST_TTL_SECONDS, help_text=purpose)


class KeepInput(Input):
    keep = serializers.ChoiceField(
        Session.Keep.choices,
        required=False,
        help_text="What becomes memories when it is closed. A new session keeps the user's `statements`.",
    )


class WriteInput(KeepInput):
    entities = Items(child=Label(), required=False, help_text="The records that it is about, such as `customer/acme`.")
    keep_on_expiry = Flag(required=False, help_text="Whether expiry keeps the same. Turns are then kept as they come.")
    ttl_seconds = Lifetime()


class SessionOutput(Output):
    id = Text(source="name")
    uid = Text(source="public_id", help_text="Its id in audit events and on receipts.")
    scope = Text()
    entities = serializers.ListField(child=Text())
    author = Text(source="author.name", help_text="Who made the first write.")
    variables = JsonObject()
    summary = OptionalText()
    message_count = serializers.IntegerField()
    closed = Flag()
    closed_at = Time(allow_null=True)
    keep = serializers.ChoiceField(Session.Keep.choices)
    keep_on_expiry = Flag()
    promotion = serializers.ChoiceField(Session.Promotion.choices)
    ttl_seconds = serializers.IntegerField()
    expires_at = Time()
    created_at = Time()
    updated_at = Time(help_text="Its last write.")
    version = serializers.IntegerField()


def address_of(call: Call, name: str) -> SessionPath:
    return session_address(call.actor, name, call.query.get("scope"))


def session_facts(actor: Actor, sessions: Sequence[Session]) -> list[dict[str, Any]]:
    """Call inside a transaction."""
    linked = linked_entities(actor, sessions)
    return [session_fact(session, linked[session.id]) for session in sessions]


def session_fact(session: Session, entities: Sequence[Entity]) -> dict[str, Any]:
    """What `SessionOutput` reads."""
    references = [entity.reference for entity in entities]
    return {**vars(session), "author": session.author, "closed": session.closed, "entities": references}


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
    observed_at = Time(source="said_at", help_text="When it was said.")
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
    passage = Text(required=False, help_text="Of a long message, the part that matched.")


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
        appended = append_messages(actor=call.actor, address=address_of(call, id), **call.body)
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
                **({"passage": hit.passage} if hit.passage else {}),
                "author": hit.message.author,
                "said_at": hit.message.said_at,
                "score": hit.ranked.score,
                "relevance": hit.ranked.relevance,
            }
            for hit in recalled.hits
        ]
        return Response(MessageRecallOutput({**vars(recalled), "results": results}).data)


TRANSCRIPT_TURNS = 10


class SessionListQuery(PageQuery):
    scope = Scope(required=False, help_text="This scope and all below it. The default is your home scope; `/` is all.")
    closed = serializers.BooleanField(required=False)


class SessionReadQuery(SessionQuery):
    last = Limit(default=TRANSCRIPT_TURNS, help_text="How many turns the transcript has.")


class SessionHistoryQuery(SessionQuery, PageQuery):
    pass


class SessionInput(WriteInput):
    variables = JsonObject(required=False, help_text="They merge by name, and null removes one.")


class SessionDetailOutput(SessionOutput):
    transcript = Text(help_text="`role: content` lines. A turn's later lines are indented.")


class SessionVersionOutput(VersionOutput):
    variables = JsonObject()
    summary = OptionalText()
    closed = Flag()
    keep = serializers.ChoiceField(Session.Keep.choices)
    keep_on_expiry = Flag()


class SessionList(APIView):
    @endpoint("session.read", query=SessionListQuery, answers={200: page_of(SessionOutput)})
    def get(self, call: Call) -> Response:
        """List live sessions, the last written first."""
        sessions = list_sessions(call.actor, **{"scope": call.actor.home_scope, **call.filters})
        return call.page(sessions, LATEST_FIRST, SessionOutput, partial(session_facts, call.actor))


class SessionDetail(APIView):
    @endpoint("session.read", query=SessionReadQuery, answers={200: SessionDetailOutput})
    def get(self, call: Call, id: str) -> Response:
        """Read a session, with its latest turns as a transcript."""
        return _detail(call, access_session(call.actor, address_of(call, id)), call.query["last"])

    @endpoint(
        "session.updated", query=SessionQuery, body=SessionInput, answers={200: SessionDetailOutput}, if_match=True
    )
    def patch(self, call: Call, id: str) -> Response:
        """Set a session's variables, and renew its life.

        Setting variables, or what is kept, creates a session that does not exist.
        """
        session = update_session(actor=call.actor, address=address_of(call, id), if_match=call.if_match, **call.body)
        with call.actor.transaction():
            return _detail(call, session, TRANSCRIPT_TURNS)

    @endpoint("session.deleted", query=SessionQuery, answers={204: None}, if_match=True)
    def delete(self, call: Call, id: str) -> Response:
        """Delete a session and its messages for good. Memories promoted from it stay."""
        delete_session(actor=call.actor, address=address_of(call, id), if_match=call.if_match)
        return Response(status=204)


def _detail(call: Call, session: Session, last: int) -> Response:
    facts = session_facts(call.actor, [session])[0]
    return versioned(SessionDetailOutput({**facts, "transcript": transcript(latest(turns_of(session), last))}).data)


class SessionHistory(APIView):
    @endpoint("session.read", query=SessionHistoryQuery, answers={200: page_of(SessionVersionOutput)})
    def get(self, call: Call, id: str) -> Response:
        """List the versions of a session's variables and summary, oldest first."""
        versions = access_session(call.actor, address_of(call, id)).versions.select_related("actor", "proposer")
        return call.page(versions, ["version"], SessionVersionOutput, _flattened)


def _flattened(versions: list[SessionVersion]) -> list[dict[str, Any]]:
    before_the_choice = {"keep": Session.Keep.STATEMENTS, "keep_on_expiry": False}
    return [{**before_the_choice, **version.state, **version_facts(version)} for version in versions]


class SessionClose(APIView):
    @endpoint("session.closed", query=SessionQuery, body=KeepInput, answers={202: JobOutput}, if_match=True)
    def post(self, call: Call, id: str) -> Response:
        """Close a session. A job turns what is worth keeping into memories, once."""
        job = close_session(actor=call.actor, address=address_of(call, id), if_match=call.if_match, **call.body)
        return Response(JobOutput(job).data, status=202)
