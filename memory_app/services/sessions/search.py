"""Searching one session's messages. It is a service because it may call an embedder, and it writes a receipt."""

from dataclasses import dataclass

from django.db.models import Q

from memory_app.models import Message, Session
from memory_app.selectors.sessions import SessionPath, access_session, messages_of, sessions_at
from rollbook_core.audit.trail import Served, write_receipt
from rollbook_core.search.queries import Query, prepare_query
from rollbook_core.search.ranking import Ranked
from rollbook_core.search.searching import Notice, search
from rollbook_core.tenants.actors import Actor

DEFAULT_LIMIT = 10


@dataclass(frozen=True)
class MessageHit:
    message: Message
    ranked: Ranked
    passage: str | None
    """Of a long message, the part that matched."""


@dataclass(frozen=True)
class RecalledMessages:
    hits: list[MessageHit]
    notices: list[Notice]
    receipt: str


def recall_messages(
    *, actor: Actor, address: SessionPath, query: str, limit: int = DEFAULT_LIMIT, min_relevance: float = 0
) -> RecalledMessages:
    prepared = prepare_query(actor, query, granted_partitions(actor, address))
    with actor.transaction():
        session = access_session(actor, address)
        hits, notices = find_messages(prepared, session, limit=limit, min_relevance=min_relevance)
        served = [Served(Message.KIND, hit.message.public_id, hit.message.version) for hit in hits]
        receipt = write_receipt(actor, action="session.recalled", query=query, items=served, session=session.public_id)
    return RecalledMessages(hits, notices, receipt)


def granted_partitions(actor: Actor, address: SessionPath) -> Q:
    return Q(kind=Message.KIND, name__in=sessions_at(actor, address).values("public_id"))


def find_messages(
    query: Query, session: Session, *, limit: int, min_relevance: float
) -> tuple[list[MessageHit], list[Notice]]:
    """Search inside the caller's transaction. The caller writes the receipt."""
    results = search(query, Message.KIND, limit=limit, min_relevance=min_relevance)
    messages = messages_of(session).in_bulk(results.items)
    found = [(messages[hit.item], hit) for hit in results.hits if hit.item in messages]
    hits = [MessageHit(message, hit, query.passage(message.content, hit.part_meanings)) for message, hit in found]
    return hits, results.notices
