"""Sealing events into their tenant's chain. Chaining inside each write would make a tenant's writers take turns."""

import logging
from collections.abc import Callable, Sequence

from rollbook_core.audit.chain import Facts, Head, current_head, facts_of, fetch, linked, sealed_among, sign
from rollbook_core.audit.models import Unsealed
from rollbook_core.base.sql import planned_without
from rollbook_core.tenants.models import Tenant
from rollbook_core.tenants.transactions import lock_names, tenant_transaction

BATCH = 2_000
SEAL_LISTENERS: list[Callable[[Sequence[Facts]], None]] = []
"""Each gets every committed event once, in the transaction that seals it."""

_SEAL = """
    INSERT INTO audit_seal (tenant_id, event, position, link)
    SELECT %(tenant)s, * FROM unnest(%(events)s::text[], %(positions)s::bigint[], %(links)s::text[]) RETURNING 1
"""

logger = logging.getLogger(__name__)


def seal_all() -> None:
    """Seal what waits, in every tenant. They take turns by the batch, so one's backlog delays no other."""
    more = True
    while more:
        more = False
        waiting = list(Unsealed.objects.values_list("tenant", flat=True).distinct())
        for tenant_id in Tenant.objects.filter(id__in=waiting).values_list("id", flat=True):
            try:
                more |= seal_batch(tenant_id)
            except Exception:
                logger.exception("Sealing failed in tenant %s.", tenant_id)


def seal_tenant(tenant_id: int) -> None:
    while seal_batch(tenant_id):
        pass


def seal_batch(tenant_id: int) -> bool:
    """Returns whether more may wait.

    An event with a false tag, or one that is gone already, is sealed as it is found. That keeps the evidence, and
    verification reports it.
    """
    with tenant_transaction(tenant_id):
        lock_names("seal", ["all"])
        waiting = Unsealed.objects.filter(tenant=tenant_id)
        with planned_without("sort"):
            taken = dict(waiting.order_by("id").values_list("id", "event")[:BATCH])
        waiting.filter(id__in=taken).delete()
        sealed, facts = sealed_among(taken.values()), facts_of(taken.values())
        head, heads = current_head(), dict[str, Head]()
        for event_id in taken.values():
            if event_id not in sealed and event_id not in heads:
                head = heads[event_id] = Head(head.position + 1, sign(linked(head, event_id, facts.get(event_id))))
        if heads:
            positions, links = zip(*heads.values(), strict=True)
            fetch(_SEAL, events=list(heads), positions=list(positions), links=list(links))
            for listener in SEAL_LISTENERS:
                listener([facts[event_id] for event_id in heads if event_id in facts])
    return len(taken) == BATCH
