"""Where each memory stands with analysis. This is bookkeeping, so it adds no version."""

from collections.abc import Iterable

from memory_app.models import Memory
from memory_app.selectors.tidying import in_state
from memory_app.services.fields import Fields
from memory_app.services.saving import lock_scopes
from rollbook_core.audit.trail import Change, record
from rollbook_core.providers.chat import has_chat_model
from rollbook_core.providers.errors import NoChatModel
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.queueing import enqueue

FILLED = ("scope", "categories", "importance")
ANALYSE = "memory.analyse"
PENDING = Memory.Analysis.PENDING


def left_out(given: Fields) -> list[str]:
    """What analysis may fill in beside these fields. The turns of a thread stay together, so they are not filed."""
    return [name for name in FILLED if name not in given and not (name == "scope" and given.get("thread"))]


def queue_analysis(*, actor: Actor) -> None:
    """One job works through all of a tenant's pending memories."""
    enqueue(actor=actor, kind=ANALYSE, key="all")


def retry_failed(*, actor: Actor) -> int:
    """Give the model another try at the failed memories that an admin may read. Returns how many."""
    actor.require_admin()
    with actor.transaction():
        if not has_chat_model(actor):
            raise NoChatModel("This tenant has no chat model. An admin can add one as a provider.")
        failed = in_state(actor, Memory.Analysis.FAILED)
        lock_scopes(failed.values_list("scope", flat=True).distinct())
        if count := failed.update(analysis=PENDING, analysis_error=""):
            record(actor, Change("analysis.retried", ""))
            queue_analysis(actor=actor)
        return count


def conclude(actor: Actor, ids: Iterable[int], state: Memory.Analysis, error: str = "") -> None:
    """End the wait of those that are still pending."""
    pending = Memory.objects.filter(id__in=list(ids), analysis=PENDING)
    lock_scopes(pending.values_list("scope", flat=True).distinct())
    if state == Memory.Analysis.FAILED:
        record(actor, *(Change("analysis.failed", each) for each in pending.values_list("public_id", flat=True)))
    pending.update(analysis=state, analysis_error=error)
