"""Adding and removing messages, and setting variables. Each of these renews the session's life."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.utils import timezone

from entities_app.selectors.records import require_type_write, resolve_records
from memory_app.models import Message, Session, SessionLink
from memory_app.selectors.about import own_subjects
from memory_app.selectors.sessions import SessionPath, messages_of, sessions_at, subjects_of, with_links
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
from rollbook_core.base.limits import limits
from rollbook_core.search.vectors import embed_texts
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
    cause: Cause = NO_CAUSE,
) -> Appended:
    """Add all of them, next to each other, or none. The first write creates the session."""
    messages = clean_messages(messages)
    check_ttl(ttl_seconds)
    actor.grants.require_write(address.scope)
    embeddings = embed_texts(actor, [message.content for message in messages if message.content])
    with actor.transaction():
        session = _open_or_start(actor, address, entities, cause)
        _link(actor, session, entities)
        now = timezone.now()
        added = Message.objects.bulk_create(
            Message(session=session, position=position, author=actor.identity, created_at=now, **vars(message))
            for position, message in enumerate(messages, session.last_position + 1)
        )
        session.last_position += len(added)
        session.message_count += len(added)
        renew(session, ttl_seconds)
        summarise_when_due(actor, session)
        note_messages(actor, added, "message.created", cause, embeddings)
    return Appended(session, added)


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
        note_messages(actor, [message], "message.removed", cause)
    return message


def update_session(
    *,
    actor: Actor,
    address: SessionPath,
    variables: Mapping[str, Any] | None = None,
    entities: Sequence[str] = (),
    ttl_seconds: int | None = None,
    if_match: int | None = None,
    cause: Cause = NO_CAUSE,
) -> Session:
    """Setting variables can be a session's first write. Renewing alone never brings one into being."""
    check_ttl(ttl_seconds)
    actor.grants.require_write(address.scope)
    with actor.transaction():
        if variables and if_match is None:
            session = _open_or_start(actor, address, entities, cause, merged_variables({}, variables))
        else:
            session = lock_session(actor, address)
            require_open(session)
            require_version(session.version, if_match, target=session.public_id)
        _link(actor, session, entities)
        merged = merged_variables(session.variables, variables or {})
        save_version(actor, session, "session.updated", cause, variables=merged)
        renew(session, ttl_seconds)
    return session


def _open_or_start(
    actor: Actor, address: SessionPath, entities: Sequence[str], cause: Cause, variables: dict[str, Any] | None = None
) -> Session:
    lock_addresses([address])
    if session := with_links(sessions_at(actor, address)).first():
        require_open(session)
        return session
    if earlier := Session.objects.filter(scope=address.scope, name=address.name, retired=False).first():
        if not earlier.expired:
            raise Conflict("A session that you may not use has this id. Choose another.", target=earlier.public_id)
        remove(actor, earlier, "session.expired")
    session = Session(scope=address.scope, name=address.name, author=actor.identity, expires_at=timezone.now())
    save_version(actor, session, "session.created", cause, variables=variables or {})
    if not entities:
        _link(actor, session, [entity.reference for entity in own_subjects(actor)])
    return session


def _link(actor: Actor, session: Session, names: Sequence[str]) -> None:
    """Its entities are settled with its first message, so that what was said about one never counts for another."""
    if not names:
        return
    if len(names) > limits().links:
        raise Invalid.field("entities", f"A session is about at most {limits().links} records.")
    named = list(dict.fromkeys(resolve_records(actor, names).values()))
    settled = subjects_of(session)
    if set(named) == set(settled):
        return
    if settled or session.last_position:
        raise Conflict(
            "This session began with other entities, and keeps them. Leave `entities` out, or start a new session.",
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
                    remove(actor, session, "session.expired")
