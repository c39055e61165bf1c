from functools import partial
from typing import Any

from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from memory_app.api.sessions.shapes import SessionOutput, SessionQuery, WriteInput, address_of, session_facts
from memory_app.models.sessions import Session, SessionVersion
from memory_app.selectors.sessions import LATEST_FIRST, access_session, latest, list_sessions, transcript, turns_of
from memory_app.services.sessions.closing import close_session
from memory_app.services.sessions.removal import delete_session
from memory_app.services.sessions.writing import update_session
from rollbook_core.api.endpoints import Call, endpoint, versioned
from rollbook_core.api.fields import Flag, JsonObject, Limit, OptionalText, PageQuery, Scope, Text
from rollbook_core.api.jobs import JobOutput
from rollbook_core.api.schema import page_of
from rollbook_core.api.versions import VersionOutput, version_facts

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

        Setting variables creates a session that does not exist.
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
    return [{**version.state, **version_facts(version)} for version in versions]


class SessionClose(APIView):
    @endpoint("session.closed", query=SessionQuery, answers={202: JobOutput}, if_match=True)
    def post(self, call: Call, id: str) -> Response:
        """Close a session. A job turns what is worth keeping into memories, once."""
        job = close_session(actor=call.actor, address=address_of(call, id), if_match=call.if_match)
        return Response(JobOutput(job).data, status=202)
