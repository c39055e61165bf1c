"""Counting tokens, and the monthly cap on them."""

from dataclasses import dataclass
from datetime import date, timedelta

from django.conf import settings
from django.db.models import F, Q, QuerySet, Sum
from django.utils import timezone

from rollbook_core.base.sql import send
from rollbook_core.providers.endpoints import Endpoint, find_endpoint
from rollbook_core.providers.models import Kind, ModelSettings, Purpose, Usage
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Identity


@dataclass(frozen=True)
class Cap:
    """A limit on this month's chat tokens. The operator's counts only those spent at the server-wide provider."""

    monthly_tokens: int
    used: int
    set_by: str

    @property
    def reached(self) -> bool:
        return self.used >= self.monthly_tokens


def record_usage(
    identity: Identity, endpoint: Endpoint, purpose: Purpose, input_tokens: int, output_tokens: int = 0
) -> None:
    """Count one answered call, in a transaction of its own: the tokens are spent whatever becomes of the answer."""
    row = [identity.tenant_id, timezone.now().date(), identity.id, purpose.value, endpoint.kind, endpoint.model]
    # A recall waits for this, so an embedding's count does not wait for the disk. No cap depends on it.
    unhurried = endpoint.kind != Kind.EMBEDDING
    send(_ADD_USAGE, [endpoint.provider_id, *row, endpoint.server_wide, input_tokens, output_tokens, unhurried])


def this_month() -> date:
    return timezone.now().date().replace(day=1)


def month_after(month: date) -> date:
    return (month + timedelta(days=31)).replace(day=1)


def usage_in(month: date) -> QuerySet[Usage]:
    return Usage.objects.filter(day__gte=month, day__lt=month_after(month))


def caps(actor: Actor) -> list[Cap]:
    """The caps that bind the tenant now. Call inside its transaction."""
    own = ModelSettings.objects.values_list("monthly_tokens", flat=True).first()
    limits = [(own, "tenant", Q())]
    if (endpoint := find_endpoint(actor, Kind.CHAT)) and endpoint.server_wide:
        limits.append((settings.SERVER_CHAT_MONTHLY_TOKENS, "operator", Q(server_wide=True)))
    return [Cap(limit, _chat_tokens(counted), set_by) for limit, set_by, counted in limits if limit is not None]


def reached_cap(actor: Actor) -> Cap | None:
    with actor.transaction():
        return next((cap for cap in caps(actor) if cap.reached), None)


def _chat_tokens(counted: Q) -> int:
    rows = usage_in(this_month()).filter(counted, kind=Kind.CHAT)
    return int(rows.aggregate(tokens=Sum(F("input_tokens") + F("output_tokens"), default=0))["tokens"])


_ADD_USAGE = """
    WITH working AS (UPDATE providers_provider SET failure = NULL WHERE id = %s::bigint AND failure IS NOT NULL)
    INSERT INTO providers_usage AS u
        (tenant_id, day, identity_id, purpose, kind, model, server_wide, input_tokens, output_tokens, calls)
    VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, 1)
    ON CONFLICT (tenant_id, day, identity_id, purpose, kind, model, server_wide) DO UPDATE SET
        calls = u.calls + 1,
        input_tokens = u.input_tokens + excluded.input_tokens,
        output_tokens = u.output_tokens + excluded.output_tokens
    RETURNING CASE WHEN NOT %s THEN set_config('synchronous_commit', 'off', true) END
"""
