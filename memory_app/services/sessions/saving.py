"""The one place that writes sessions and messages: the row, its version, its audit event and its index entry."""

import json
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Any

from django.utils import timezone

from memory_app.models.sessions import Message, MessageVersion, Session, SessionVersion
from memory_app.selectors.sessions import Address, access_session
from rollbook_core.audit.trail import NO_CAUSE, Cause, Change, new_version, record
from rollbook_core.base.errors import Conflict
from rollbook_core.search.indexing import Record, update_index
from rollbook_core.search.vectors import NO_EMBEDDINGS, Embeddings
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.transactions import lock_names, note_write

UNINDEX_BATCH = 1_000


def lock_addresses(addresses: Iterable[Address | Session]) -> None:
    """Writers of one session take turns. The lock is on its name, so it also covers one that does not exist yet."""
    lock_names("session", (f"{address.scope}\n{address.name}" for address in addresses))


def lock_session(actor: Actor, address: Address) -> Session:
    """A session that the actor may change, and that nobody else can until the commit."""
    actor.grants.require_write(address.scope)
    lock_addresses([address])
    return access_session(actor, address)


def lock_again(session: Session) -> Session | None:
    """For a job that read the session earlier: its present state, locked, or None if it is gone."""
    lock_addresses([session])
    return Session.objects.filter(id=session.id).first()


def require_open(session: Session) -> None:
    if session.closed:
        raise Conflict(
            "This session is closed, and takes no more writes. Use another id, or delete it first.",
            code="session_closed",
            target=session.public_id,
        )


def renew(session: Session, ttl_seconds: int | None = None) -> None:
    """Start its lifetime afresh. This is no update, so it leaves no version and no event."""
    session.ttl_seconds = ttl_seconds or session.ttl_seconds
    session.updated_at = timezone.now()
    session.expires_at = session.updated_at + timedelta(seconds=session.ttl_seconds)
    session.save(update_fields=["ttl_seconds", "updated_at", "expires_at", "message_count", "last_position"])
    note_write()


def save_version(actor: Actor, session: Session, action: str, cause: Cause = NO_CAUSE, **values: Any) -> None:
    """Give a locked session these values, in a new version. A change that changes nothing adds none."""
    changed = [name for name, value in values.items() if not _same(getattr(session, name), value)]
    if session.version and not changed:
        return
    for name, value in values.items():
        setattr(session, name, value)
    session.version += 1
    session.save(update_fields=[*changed, "version"] if session.pk else None)
    state = {
        "variables": session.variables,
        "summary": session.summary,
        "summarised_through": session.summarised_through,
        "closed": session.closed,
    }
    facts = {"session": session, "version": session.version, "action": action, "state": state, "fields": changed}
    new_version(SessionVersion, actor, cause, **facts).save()
    record(actor, Change(action, session.public_id, session.version, changed))


def _same(one: Any, other: Any) -> bool:
    """To Python, though not to JSON, 1 and true are equal."""
    if isinstance(one, dict):
        return json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)
    return bool(one == other)


def note_messages(
    actor: Actor, messages: Sequence[Message], action: str, cause: Cause, embeddings: Embeddings = NO_EMBEDDINGS
) -> None:
    """Write the versions, events and index entries of messages that were just added or removed."""
    MessageVersion.objects.bulk_create(
        new_version(
            MessageVersion,
            actor,
            cause,
            message=message,
            version=message.version,
            action=action,
            state={"removed": message.removed},
            fields=["removed"] if message.version > 1 else [],
        )
        for message in messages
    )
    record(actor, *(Change(action, message.public_id, message.version) for message in messages))
    update_index(
        actor,
        Message.KIND,
        put=[index_record(message) for message in messages if message.content and not message.removed],
        remove=[message.id for message in messages if message.removed],
        embeddings=embeddings,
    )


def remove(actor: Actor, session: Session, action: str) -> None:
    """Delete a locked session for good. While its promotion is pending it only retires, until a later sweep."""
    if not session.retired:
        items = list(session.messages.values_list("id", flat=True))
        for start in range(0, len(items), UNINDEX_BATCH):
            update_index(actor, Message.KIND, remove=items[start : start + UNINDEX_BATCH])
        record(actor, Change(action, session.public_id))
    if session.promotion == Session.Promotion.PENDING:
        Session.objects.filter(id=session.id).update(retired=True, expires_at=timezone.now())
    else:
        session.messages.only("id", "session").delete()
        session.delete()


def index_record(message: Message) -> Record:
    uid = message.session.public_id
    return Record(
        item=message.id,
        text=message.content,
        partition=uid,
        thread=uid,
        speaker=message.name,
        observed_at=message.created_at,
    )
