"""The list of sessions, and one session with its transcript."""

from typing import Any

from django.http import HttpResponse

from memory_app.models import Memory, Session
from memory_app.selectors.memories import memories_in
from memory_app.selectors.sessions import (
    SessionPath,
    access_session_by_uid,
    linked_entities,
    list_sessions,
    messages_of,
)
from memory_app.services.sessions.closing import close_session
from memory_app.services.sessions.search import recall_messages
from memory_app.services.sessions.writing import delete_session
from memory_app.views.forms import ReasonForm, checked
from rollbook_core.audit.trail import Cause
from rollbook_core.base.errors import Invalid
from rollbook_core.pages.access import POST, PageRequest, page
from rollbook_core.pages.playground import as_curl
from rollbook_core.pages.responses import go_to, show
from rollbook_core.pages.tables import table_page
from rollbook_core.tenants.models import Role

SORTS = {
    "written": ["updated_at", "id"],
    "expires": ["expires_at", "id"],
    "messages": ["message_count", "id"],
    "scope": ["scope", "id"],
}
STATES = {"": None, "open": False, "closed": True}
FIRST_MESSAGE = {"messages": [{"role": "user", "content": "My order has not arrived."}]}
MEMORIES_SHOWN = 50
VERSIONS_SHOWN = 20


@page(Role.VIEWER, "session.read")
def session_list(request: PageRequest) -> HttpResponse:
    name, scope, state = (request.GET.get(field, "").strip() for field in ("q", "scope", "state"))
    if state not in STATES:
        raise Invalid.field("state", "Choose open or closed.")
    sessions = list_sessions(request.actor, scope=scope or None, closed=STATES[state], name=name)
    table = table_page(request, sessions, SORTS, "-written")
    linked = linked_entities(request.actor, table.rows)
    context = {
        "table": table,
        "rows": [(session, linked[session.id]) for session in table.rows],
        "filtered": bool(name or scope or state),
        "curl": as_curl("sessions/chat-1/messages", FIRST_MESSAGE),
    }
    return show(request, "sessions/list.html", context)


@page(Role.VIEWER, "session.read", transaction=False)
def session_detail(request: PageRequest, uid: str) -> HttpResponse:
    actor = request.actor
    with actor.transaction():
        session = access_session_by_uid(actor, uid)
        table = table_page(request, messages_of(session), {"position": ["position"]}, "-position")
        context: dict[str, Any] = {
            "session": session,
            "variables": sorted(session.variables.items()),
            "table": table,
            "turns": table.rows[::-1],
            "entities": linked_entities(actor, [session])[session.id],
            "versions": session.versions.select_related("actor").defer("state").order_by("-version")[:VERSIONS_SHOWN],
            "memories": memories_in(actor, actor.grants.readable)
            .filter(public_id__in=session.promoted[:MEMORIES_SHOWN])
            .exclude(status=Memory.Status.FORGOTTEN)
            .order_by("id"),
        }
    if query := request.GET.get("q", "").strip():
        recalled = recall_messages(actor=actor, address=_address(session), query=query)
        context |= {"recalled": recalled, "turns": [hit.message for hit in recalled.hits]}
    return show(request, "sessions/detail.html", context)


@page(Role.EDITOR, "session.closed", methods=POST)
def close(request: PageRequest, uid: str) -> HttpResponse:
    cause = Cause(reason=checked(ReasonForm(request.POST))["reason"])
    close_session(actor=request.actor, address=_address_by_uid(request, uid), cause=cause)
    return go_to(request, "session", uid, toast="Closed. What is worth keeping is being stored as memories.")


@page(Role.EDITOR, "session.deleted", methods=POST)
def delete(request: PageRequest, uid: str) -> HttpResponse:
    delete_session(actor=request.actor, address=_address_by_uid(request, uid))
    return go_to(request, "sessions", toast="The session is deleted.")


def _address(session: Session) -> SessionPath:
    return SessionPath(session.scope, session.name)


def _address_by_uid(request: PageRequest, uid: str) -> SessionPath:
    with request.actor.transaction():
        return _address(access_session_by_uid(request.actor, uid))
