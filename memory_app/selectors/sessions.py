"""The sessions that an actor may reach, and their messages."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from entities_app.models import Entity
from entities_app.selectors.records import families, survivors
from memory_app.models import USER, Message, Session, SessionLink, side_of
from memory_app.selectors.about import about_any
from rollbook_core.base.errors import NotFound
from rollbook_core.base.sql import select
from rollbook_core.base.text import clean_name
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.scopes import clean_scope, within

LATEST_FIRST = ("-updated_at", "-id")

_SCOPES_ABOUT = """
    SELECT DISTINCT (SELECT scope FROM memory_app_memory WHERE id = memory_id) FROM memory_app_memorylink
    WHERE entity_id = ANY(%(id)s::bigint || ARRAY(SELECT id FROM entities_app_entity WHERE survivor_id = %(id)s))
"""


@dataclass(frozen=True)
class SessionPath:
    """What identifies a session."""

    scope: str
    name: str


def session_address(actor: Actor, name: str, scope: str | None = None, *, field: str = "id") -> SessionPath:
    return SessionPath(clean_scope(actor.scope_or_home(scope)), clean_name(name, field=field))


def reachable_sessions(actor: Actor) -> QuerySet[Session]:
    """The one rule for which sessions an actor reaches. Reads and writes start here; a write also needs its grant."""
    found = Session.objects.filter(within("scope", actor.grants.readable), retired=False, expires_at__gt=timezone.now())
    found = found.filter(actor.grants.apart_from_exceptions("scope"))
    if actor.grants.records is None:
        return found
    about_others = SessionLink.objects.filter(session=OuterRef("id")).exclude(entity__in=families(actor.grants.records))
    return found.filter(~Exists(about_others))


def sessions_at(actor: Actor, address: SessionPath) -> QuerySet[Session]:
    """One session or none."""
    actor.grants.readable_within([address.scope])
    return reachable_sessions(actor).filter(scope=address.scope, name=address.name)


def with_links(sessions: QuerySet[Session]) -> QuerySet[Session]:
    """Load what showing a session needs."""
    return sessions.select_related("author", "closed_by")


def access_session(actor: Actor, address: SessionPath) -> Session:
    return _found(sessions_at(actor, address), f"There is no session with this id in {address.scope}.")


def access_session_by_uid(actor: Actor, uid: str) -> Session:
    return _found(reachable_sessions(actor).filter(public_id=uid), "There is no such session.")


def _found(sessions: QuerySet[Session], otherwise: str) -> Session:
    session = with_links(sessions).first()
    if session is None:
        raise NotFound(f"{otherwise} It may have expired, or been deleted.")
    return session


def list_sessions(
    actor: Actor, *, scope: str | None = None, closed: bool | None = None, name: str = ""
) -> QuerySet[Session]:
    """`name` is any part of a session's id."""
    found = reachable_sessions(actor)
    if name:
        found = found.filter(name__icontains=unicodedata.normalize("NFC", name))
    if scope is not None:
        found = found.filter(within("scope", actor.grants.readable_within([clean_scope(scope)])))
    if closed is not None:
        found = found.filter(closed_at__isnull=not closed)
    return with_links(found)


def subjects_of(session: Session) -> list[Entity]:
    """The records that it is about, through merges, whoever may read them. These are for rules, not for showing."""
    links = session.links.select_related("entity__type", "entity__survivor__type").order_by("id")
    return list(dict.fromkeys(link.entity.survivor or link.entity for link in links))


def linked_entities(actor: Actor, sessions: Sequence[Session]) -> dict[int, list[Entity]]:
    """By session, the records that it is about, without those that the actor may not read."""
    links = list(SessionLink.objects.filter(session__in=sessions).order_by("id").values_list("session", "entity"))
    records = survivors(actor, [entity for _, entity in links]) if links else {}
    linked: dict[int, list[Entity]] = {session.id: [] for session in sessions}
    for session, entity in links:
        if entity in records and records[entity] not in linked[session]:
            linked[session].append(records[entity])
    return linked


def messages_of(session: Session) -> QuerySet[Message]:
    return session.messages.filter(removed=False).select_related("author").order_by("position")


def turns_of(session: Session, *, after: int = 0) -> QuerySet[Message]:
    """The messages that say something, without the items that only a framework reads."""
    return messages_of(session).filter(position__gt=after).exclude(content="").defer("item")


def lacks_user(session: Session) -> bool:
    """Whether it has turns, and none of them is the user's."""
    roles = set(turns_of(session).order_by().values_list("role", flat=True).distinct())
    return bool(roles) and USER not in map(side_of, roles)


def kept_from(session: Session) -> Q:
    """The memories that came from it: its turns, and its statements or facts."""
    return Q(scope=session.scope, thread=session.public_id) | Q(public_id__in=session.promoted)


def fit_for(subjects: Sequence[Entity], scope: str, session: Session | None) -> Q:
    """The memories that a conversation's context may hold beside its own turns.

    Whatever anyone said must be about its subjects. So must all in the scopes that other records have beside its own.
    """
    foreign = Q(source__startswith=Session.SOURCE) | ~Q(speaker="")
    if any(scope.endswith(f"/{entity.reference}") for entity in subjects):
        foreign |= ~not_beside("scope", scope)
    shown = Q(thread=session.public_id) if session else Q()
    return ~shown & (~foreign | about_any(subjects) if subjects else Q())


def not_beside(column: str, scope: str) -> Q:
    """Everywhere but in the siblings of a scope. These are ranges, so that an index can skip the siblings."""
    parent = scope.rpartition("/")[0]
    return Q(**{f"{column}__lte": f"{parent}/"}) | Q(**{f"{column}__gte": f"{parent}0"}) | within(column, [scope])


def scopes_about(entity: Entity) -> list[str]:
    """Those that hold a memory about a surviving record. Call inside `by_index`."""
    return [scope for (scope,) in select(_SCOPES_ABOUT, {"id": entity.id})]


def latest(messages: QuerySet[Message], count: int) -> list[Message]:
    """The last of these, oldest first."""
    return list(messages.reverse()[:count])[::-1]


def transcript(turns: Iterable[Message]) -> str:
    """A turn's later lines are indented, so that none of them can pass for another speaker's."""
    return "\n".join(f"{turn.role}: " + "\n  ".join(turn.content.splitlines()) for turn in turns)


def first_part(turns: QuerySet[Message], *, characters: int, most: int) -> list[Message]:
    """As many of the first turns as go into one prompt, and at least one."""
    part: list[Message] = []
    for turn in turns[:most]:
        characters -= len(turn.content)
        if part and characters < 0:
            break
        part.append(turn)
    return part
