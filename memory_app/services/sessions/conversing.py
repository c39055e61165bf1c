"""One turn of a conversation with a customer: the record, its scope and the session come into being as needed."""

import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from entities_app.models import Entity
from entities_app.selectors.records import find_records, require_type_write, resolve_records
from entities_app.services.records import create_entity
from entities_app.values.edits import Edit
from memory_app.models import Session
from memory_app.selectors.sessions import SessionPath, session_address, sessions_at, with_links
from memory_app.services.saving import lock_scopes
from memory_app.services.sessions.closing import reopen
from memory_app.services.sessions.keeping import texts_of
from memory_app.services.sessions.saving import NewMessage, check_ttl, clean_messages, lock_addresses, save_version
from memory_app.services.sessions.writing import add, link, start
from rollbook_core.base.errors import Conflict, Invalid
from rollbook_core.base.sql import select
from rollbook_core.base.text import clean_name
from rollbook_core.search.vectors import Embeddings, embed_texts
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.scopes import clean_scope

KEEP_ALL: dict[str, Any] = {"keep": Session.Keep.TURNS, "keep_on_expiry": True}
# Each turn asks this, and building the query that follows merges would take a tenth of its time.
_LINKED = "SELECT entity_id FROM memory_app_sessionlink WHERE session_id = %s"


@dataclass(frozen=True)
class Written:
    session: Session
    about: Entity
    embeddings: Embeddings


def conversation_address(actor: Actor, *, session: str, about: str, scope: str | None) -> SessionPath:
    """The default scope follows `about` as it is given, so that merging the record does not move a conversation."""
    type_name, slash, key = about.partition("/")
    if not slash:
        raise Invalid.field("about", "Name a record as type/key, such as customer/mai.")
    reference = f"{clean_name(type_name, field='about')}/{clean_name(key, field='about')}"
    scope = scope or clean_scope(f"{actor.scope_or_home(None).rstrip('/')}/{reference}", field="about")
    return session_address(actor, session, scope, field="session")


def add_turn(
    *, actor: Actor, address: SessionPath, about: str, messages: Sequence[NewMessage], ttl_seconds: int | None = None
) -> Written:
    """Add the messages and keep them as memories, or do nothing at all. A closed session opens again."""
    messages = clean_messages(messages)
    check_ttl(ttl_seconds)
    actor.grants.require_write(address.scope)
    require_type_write(actor, about.partition("/")[0])
    embeddings = embed_texts(actor, texts_of(messages))
    with actor.transaction():
        lock_addresses([address])
        record = find_records(actor, [about]).get(about) or _new_record(actor, about, address)
        session = with_links(sessions_at(actor, address)).first() or start(actor, address, **KEEP_ALL)
        if select(_LINKED, [session.id]) != [(record.id,)]:
            link(actor, session, [record])
        if session.closed:
            reopen(actor, session)
        # Whoever has told a session to keep nothing is not overruled.
        if session.keep != Session.Keep.NOTHING:
            save_version(actor, session, "session.updated", **KEEP_ALL)
        add(actor, session, messages, embeddings, ttl_seconds, subjects=[record])
    return Written(session, record, embeddings)


def _new_record(actor: Actor, about: str, address: SessionPath) -> Entity:
    """Its key is its name, until someone gives it a better one."""
    type_name, _, key = unicodedata.normalize("NFC", about).partition("/")
    # Writers of memories lock the scope before the type.
    lock_scopes([address.scope])
    try:
        # Another conversation with the same customer may have begun meanwhile.
        with suppress(Conflict):
            return create_entity(actor=actor, type_name=type_name, key=key, edit=Edit(name=key))
    except Invalid as problem:
        raise Invalid.field("about", f"{about} does not exist, and cannot be made. {problem.detail}") from None
    return resolve_records(actor, [about], field="about")[about]
