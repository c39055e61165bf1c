"""Conversations as people see them: live sessions, and those that have ended and left their turns as memories."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, F, Min, Q, QuerySet, Window
from django.db.models.functions import RowNumber

from entities_app.models import Entity
from entities_app.selectors.records import family_ids
from memory_app.models import Memory, Message, Session
from memory_app.selectors.about import about_any
from memory_app.selectors.memories import history, memories_in
from memory_app.selectors.sessions import reachable_sessions
from rollbook_core.tenants.actors import Actor

TURNS = ~Q(role="") & ~Q(thread="")
"""`Memory.is_turn`, as a condition."""


@dataclass(frozen=True)
class Conversation:
    uid: str
    name: str
    scope: str
    began_at: datetime
    turns: int
    session: Session | None = None
    """None once it has ended."""


@dataclass(frozen=True)
class Origin:
    """Where a memory's words were said."""

    uid: str
    name: str
    scope: str
    turn: str
    """The id of the message, or of the memory that keeps it."""


def kept_turns(actor: Actor) -> QuerySet[Memory]:
    return memories_in(actor, actor.grants.readable).filter(TURNS).exclude(status=Memory.Status.FORGOTTEN)


def session_name(source: str) -> str:
    return source.rpartition("/")[2]


def uids_called(actor: Actor, name: str) -> set[str]:
    """Of the sessions with this id in any scope, also those of which only the turns are left."""
    ended = kept_turns(actor).filter(source__endswith=f"/{name}").values_list("thread", flat=True).distinct()
    return {*reachable_sessions(actor).filter(name=name).values_list("public_id", flat=True), *ended}


def conversations_with(actor: Actor, entity: Entity) -> list[Conversation]:
    """The latest first."""
    threads = kept_turns(actor).filter(about_any([entity])).values_list("thread")
    found = {
        uid: Conversation(uid, session_name(source), scope, began_at, turns)
        for uid, source, scope, began_at, turns in threads.annotate(
            Min("source"), Min("scope"), Min("observed_at"), Count("id")
        )
    }
    live = reachable_sessions(actor).filter(links__entity__in=list(family_ids([entity.id])))
    for session in live.defer("variables", "summary", "promoted").distinct():
        uid = session.public_id
        began_at = found[uid].began_at if uid in found else session.created_at
        found[uid] = Conversation(uid, session.name, session.scope, began_at, session.message_count, session)
    return sorted(found.values(), key=lambda each: (each.began_at, each.uid), reverse=True)


def openings(actor: Actor, conversations: Sequence[Conversation], most: int) -> dict[str, list[tuple[str, str]]]:
    """By uid, who said what in the first turns."""
    found: dict[str, list[tuple[str, str]]] = defaultdict(list)
    said = Message.objects.filter(session__in=[each.session for each in conversations if each.session], removed=False)
    first = said.exclude(content="").annotate(place=Window(RowNumber(), F("session"), "position"))
    for turn in first.filter(place__lte=3 * most).annotate(uid=F("session__public_id")).defer("item").order_by("id"):
        if turn.side and len(found[turn.uid]) < most:
            found[turn.uid].append((turn.name or turn.role, turn.content))
    ended = [each for each in conversations if not each.session]
    kept = kept_turns(actor).filter(scope__in={each.scope for each in ended}, thread__in=[each.uid for each in ended])
    for memory in kept.annotate(place=Window(RowNumber(), F("thread"), "id")).filter(place__lte=most).order_by("id"):
        found[memory.thread].append((memory.speaker, memory.content))
    return found


def origin_of(actor: Actor, memory: Memory) -> Origin | None:
    """The first turn that it came from, in its session or else among the turns that were kept of that."""
    first = history(actor, memory).filter(version=1).first()
    if first is None or not first.source.startswith(Session.SOURCE) or not first.derived_from:
        return None
    live = Message.objects.filter(
        public_id__in=first.derived_from, removed=False, session__in=reachable_sessions(actor)
    )
    if message := live.select_related("session").order_by("position").first():
        return Origin(message.session.public_id, message.session.name, message.session.scope, message.public_id)
    kept = kept_turns(actor).filter(scope=first.state["scope"], versions__version=1)
    turn = kept.filter(versions__derived_from__overlap=first.derived_from).order_by("id").first()
    return Origin(turn.thread, session_name(first.source), turn.scope, turn.public_id) if turn else None
