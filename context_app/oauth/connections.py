"""Connections and their tokens. Each token begins like its connection's key, which leads to its tenant."""

import secrets
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from context_app.models import Connection
from rollbook_core.api.authentication import Caller, caller_with
from rollbook_core.audit.trail import Change, record
from rollbook_core.base.errors import NotFound, Unauthorized
from rollbook_core.tenants.actors import Actor, system_actor
from rollbook_core.tenants.models import ApiKey
from rollbook_core.tenants.tokens import digest, lookup_part
from rollbook_core.tenants.transactions import tenant_transaction
from team_app import services as team

PREFIX = "mcp_"
CODE_LIFE = timedelta(minutes=10)
ACCESS_LIFE = timedelta(hours=1)
IDLE_LIFE = timedelta(days=90)
# Two requests of one client may refresh at once, or one may be sent again. Any later reuse is a sign of theft.
HONEST_REUSE = timedelta(minutes=1)


def connect(*, actor: Actor, agent: str, client_id: str, client_name: str, redirect_uri: str, challenge: str) -> str:
    """Returns the authorization code. The connection ends with it, unless it is redeemed."""
    with actor.transaction():
        key = team.create_key(actor=actor, name=agent, expires_at=timezone.now() + CODE_LIFE).key
        code = new_token(key)
        Connection.objects.create(
            api_key=key,
            granted_by=actor.identity,
            client_id=client_id,
            client_name=client_name,
            redirect_uri=redirect_uri,
            code_challenge=challenge,
            code_digest=digest(code),
        )
        record(actor, Change("assistant.connected", key.public_id))
    return code


def list_connections(actor: Actor) -> QuerySet[Connection]:
    actor.require_admin()
    return _living().select_related("api_key__agent__identity", "granted_by").order_by("-id")


def revoke(*, actor: Actor, connection_id: str) -> None:
    with actor.transaction():
        connection = list_connections(actor).filter(public_id=connection_id).first()
        if connection is None:
            raise NotFound("There is no connection with this id. It may have ended already.")
        team.revoke_key(actor=actor, name=connection.api_key.agent.name, key_id=connection.api_key.public_id)


def new_token(key: ApiKey) -> str:
    return f"{PREFIX}{key.lookup}{secrets.token_hex(24)}"


def holder_of(token: str, column: str) -> Connection | None:
    """The living connection that has this token's hash in that column."""
    if not (token.isascii() and token.isprintable()):
        return None
    key = ApiKey.objects.select_related("tenant").filter(lookup=lookup_part(token.removeprefix(PREFIX))).first()
    if key is None:
        return None
    with tenant_transaction(key.tenant.id):
        held = _living().filter(api_key=key, api_key__agent__disabled_at=None, **{column: digest(token)})
        return held.select_related("api_key__tenant", "api_key__agent__identity").first()


def exchange(connection: Connection, *, access: str, refresh: str) -> bool:
    """Put new tokens in place of the code or refresh token that it was found by. False if another request did first."""
    now, spent = timezone.now(), {"code_digest": connection.code_digest, "refresh_digest": connection.refresh_digest}
    with tenant_transaction(connection.api_key.tenant.id):
        won = Connection.objects.filter(id=connection.id, **spent).update(
            code_digest="",
            access_digest=digest(access),
            refresh_digest=digest(refresh),
            spent_digest=connection.code_digest or connection.refresh_digest,
            issued_at=now,
        )
        if won:
            ApiKey.objects.filter(id=connection.api_key_id).update(expires_at=now + IDLE_LIFE)
    return bool(won)


def note_reuse(token: str) -> None:
    connection = holder_of(token, "spent_digest")
    if connection and connection.issued_at and connection.issued_at < timezone.now() - HONEST_REUSE:
        revoke(actor=system_actor(connection.api_key.tenant), connection_id=connection.public_id)


def identify_assistant(token: str, request_id: str) -> Caller:
    connection = holder_of(token, "access_digest")
    if not (connection and connection.issued_at and connection.issued_at > timezone.now() - ACCESS_LIFE):
        raise Unauthorized("This access token has expired, or its connection has ended. Refresh it, or connect again.")
    return caller_with(connection.api_key, request_id)


def _living() -> QuerySet[Connection]:
    return Connection.objects.filter(api_key__revoked_at=None, api_key__expires_at__gt=timezone.now())
