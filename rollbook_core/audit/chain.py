"""The keyed parts of the trail: each event's tag, and the links that seal events in order.

The keys live outside the database, so whoever can only write to it can make neither.
"""

import hmac
import json
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, NamedTuple

from django.conf import settings
from django.db import connection

from rollbook_core.audit.models import Event, FirstName
from rollbook_core.base.errors import Invalid
from rollbook_core.base.ids import new_id
from rollbook_core.base.sql import as_json, planned_without, send
from rollbook_core.tenants.models import Identity
from rollbook_core.tenants.transactions import current_tenant_id

MAC_BYTES = 16

_FACTS = """
    SELECT e.public_id, e.at, e.actor_id, i.kind, COALESCE(f.name, i.name), e.action, e.target, e.version, e.fields,
        e.outcome, e.code, e.request_id, e.follows, e.tag
    FROM (SELECT * FROM audit_event WHERE public_id = ANY(%(ids)s) ORDER BY public_id OFFSET 0) e
    LEFT JOIN tenants_identity i ON i.id = e.actor_id LEFT JOIN audit_firstname f ON f.identity_id = i.id
"""
_COLUMNS = "public_id, at, actor_id, action, target, version, fields, outcome, code, request_id, follows, tag"
_APPEND = f"""
    WITH given AS (SELECT * FROM json_populate_recordset(NULL::audit_event, %(events)s) WITH ORDINALITY), written AS (
        INSERT INTO audit_event (tenant_id, {_COLUMNS}) SELECT %(tenant)s, {_COLUMNS} FROM given ORDER BY ordinality
    )
    INSERT INTO audit_unsealed (tenant_id, event) SELECT %(tenant)s, public_id FROM given ORDER BY ordinality
"""


class Head(NamedTuple):
    """The end of a chain at some moment. It stands for every event up to there."""

    position: int = 0
    link: str = ""

    def __str__(self) -> str:
        return f"{self.position}-{self.link}" if self.position else ""

    @classmethod
    def parse(cls, text: str) -> "Head":
        found = re.fullmatch(rf"([1-9][0-9]{{0,17}})-([0-9a-f]{{{2 * MAC_BYTES}}})", text.strip())
        if found is None:
            raise Invalid.field("head", "Give a head as verification gave it: a number, a dash and 32 characters.")
        return cls(int(found[1]), found[2])


class Facts(NamedTuple):
    """An event as people read it. The actor is here by name, so renaming or swapping one changes its events."""

    public_id: str
    at: datetime
    actor_id: int
    actor_kind: str
    actor_name: str
    action: str
    target: str
    version: int | None
    fields: list[str]
    outcome: str
    code: str
    request_id: str
    follows: str
    tag: str = ""

    @property
    def tagged(self) -> bytes:
        """What its tag covers."""
        return _message("event", self.public_id, self.at.astimezone(UTC).isoformat(), *self[2:-1])


def linked(previous: Head, event_id: str, facts: Facts | None) -> bytes:
    """What the link after `previous` covers. An event that went before it was sealed has no facts."""
    return _message("seal", *previous, event_id, facts and facts.tag) + (facts.tagged if facts else b"")


def renamed(identity_id: int, first: str, present: str) -> bytes:
    """What the tag of a `FirstName` covers."""
    return _message("name", identity_id, first, present)


def sign(message: bytes) -> str:
    return _mac(settings.AUDIT_KEYS[0], message)


def is_signed(message: bytes, mac: str) -> bool:
    """By any of the keys, so that earlier ones can stay listed behind a new one."""
    return any(hmac.compare_digest(_mac(key, message).encode(), str(mac).encode()) for key in settings.AUDIT_KEYS)


def current_head() -> Head:
    rows = fetch("SELECT position, link FROM audit_seal WHERE tenant_id = %(tenant)s ORDER BY position DESC LIMIT 1")
    return Head(*rows[0]) if rows else Head()


def facts_of(event_ids: Iterable[str]) -> dict[str, Facts]:
    with planned_without("sort"):
        return {row[0]: Facts(*row) for row in fetch(_FACTS, ids=list(event_ids))}


def sealed_among(event_ids: Iterable[str]) -> set[str]:
    with planned_without("sort"):
        found = fetch("SELECT event FROM audit_seal WHERE event = ANY(%(ids)s) ORDER BY event", ids=list(event_ids))
    return {event_id for (event_id,) in found}


def append_events(events: Iterable[Event]) -> None:
    """Tag and store unsaved events in the open transaction, and line them up for the sealer."""
    events = list(events)
    if not events:
        return
    members = {actor.id for actor in {event.actor for event in events} if actor.kind == Identity.Kind.MEMBER}
    first_names = (
        dict(FirstName.objects.filter(identity__in=members).values_list("identity", "name")) if members else {}
    )
    follows, rows = str(current_head()), []
    for event in events:
        actor = event.actor
        facts = Facts(
            event.public_id or new_id(Event.id_prefix),
            event.at,
            actor.id,
            actor.kind,
            first_names.get(actor.id, actor.name),
            event.action,
            event.target,
            event.version,
            event.fields,
            event.outcome,
            event.code,
            event.request_id,
            follows,
        )
        rows.append(dict(zip(Facts._fields, facts, strict=True), tag=sign(facts.tagged)))
    send(_APPEND, {"tenant": current_tenant_id(), "events": as_json(rows)})


def rename_member(identity: Identity, name: str) -> None:
    """The only way to rename an identity. Any other breaks the chain."""
    stored = Identity.objects.select_for_update(no_key=True).get(id=identity.id, kind=Identity.Kind.MEMBER)
    first, _ = FirstName.objects.get_or_create(identity=stored, defaults={"name": stored.name})
    first.tag = sign(renamed(stored.id, first.name, name))
    first.save(update_fields=["tag"])
    Identity.objects.filter(id=stored.id).update(name=name)


def fetch(sql: str, **values: Any) -> list[tuple[Any, ...]]:
    """The rows of a query, which may name the open tenant as `%(tenant)s`."""
    with connection.cursor() as cursor:
        cursor.execute(sql, {"tenant": current_tenant_id(), **values})
        return list(cursor.fetchall())


def _message(*parts: Any) -> bytes:
    """With the tenant in it, nothing can be copied from another's trail."""
    return json.dumps([current_tenant_id(), *parts]).encode()


def _mac(key: str, message: bytes) -> str:
    return hmac.digest(key.encode(), message, "sha256")[:MAC_BYTES].hex()
