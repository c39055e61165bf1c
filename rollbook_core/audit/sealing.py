"""Sealing events into their tenant's chain. Chaining inside each write would make a tenant's writers take turns."""

import logging

from rollbook_core.audit.chain import ACTOR, FACT_COLUMNS, Facts, Head, current_head, fetch, linked, sign
from rollbook_core.audit.models import Unsealed
from rollbook_core.tenants.models import Tenant
from rollbook_core.tenants.transactions import lock_names, tenant_transaction

BATCH = 2_000

# OFFSET 0 keeps each look-up on its index, whatever the statistics say about a new tenant.
_TAKE = f"""
    WITH taken AS (
        DELETE FROM audit_unsealed WHERE id = ANY(ARRAY(
            SELECT id FROM audit_unsealed WHERE tenant_id = %(tenant)s ORDER BY id LIMIT %(batch)s
        )) RETURNING id, event
    )
    SELECT taken.event, EXISTS (SELECT FROM audit_seal WHERE event = taken.event OFFSET 0), {FACT_COLUMNS}
    FROM taken
    LEFT JOIN LATERAL (SELECT * FROM audit_event WHERE public_id = taken.event OFFSET 0) e ON true
    {ACTOR}
    ORDER BY taken.id
"""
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
        taken = fetch(_TAKE, batch=BATCH)
        head, heads = current_head(), dict[str, Head]()
        for event_id, sealed, *columns in taken:
            if not sealed and event_id not in heads:
                facts = Facts(*columns) if columns[0] else None
                head = heads[event_id] = Head(head.position + 1, sign(linked(head, event_id, facts)))
        if heads:
            positions, links = zip(*heads.values(), strict=True)
            fetch(_SEAL, events=list(heads), positions=list(positions), links=list(links))
    return len(taken) == BATCH
