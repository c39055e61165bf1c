"""One step of the job: a batch is gathered, asked about and applied, with no transaction open during the call."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from memory_app.models import Memory
from memory_app.services.analysis.applying import apply_findings
from memory_app.services.analysis.asking import Finding, ask_about
from memory_app.services.analysis.batches import BATCH, Batch, gather, next_pending
from memory_app.services.analysis.states import conclude
from rollbook_core.base.errors import Forbidden
from rollbook_core.providers.errors import (
    CapReached,
    CutOff,
    Flagged,
    NoChatModel,
    ProviderAway,
    ProviderError,
    RequestRejected,
)
from rollbook_core.providers.usage import reached_cap
from rollbook_core.search.vectors import embed_texts
from rollbook_core.tenants.actors import Actor, current_actor
from rollbook_core.tenants.jobs.runner import FIRST_BACK_OFF, Postpone, Run

MOST_TRIES = 5
LONGEST_WAIT = timedelta(hours=1)
# Short, so that raising the cap shows soon.
WHILE_CAPPED = timedelta(seconds=30)
KEPT_CHANGING = "It changed each time while the model was reading it."
NO_GRANT = "Its author may no longer write in its scope."


def analyse_next(run: Run) -> bool:
    """Whether anything was pending. The checkpoint counts the tries at the memory that has waited longest."""
    with run.transaction():
        memories = next_pending()
        if not memories:
            return False
        if inactive := [each.id for each in memories if each.status != Memory.Status.ACTIVE or each.expired]:
            conclude(run.system, inactive, Memory.Analysis.NONE)
            return True
    if reached_cap(run.system):
        raise Postpone(WHILE_CAPPED)
    tries = run.job.checkpoint["tries"] if memories[0].id in run.job.checkpoint.get("ids", ()) else 0
    if tries >= MOST_TRIES:
        _give_up(run, run.job.checkpoint["ids"], KEPT_CHANGING)
    else:
        # A small or slow model may manage fewer memories at a time.
        _try(run, memories[: max(1, BATCH >> max(0, tries - 1))], tries + 1)
    return True


def _try(run: Run, memories: Sequence[Memory], tries: int) -> None:
    ids = [memory.id for memory in memories]
    try:
        batch = gather(_author(run, memories[0]), memories)
        ids = [case.memory.id for case in batch.cases]
        findings = _ask(run, batch)
    except Forbidden:
        _give_up(run, ids, NO_GRANT)
    except CapReached:
        raise Postpone(WHILE_CAPPED) from None
    except NoChatModel:
        with run.transaction():
            conclude(run.system, ids, Memory.Analysis.NONE)
    except (Flagged, CutOff) as error:
        if len(ids) == 1:
            _give_up(run, ids, error.detail)
        else:
            # Nothing says which memory was the cause, so each gets a call of its own.
            for memory in memories[: len(ids)]:
                _try(run, [memory], tries)
    except ProviderError as error:
        may_pass = isinstance(error, ProviderAway) or (isinstance(error, RequestRejected) and len(ids) > 1)
        if may_pass and tries < MOST_TRIES:
            run.report(0, {"ids": ids, "tries": tries})
            asked = min(error.retry_after or timedelta(), LONGEST_WAIT)
            raise Postpone(max(asked, FIRST_BACK_OFF * 2 ** (tries - 1))) from None
        _give_up(run, ids, error.detail)
    else:
        merged = [text for each in findings if each.other and (text := each.verdict.merged.strip())]
        embeddings = embed_texts(run.system, merged)
        with run.transaction():
            apply_findings(run.system, batch, findings, embeddings)
            run.report(0, {"ids": ids, "tries": tries})


def _ask(run: Run, batch: Batch) -> list[Finding]:
    try:
        return ask_about(run.system, batch)
    except Flagged:
        case, *others = batch.cases
        if others or not case.neighbours:
            raise
        # The filter may object to a similar memory, and not to this one.
        return ask_about(run.system, replace(batch, cases=[replace(case, neighbours=[])]))


def _author(run: Run, memory: Memory) -> Actor:
    author = current_actor(run.job.tenant, memory.author_id, run.job.request_id)
    author.grants.require_write(memory.scope)
    return author.reaching_only(memory.about) if memory.narrowed else author


def _give_up(run: Run, ids: Sequence[int], error: str) -> None:
    with run.transaction():
        conclude(run.system, ids, Memory.Analysis.FAILED, error)
        run.report(0, {})
