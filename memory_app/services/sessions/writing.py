"""Adding and removing messages, and setting variables or what is kept. Each of these renews the session's life."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.utils import timezone

from entities_app.models import Entity
from entities_app.selectors.records import require_type_write, resolve_records
from memory_app.models import Message, Session, SessionLink
from memory_app.selectors.about import own_subjects
from memory_app.selectors.sessions import SessionPath, messages_of, sessions_at, subjects_of, with_links
from memory_app.services.sessions.closing import extract_soon, promote_on_expiry
from memory_app.services.sessions.keeping import forget_turn, keep_turns, texts_of
from memory_app.services.sessions.saving import (
    NewMessage,
    check_ttl,
    clean_messages,
    lock_addresses,
    lock_again,
    lock_session,
    merged_variables,
    note_messages,
    remove,
    renew,
    require_open,
    save_version,
)
from memory_app.services.sessions.summary import drop_stale_summary, summarise_when_due
from rollbook_core.audit.trail import NO_CAUSE, Cause, Change, record, require_version
from rollbook_core.base.errors import Conflict, Invalid, NotFound
from rollbook_core.base.ids import new_id
from rollbook_core.base.limits import limits
from rollbook_core.base.sql import insert_all
from rollbook_core.search.vectors import NO_EMBEDDINGS, Embeddings, embed_texts
from rollbook_core.tenants.actors import Actor


@dataclass(frozen=True)
class Appended:
    session: Session
    messages: list[Message]


def append_messages(
    *,
    actor: Actor,
    address: SessionPath,
    messages: Sequence[NewMessage],
    entities: Sequence[str] = (),
    ttl_seconds: int | None = None,
    keep: Session.Keep | None = None,
    keep_on_expiry: bool | None = None,
    cause: Cause = NO_CAUSE,
) -> Appended:
    """Add all of them, next to each other, or none. The first write creates the session."""
    messages = clean_messages(messages)
    check_ttl(ttl_seconds)
    actor.grants.require_write(address.scope)
    embeddings = embed_texts(actor, texts_of(messages))
    with actor.transaction():
        keeping = _given(keep=keep, keep_on_expiry=keep_on_expiry)
        session = _open_or_start(actor, address, entities, cause, **keeping)
        _link(actor, session, entities)
        save_version(actor, session, "session.updated", cause, **keeping)
        return Appended(session, add(actor, session, messages, embeddings, ttl_seconds, cause))


def add(
    actor: Actor,
    session: Session,
    messages: Sequence[NewMessage],
    embeddings: Embeddings,
    ttl_seconds: int | None,
    cause: Cause = NO_CAUSE,
    subjects: Sequence[Entity] | None = None,
) -> list[Message]:
    """Add clean messages to a locked, open session. `subjects` are its records, if the caller has them."""
    facts = {"session": session, "author": actor.identity, "created_at": timezone.now()}
    added = [
        Message(public_id=new_id(Message.id_prefix), position=position, **facts, **vars(message))
        for position, message in enumerate(messages, session.last_position + 1)
    ]
    insert_all(added)
    session.last_position += len(added)
    session.message_count += len(added)
    if session.keeps_at_once:
        _keep_now(actor, session, subjects, added, embeddings)
    renew(session, ttl_seconds)
    summarise_when_due(actor, session)
    note_messages(actor, added, "message.created", cause, embeddings)
    return added


def _keep_now(
    actor: Actor,
    session: Session,
    subjects: Sequence[Entity] | None = None,
    added: Sequence[Message] = (),
    embeddings: Embeddings = NO_EMBEDDINGS,
) -> None:
    if keep_turns(actor, session, subjects_of(session) if subjects is None else subjects, added, embeddings):
        extract_soon(actor, session)


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def remove_last_message(*, actor: Actor, address: SessionPath, cause: Cause = NO_CAUSE) -> Message:
    with actor.transaction():
        session = lock_session(actor, address)
        require_open(session)
        message = messages_of(session).last()
        if message is None:
            raise NotFound("This session has no messages.", code="no_messages", target=session.public_id)
        message.removed = True
        message.version += 1
        message.save(update_fields=["removed", "version"])
        session.message_count -= 1
        renew(session)
        drop_stale_summary(actor, session, message)
        forget_turn(actor, session, message, cause)
        note_messages(actor, [message], "message.removed", cause)
    return message


def update_session(
    *,
    actor: Actor,
    address: SessionPath,
    variables: Mapping[str, Any] | None = None,
    entities: Sequence[str] = (),
    ttl_seconds: int | None = None,
    keep: Session.Keep | None = None,
    keep_on_expiry: bool | None = None,
    if_match: int | None = None,
    cause: Cause = NO_CAUSE,
) -> Session:
    """Setting variables, or what is kept, can be a session's first write. Renewing alone never is."""
    check_ttl(ttl_seconds)
    actor.grants.require_write(address.scope)
    with actor.transaction():
        keeping = _given(keep=keep, keep_on_expiry=keep_on_expiry)
        if (variables or keeping) and if_match is None:
            first = merged_variables({}, variables or {})
            session = _open_or_start(actor, address, entities, cause, variables=first, **keeping)
        else:
            session = lock_session(actor, address)
            require_open(session)
            require_version(session.version, if_match, target=session.public_id)
        _link(actor, session, entities)
        merged = merged_variables(session.variables, variables or {})
        save_version(actor, session, "session.updated", cause, variables=merged, **keeping)
        if session.keeps_at_once:
            _keep_now(actor, session)
        renew(session, ttl_seconds)
    return session


def _open_or_start(
    actor: Actor, address: SessionPath, entities: Sequence[str], cause: Cause, **first_values: Any
) -> Session:
    lock_addresses([address])
    if session := with_links(sessions_at(actor, address)).first():
        require_open(session)
        return session
    session = start(actor, address, cause, **first_values)
    if not entities:
        _link(actor, session, [entity.reference for entity in own_subjects(actor)])
    return session


def start(actor: Actor, address: SessionPath, cause: Cause = NO_CAUSE, **values: Any) -> Session:
    """A new session at a locked address, where the actor has found none."""
    if earlier := Session.objects.filter(scope=address.scope, name=address.name, retired=False).first():
        if not earlier.expired:
            raise Conflict("A session that you may not use has this id. Choose another.", target=earlier.public_id)
        _expire(actor, earlier)
    session = Session(scope=address.scope, name=address.name, author=actor.identity, expires_at=timezone.now())
    save_version(actor, session, "session.created", cause, **values)
    return session


def _link(actor: Actor, session: Session, names: Sequence[str]) -> None:
    if not names:
        return
    if len(names) > limits().links:
        raise Invalid.field("entities", f"A session is about at most {limits().links} records.")
    link(actor, session, list(dict.fromkeys(resolve_records(actor, names).values())))


def link(actor: Actor, session: Session, named: Sequence[Entity]) -> None:
    """Its entities are settled with its first message, so that what was said about one never counts for another."""
    settled = subjects_of(session)
    if set(named) == set(settled):
        return
    if settled or session.last_position:
        raise Conflict(
            "This session began with other entities, and keeps them. Name the same ones, or start a new session.",
            code="other_entities",
            target=session.public_id,
        )
    for entity in named:
        require_type_write(actor, entity.type.name, target=entity.public_id)
    SessionLink.objects.bulk_create(SessionLink(session=session, entity=entity) for entity in named)
    record(actor, Change("session.linked", session.public_id, session.version, ["entities"]))


# Deleting a session, on request or when its life is over. Memories promoted from it stay.


SWEEP_BATCH = 200


def delete_session(*, actor: Actor, address: SessionPath, if_match: int | None = None) -> None:
    with actor.transaction():
        session = lock_session(actor, address)
        require_version(session.version, if_match, target=session.public_id)
        remove(actor, session, "session.deleted")


def remove_expired_sessions(*, actor: Actor) -> None:
    """One transaction a session, so that live sessions that share its lock hardly wait."""
    due = Session.objects.filter(expires_at__lte=timezone.now()).exclude(promotion=Session.Promotion.PENDING)
    while True:
        with actor.transaction():
            batch = list(due.only("scope", "name")[:SWEEP_BATCH])
        if not batch:
            return
        for found in batch:
            with actor.transaction():
                session = lock_again(found)
                if session and session.expired:
                    _expire(actor, session)


def _expire(actor: Actor, session: Session) -> None:
    promote_on_expiry(actor, session)
    remove(actor, session, "session.expired")
