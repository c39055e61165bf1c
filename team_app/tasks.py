"""The team's background work, and what the apps below need from above."""

import logging
from collections.abc import Sequence
from datetime import timedelta

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from knowledge_app.services.grants import grant_writer
from rollbook_core.audit.models import Event
from rollbook_core.search import graphs
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.queueing import BULK_QUEUE, chore, job
from rollbook_core.tenants.jobs.runner import Postpone, Run
from rollbook_core.tenants.models import Agent, Tally
from rollbook_core.tenants.quotas import RECOUNT_AFTER, refresh_tallies, tallies_without_limit
from team_app.services.agents import AgentSettings, update_agent
from team_app.services.deletion import PURGE, purge

LAST_PASS_AFTER = timedelta(hours=1)
RETRY_AFTER = timedelta(minutes=1)

logger = logging.getLogger(__name__)


def _tallies_in_doubt() -> list[QuerySet[Tally]]:
    """Only a change can make a tally drift, and each leaves an event."""
    changed = Exists(Event.objects.filter(tenant=OuterRef("tenant"), at__gt=OuterRef("counted_at")))
    return [Tally.objects.filter(changed, counted_at__lte=timezone.now() - RECOUNT_AFTER), tallies_without_limit()]


chore(due=_tallies_in_doubt)(refresh_tallies)


@grant_writer
def write_collection_grants(actor: Actor, agent: Agent, collections: Sequence[str]) -> None:
    update_agent(actor=actor, name=agent.name, settings=AgentSettings(collections=collections))


@job(PURGE, queue=BULK_QUEUE, tries=1_000)
def purge_tenant(run: Run) -> None:
    """Two passes: the second takes whatever a request that was under way at the deletion wrote after the first."""
    final = bool(run.job.checkpoint)
    try:
        purge(run.job, final=final)
        if not final and not graphs.another_is_building():
            graphs.drop_unused()
    except Exception:
        # Nobody is left to see a failed job, so this one never gives up.
        logger.exception("Tenant %s is not purged yet.", run.job.tenant_id)
        raise Postpone(RETRY_AFTER) from None
    if not final:
        run.report(0.5, {"emptied": True})
        raise Postpone(LAST_PASS_AFTER)
