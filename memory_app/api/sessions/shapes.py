"""What the routes of sessions share."""

from collections.abc import Sequence
from typing import Any

from rest_framework import serializers

from memory_app.models.sessions import LONGEST_TTL_SECONDS, Session
from memory_app.selectors.sessions import Address, linked_entities, session_address
from rollbook_core.api.endpoints import Call
from rollbook_core.api.fields import (
    Flag,
    Input,
    Integer,
    Items,
    JsonObject,
    Label,
    OptionalText,
    Output,
    Scope,
    Text,
    Time,
)
from rollbook_core.tenants.actors import Actor


class SessionQuery(Input):
    scope = Scope(required=False, help_text="The session's scope. The default is your home scope.")


class WriteInput(Input):
    entities = Items(child=Label(), required=False, help_text="The records that it is about, such as `customer/acme`.")
    ttl_seconds = Integer(
        required=False,
        min_value=1,
        max_value=LONGEST_TTL_SECONDS,
        help_text="How long it lives after each write, from now on. A new session has 24 hours.",
    )


class SessionOutput(Output):
    id = Text(source="name")
    uid = Text(source="public_id", help_text="Its id in audit events and on receipts.")
    scope = Text()
    entities = serializers.ListField(child=Text())
    author = Text(source="author.name", help_text="Who made the first write.")
    variables = JsonObject()
    summary = OptionalText()
    message_count = serializers.IntegerField()
    closed = Flag()
    closed_at = Time(allow_null=True)
    promotion = serializers.ChoiceField(Session.Promotion.choices)
    ttl_seconds = serializers.IntegerField()
    expires_at = Time()
    created_at = Time()
    updated_at = Time(help_text="Its last write.")
    version = serializers.IntegerField()


def address_of(call: Call, name: str) -> Address:
    return session_address(call.actor, name, call.query.get("scope"))


def session_facts(actor: Actor, sessions: Sequence[Session]) -> list[dict[str, Any]]:
    """What `SessionOutput` reads. Call inside a transaction."""
    names = {id: [each.reference for each in found] for id, found in linked_entities(actor, sessions).items()}
    return [
        {**vars(session), "author": session.author, "closed": session.closed, "entities": names[session.id]}
        for session in sessions
    ]
