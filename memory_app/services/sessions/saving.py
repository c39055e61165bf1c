"""The one place that writes sessions and messages: the row, its version, its audit event and its index entry."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone

from memory_app.models import LONGEST_TTL_SECONDS, Message, MessageVersion, Session, SessionVersion
from memory_app.selectors.sessions import SessionPath, access_session
from rollbook_core.audit.trail import NO_CAUSE, Cause, Change, new_version, record
from rollbook_core.base.errors import Conflict, Invalid
from rollbook_core.base.limits import limits
from rollbook_core.base.sql import insert_all
from rollbook_core.base.text import UNSTORABLE_MESSAGE, clean_name, json_bytes, storable
from rollbook_core.search.indexing import Record, update_index
from rollbook_core.search.vectors import NO_EMBEDDINGS, Embeddings
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.transactions import lock_names, note_write

UNINDEX_BATCH = 1_000
_PROGRESS = ("message_count", "last_position", "kept_through", "promotion")


def lock_addresses(addresses: Iterable[SessionPath | Session]) -> None:
    """Writers of one session take turns. The lock is on its name, so it also covers one that does not exist yet."""
    lock_names("session", (f"{address.scope}\n{address.name}" for address in addresses))


def lock_session(actor: Actor, address: SessionPath) -> Session:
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
    session.save(update_fields=["ttl_seconds", "updated_at", "expires_at", *_PROGRESS])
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
        "keep": str(session.keep),
        "keep_on_expiry": session.keep_on_expiry,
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
    versions = [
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
    ]
    insert_all(versions)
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
        observed_at=message.said_at,
    )


# What a session and its messages may hold, whichever way they come in.


@dataclass(frozen=True)
class NewMessage:
    role: str
    content: str = ""
    name: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)
    item: Any = None
    """Opaque JSON, kept for a framework."""
    observed_at: datetime | None = None


def clean_messages(messages: Sequence[NewMessage]) -> list[NewMessage]:
    if not 0 < len(messages) <= limits().batch_items:
        raise Invalid.field("messages", f"Give 1 to {limits().batch_items:,} messages.")
    return [_clean_message(message, f"messages.{position}") for position, message in enumerate(messages)]


def _clean_message(message: NewMessage, path: str) -> NewMessage:
    content = message.content if message.content.strip() else ""
    if not content and message.item is None:
        raise Invalid.field(f"{path}.content", "A message cannot be blank, unless it has an item.")
    if len(content) > (most := limits().content_characters):
        raise Invalid.field(f"{path}.content", f"This has {len(content):,} characters, and may have at most {most:,}.")
    if not storable(content):
        raise Invalid.field(f"{path}.content", UNSTORABLE_MESSAGE)
    _check_size(f"{path}.metadata", message.metadata, limits().metadata_bytes)
    _check_size(f"{path}.item", message.item, limits().value_bytes)
    role = clean_name(message.role, field=f"{path}.role", without="\u2028\u2029")
    name = message.name and clean_name(message.name, field=f"{path}.name", without="")
    return replace(message, role=role, content=content, name=name)


def merged_variables(present: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Each variable given replaces the old one whole, and None removes it."""
    variables = {name: value for name, value in {**present, **changes}.items() if value is not None}
    _check_size("variables", variables, limits().value_bytes)
    return variables


def check_ttl(seconds: int | None) -> None:
    if seconds is not None and not 1 <= seconds <= LONGEST_TTL_SECONDS:
        raise Invalid.field("ttl_seconds", f"Give a number from 1 to {LONGEST_TTL_SECONDS:,}, which is a year.")


def _check_size(path: str, value: Any, most: int) -> None:
    if (size := json_bytes(value)) > most:
        raise Invalid.field(path, f"This comes to {size:,} bytes as JSON, and may have at most {most:,}.")
