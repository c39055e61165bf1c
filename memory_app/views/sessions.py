"""The list of sessions, and one session with its transcript."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memory_app.models import Memory, Session, SessionVersion
from memory_app.selectors.about import with_entities
from memory_app.selectors.conversations import kept_turns, session_name
from memory_app.selectors.memories import memories_in
from memory_app.selectors.sessions import (
    SessionPath,
    access_session_by_uid,
    kept_from,
    lacks_user,
    linked_entities,
    list_sessions,
    messages_of,
)
from memory_app.services.sessions.closing import close_session
from memory_app.services.sessions.search import recall_messages
from memory_app.services.sessions.writing import delete_session
from memory_app.views.forms import ReasonForm, checked
from rollbook_core.audit.trail import Cause
from rollbook_core.base.errors import Invalid, NotFound
from rollbook_core.base.paging import paginate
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
TURNS_AFTER = 10
"""How far the transcript goes on after a turn that a link leads to."""
DEEDS = {
    "session.created": gettext_lazy("started it"),
    "session.summarised": gettext_lazy("wrote the summary"),
    "session.summary_dropped": gettext_lazy("removed a summarised message"),
    "session.closed": gettext_lazy("closed it"),
    "session.reopened": gettext_lazy("carried it on after the close"),
    "session.undone": gettext_lazy("undid earlier changes"),
}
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
        "curl": as_curl(
            "sessions/chat-1/messages", {"messages": [{"role": "user", "content": _("My order has not arrived.")}]}
        ),
    }
    return show(request, "sessions/list.html", context)


@page(Role.VIEWER, "session.read", transaction=False)
def session_detail(request: PageRequest, uid: str) -> HttpResponse:
    actor = request.actor
    with actor.transaction():
        try:
            session = access_session_by_uid(actor, uid)
        except NotFound:
            if ended := _ended(request, uid):
                return ended
            raise
        messages = _up_to_turn(request, messages_of(session), "position")
        table = table_page(request, messages, {"position": ["position"]}, "-position")
        versions = session.versions.select_related("actor").defer("state").order_by("-version")[:VERSIONS_SHOWN]
        kept = memories_in(actor, actor.grants.readable).filter(kept_from(session))
        context: dict[str, Any] = {
            "session": session,
            "variables": sorted(session.variables.items()),
            "table": table,
            "turns": table.rows[::-1],
            "entities": linked_entities(actor, [session])[session.id],
            "versions": [(version, _deed(version)) for version in versions],
            "kept": paginate(kept.exclude(status=Memory.Status.FORGOTTEN), ["id"], cursor=request.GET.get("kept")),
            "no_user": session.keep == Session.Keep.STATEMENTS and lacks_user(session),
        }
    if query := request.GET.get("q", "").strip():
        recalled = recall_messages(actor=actor, address=_address(session), query=query)
        context |= {"recalled": recalled, "turns": [hit.message for hit in recalled.hits]}
    return show(request, "sessions/detail.html", context)


def _ended(request: PageRequest, uid: str) -> HttpResponse | None:
    """What is left of a session that kept its turns. Links give the scope, which spares a search."""
    turns = kept_turns(request.actor).filter(thread=uid)
    if scope := request.GET.get("scope"):
        turns = turns.filter(scope=scope)
    table = table_page(request, _up_to_turn(request, turns, "id"), {"id": ["id"]}, "-id")
    if not table.rows:
        return None
    [last] = with_entities(request.actor, table.rows[:1])
    return show(request, "sessions/ended.html", {"table": table, "memory": last, "name": session_name(last.source)})


def _up_to_turn(request: PageRequest, turns: QuerySet[Any], order: str) -> QuerySet[Any]:
    """So that the latest page holds the turn that `?turn=` names."""
    places = turns.order_by(order).values_list(order, flat=True)
    place = places.filter(public_id=request.GET["turn"]).first() if "turn" in request.GET else None
    if place is None:
        return turns
    return turns.filter(**{f"{order}__lte": max(places.filter(**{f"{order}__gte": place})[: TURNS_AFTER + 1])})


def _deed(version: SessionVersion) -> str:
    if version.action in DEEDS:
        return str(DEEDS[version.action])
    changes = {_("set variables") if field == "variables" else _("chose what is kept") for field in version.fields}
    return _(" and ").join(sorted(changes, reverse=True))


@page(Role.EDITOR, "session.closed", methods=POST)
def close(request: PageRequest, uid: str) -> HttpResponse:
    cause = Cause(reason=checked(ReasonForm(request.POST))["reason"])
    close_session(actor=request.actor, address=_address_by_uid(request, uid), cause=cause)
    return go_to(request, "session", uid, toast=_("Closed. What it keeps is being stored as memories."))


@page(Role.EDITOR, "session.deleted", methods=POST)
def delete(request: PageRequest, uid: str) -> HttpResponse:
    delete_session(actor=request.actor, address=_address_by_uid(request, uid))
    return go_to(request, "sessions", toast=_("The session is deleted."))


def _address(session: Session) -> SessionPath:
    return SessionPath(session.scope, session.name)


def _address_by_uid(request: PageRequest, uid: str) -> SessionPath:
    with request.actor.transaction():
        return _address(access_session_by_uid(request.actor, uid))
