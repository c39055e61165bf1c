"""The app's jobs and chores."""

import time
from collections.abc import Callable

from django.utils import timezone

from memory_app.models import Memory, Session
from memory_app.selectors.tidying import uncompared
from memory_app.services.analysis.batches import next_pending
from memory_app.services.analysis.states import ANALYSE, conclude, queue_analysis, retry_failed
from memory_app.services.analysis.working import analyse_next
from memory_app.services.archiving import ARCHIVE, archive_batch, queue_archiving, rules_with_work
from memory_app.services.forget import remove_expired
from memory_app.services.pairs import COMPARE, compare_batch, date_superseded, queue_comparing
from memory_app.services.sessions.closing import PROMOTE, TRIES, give_up_promotion, promote
from memory_app.services.sessions.summary import SUMMARISE, summarise
from memory_app.services.sessions.writing import remove_expired_sessions
from rollbook_core.providers.endpoints import AFTER_A_CHAT_MODEL_IS_SAVED
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.queueing import BULK_QUEUE, chore, job
from rollbook_core.tenants.jobs.runner import Postpone, Run

# Analysis, comparing and archiving. Each job works in turns, so one tenant's backlog holds no queue for long.


TURN_SECONDS = 5


def _take_turn(step: Callable[[], int]) -> None:
    """Repeat a step until it finds nothing to do."""
    turn_ends = time.monotonic() + TURN_SECONDS
    while step():
        if time.monotonic() > turn_ends:
            raise Postpone


def _set_aside(run: Run) -> None:
    """A batch that breaks the job each time must not keep the others waiting."""
    assert run.job.error
    conclude(run.system, [each.id for each in next_pending()], Memory.Analysis.FAILED, run.job.error["detail"])


@job(ANALYSE, on_failure=_set_aside)
def analyse(run: Run) -> None:
    _take_turn(lambda: analyse_next(run))


@job(COMPARE, queue=BULK_QUEUE)
def compare(run: Run) -> None:
    _take_turn(lambda: compare_batch(actor=run.system))


@job(ARCHIVE, queue=BULK_QUEUE)
def archive(run: Run) -> None:
    _take_turn(lambda: archive_batch(actor=run.system))


@chore(due=lambda: Memory.objects.filter(analysis=Memory.Analysis.PENDING))
def resume_analysis(actor: Actor) -> None:
    with actor.transaction():
        if Memory.objects.filter(analysis=Memory.Analysis.PENDING).exists():
            queue_analysis(actor=actor)


@chore(due=uncompared)
def compare_new_memories(actor: Actor) -> None:
    queue_comparing(actor=actor)


@chore(due=lambda: Memory.objects.filter(status=Memory.Status.SUPERSEDED, valid_until=None))
def date_superseded_memories(actor: Actor) -> None:
    while date_superseded(actor=actor):
        pass


@chore(due=rules_with_work)
def archive_old_memories(actor: Actor) -> None:
    queue_archiving(actor=actor)


@chore(due=lambda: Memory.objects.filter(expires_at__lte=timezone.now()))
def sweep_expired_memories(actor: Actor) -> None:
    remove_expired(actor=actor)


job(SUMMARISE)(summarise)
job(PROMOTE, tries=TRIES, on_failure=give_up_promotion)(promote)


@chore(due=lambda: Session.objects.filter(expires_at__lte=timezone.now()))
def sweep_expired_sessions(actor: Actor) -> None:
    remove_expired_sessions(actor=actor)


AFTER_A_CHAT_MODEL_IS_SAVED.append(lambda actor: retry_failed(actor=actor))
