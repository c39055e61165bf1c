"""From an API key to the actor behind it."""

import hmac
import math
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import cast

from allauth.account.adapter import get_adapter
from django.core.exceptions import PermissionDenied
from django.db import connection
from django.http import HttpRequest
from django.utils import timezone
from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request

from rollbook_core.api.models import NarrowedKey, minted_grants
from rollbook_core.audit.trail import record_refusal
from rollbook_core.base.counting import count
from rollbook_core.base.errors import Problem, RateLimited, Unauthorized
from rollbook_core.base.ids import request_id
from rollbook_core.base.limits import limits
from rollbook_core.base.sql import select, select_models
from rollbook_core.tenants.actors import Actor, agent_actor
from rollbook_core.tenants.models import Agent, ApiKey, Identity, Tenant
from rollbook_core.tenants.tokens import digest, is_narrowed, lookup_part
from rollbook_core.tenants.transactions import entering_with_each_statement, tenant_statements

KEY_USED = "key.used"
IDENTIFIED = "rollbook.caller"
"""Where in a request's META a view that passes it on to another leaves its `Caller`."""
AUDITED_USES_OF_A_DEAD_KEY = 10
LAST_USE_PRECISION = timedelta(minutes=1)

_KEY_WITH_AGENT = """
    tenants_apikey apikey, LATERAL (SELECT * FROM tenants_tenant WHERE id = apikey.tenant_id OFFSET 0) tenant,
    LATERAL (SELECT * FROM tenants_agent WHERE id = apikey.agent_id OFFSET 0) agent,
    LATERAL (SELECT * FROM tenants_identity WHERE id = agent.identity_id OFFSET 0) identity
    WHERE lookup = %(lookup)s
"""
# Nobody should wait on the disk for this.
_NOTE_USE = """
    UPDATE tenants_apikey SET last_used_at = %s WHERE id = %s
    RETURNING CASE WHEN %s THEN set_config('synchronous_commit', 'off', true) END
"""


class UnknownKey(Unauthorized):
    pass


@dataclass(frozen=True)
class Caller:
    actor: Actor
    api_key: ApiKey
    """The agent's own key, also when the caller holds one that was narrowed from it."""


def identify(token: str, request_id: str) -> Caller:
    """The key alone decides tenant and agent. Grants are read on every request, so a change applies at once."""
    key = _find_key(lookup_part(token)) if token.isascii() and token.isprintable() else None
    if key is None or not (is_narrowed(token) or hmac.compare_digest(key.digest, digest(token))):
        raise UnknownKey("This API key is not known. Check that it is whole, or ask an admin for a new one.")
    return caller_with(key, request_id, _narrowed_key(key, token) if is_narrowed(token) else None)


def caller_with(key: ApiKey, request_id: str, narrowed: NarrowedKey | None = None) -> Caller:
    """For someone who has proved that they hold this key."""
    actor = agent_actor(key.tenant, key.agent, request_id)
    if problem := _refusal(key, narrowed):
        _record_dead_key(actor, problem)
        raise problem
    if narrowed:
        actor = actor.cut_to(minted_grants(narrowed), key=narrowed.public_id)
    now = timezone.now()
    if key.last_used_at is None or now - key.last_used_at > LAST_USE_PRECISION:
        select(_NOTE_USE, [now, key.id, not connection.in_atomic_block])
    return Caller(actor, key)


def caller_of(request: HttpRequest, token: str) -> Caller:
    """Unknown keys are counted by network address. A key that works is never refused for its neighbours' sake."""
    try:
        return identify(token, request_id(request))
    except UnknownKey:
        address = ""
        with suppress(PermissionDenied):
            address = get_adapter().get_client_ip(request)
        window = count(f"unknown:{address}")
        if window.count <= limits().unknown_keys_per_minute:
            raise
        seconds = max(1, math.ceil(window.seconds_left))
        detail = f"This API key is not known, and too many such have come from your address. Try again in {seconds} s."
        raise RateLimited(detail, extra={"retry_after": seconds}) from None


def _find_key(lookup: str) -> ApiKey | None:
    with entering_with_each_statement("SELECT tenant_id FROM tenants_apikey WHERE lookup = %s", lookup):
        found = select_models([ApiKey, Tenant, Agent, Identity], _KEY_WITH_AGENT, {"lookup": lookup})
    for key, tenant, agent, identity in found:
        key.tenant, key.agent, agent.identity = tenant, agent, identity
        return cast(ApiKey, key)
    return None


def _narrowed_key(key: ApiKey, token: str) -> NarrowedKey:
    with tenant_statements(key.tenant.id):
        if found := NarrowedKey.objects.filter(api_key=key, digest=digest(token)).first():
            return found
    raise UnknownKey("This narrowed key is not known, or has expired. Mint a new one.")


def _refusal(key: ApiKey, narrowed: NarrowedKey | None) -> Unauthorized | None:
    if cause := _why_dead(key):
        return Unauthorized(f"{cause} Ask an admin for a new key.", target=key.public_id)
    if narrowed and narrowed.expires_at <= timezone.now():
        return Unauthorized("This narrowed key has expired, or was revoked. Mint a new one.", target=narrowed.public_id)
    return None


def _why_dead(key: ApiKey) -> str | None:
    if key.agent.disabled_at:
        return "This key's agent is disabled."
    if key.revoked_at:
        return "This API key was revoked."
    if key.expires_at and key.expires_at <= timezone.now():
        return "This API key has expired."
    return None


def _record_dead_key(actor: Actor, problem: Problem) -> None:
    """A revoked or expired key never reaches the throttle, and an agent that holds one may retry without end."""
    if count(f"dead:{actor.tenant.id}:{problem.target}").count <= AUDITED_USES_OF_A_DEAD_KEY:
        record_refusal(actor, KEY_USED, problem)


def presented_key(request: Request) -> str:
    """mem0's clients name the scheme `Token`."""
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    return (given if scheme.lower() in ("bearer", "token") else request.headers.get("X-Api-Key", "")).strip()


class KeyAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, Caller]:
        if IDENTIFIED in request.META:
            return None, request.META[IDENTIFIED]
        if not (token := presented_key(request)):
            raise Unauthorized("Send an API key, as `Authorization: Bearer rb_…` or `X-Api-Key: rb_…`.")
        return None, caller_of(request, token)
