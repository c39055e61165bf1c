"""Closing a session, and promoting what is worth keeping to long-term memory."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.utils import timezone

from memory_app.models import Message, Session
from memory_app.selectors.sessions import SessionPath, first_part, subjects_of, turns_of
from memory_app.services.extraction import MODEL_FAILED, Turn, extract_facts, store_facts
from memory_app.services.fields import Fields
from memory_app.services.remember import Remembered
from memory_app.services.sessions.saving import lock_again, lock_session, save_version
from rollbook_core.audit.trail import NO_CAUSE, Cause, require_version
from rollbook_core.base.errors import Forbidden, Problem, Unavailable
from rollbook_core.base.limits import limits
from rollbook_core.providers.chat import has_chat_model
from rollbook_core.providers.models import Purpose
from rollbook_core.tenants.actors import Actor, current_actor
from rollbook_core.tenants.jobs.models import Job
from rollbook_core.tenants.jobs.queueing import enqueue
from rollbook_core.tenants.jobs.runner import Postpone, Run
from rollbook_core.tenants.transactions import held_writes

PROMOTE = "session.promote"
MODEL_TRIES = 3
TRIES = MODEL_TRIES + 5
PART_CHARACTERS = 6_000
PART_TURNS = 100
TURN_SECONDS = 20


@dataclass(frozen=True)
class _Step:
    """Facts that are stored together, with the turns that they come from."""

    turns: Sequence[Message]
    facts: Sequence[str]
    speaker: str = ""


def close_session(*, actor: Actor, address: SessionPath, if_match: int | None = None, cause: Cause = NO_CAUSE) -> Job:
    """Closing it again changes nothing, unless its promotion failed: that then goes on from where it stopped."""
    with actor.transaction():
        session = lock_session(actor, address)
        require_version(session.version, if_match, target=session.public_id)
        if session.promotion in (Session.Promotion.NONE, Session.Promotion.FAILED):
            if not all(actor.grants.can_write_type(entity.type.name) for entity in subjects_of(session)):
                raise Forbidden(
                    "Closing writes memories about this session's entities, which needs a write grant on their types.",
                    target=session.public_id,
                )
            closing = {"closed_at": session.closed_at or timezone.now(), "closed_by": actor.identity}
            save_version(actor, session, "session.closed", cause, promotion=Session.Promotion.PENDING, **closing)
        # Only its starter may watch a job, so each closer gets one. Together they still take each step once.
        key = f"{session.public_id}:{actor.narrowed_key or actor.identity.id}"
        standing = [Job.Status.QUEUED, Job.Status.RUNNING, Job.Status.DONE]
        earlier = Job.objects.filter(status__in=standing, kind=PROMOTE, key=key).first()
        payload = {"session": session.public_id, "narrowed_key": actor.narrowed_key}
        return earlier or enqueue(actor=actor, kind=PROMOTE, payload=payload, key=key)


def promote(run: Run) -> dict[str, Any]:
    """The session holds how far this has come, and outlives its expiry until this is over."""
    turn_ends = time.monotonic() + TURN_SECONDS
    while (session := _session(run)) and session.promotion == Session.Promotion.PENDING:
        with run.transaction():
            waiting = turns_of(session, after=session.promoted_through)
            part = first_part(waiting, characters=PART_CHARACTERS, most=PART_TURNS)
            subjects = subjects_of(session)
        if not part:
            _settle(run, session, Session.Promotion.DONE)
            continue
        assert session.closed_by_id
        closer = current_actor(run.job.tenant, session.closed_by_id, run.job.request_id)
        if run.job.payload.get("narrowed_key"):
            closer = closer.reaching_only(entity.public_id for entity in subjects)
        for step in _steps(run, closer, part):
            _store(run, closer, session, [entity.reference for entity in subjects], step)
        if time.monotonic() > turn_ends:
            raise Postpone
    if session and session.promotion == Session.Promotion.FAILED:
        raise Problem("The job of whoever closed this session first has failed. Close it again.", code="not_promoted")
    memories = session.promoted if session else []
    return {"promoted": len(memories), "memories": memories, "notices": run.job.checkpoint.get("notices", [])}


def give_up_promotion(run: Run) -> None:
    session = _session(run)
    if session and session.promotion == Session.Promotion.PENDING and session.closed_by_id == run.job.started_by_id:
        _settle(run, session, Session.Promotion.FAILED)


def _session(run: Run) -> Session | None:
    with run.transaction():
        return Session.objects.filter(public_id=run.job.payload["session"]).first()


def _settle(run: Run, session: Session, outcome: Session.Promotion) -> None:
    with run.transaction():
        if lock_again(session):
            Session.objects.filter(id=session.id).update(promotion=outcome)


def _steps(run: Run, closer: Actor, part: Sequence[Message]) -> list[_Step]:
    """Once the model has failed for good, the rest of the session goes without it."""
    if not run.job.checkpoint.get("without_model") and has_chat_model(closer):
        extracted = extract_facts(actor=closer, source=list(map(_turn, part)), purpose=Purpose.PROMOTION)
        failure = next((notice for notice in extracted.notices if notice.code == MODEL_FAILED), None)
        if failure and run.job.failures + 1 < MODEL_TRIES:
            raise Unavailable("The chat model failed to read the session, and will be asked again.", code=MODEL_FAILED)
        notices = run.job.checkpoint.get("notices", [])
        notices += [vars(notice) for notice in extracted.notices if vars(notice) not in notices]
        run.report(run.job.progress, {"notices": notices, "without_model": failure is not None})
        if failure is None:
            return [_Step(part, extracted.facts)]
    own = [
        _Step([message], extract_facts(actor=closer, source=[_turn(message)], use_model=False).facts, message.name)
        for message in part
    ]
    return [*(step for step in own if step.facts), _Step(part, [])]


def _turn(message: Message) -> Turn:
    return Turn(message.role, message.content, message.name, message.created_at)


def _store(run: Run, closer: Actor, session: Session, about: list[str], step: _Step) -> None:
    """The memories commit with the session's progress or not at all, so no step is ever taken twice."""
    last = step.turns[-1]
    fields = Fields(
        scope=session.scope, source=session.source, observed_at=last.created_at, speaker=step.speaker, entities=about
    )
    cause = Cause(source=session.source, derived_from=tuple(turn.public_id for turn in step.turns))
    facts, batch = step.facts, limits().batch_items
    said = extract_facts(actor=closer, source=list(map(_turn, step.turns)), use_model=False).facts
    stored: list[Remembered] = []
    while len(facts) > batch:
        # These commit ahead of the rest. If the step is taken again, it finds them stored.
        stored += store_facts(actor=closer, facts=facts[:batch], fields=fields, firsthand=said, cause=cause)
        facts = facts[batch:]
    with held_writes():
        stored += store_facts(actor=closer, facts=facts, fields=fields, firsthand=said, cause=cause) if facts else []
        promoted = list(dict.fromkeys([*session.promoted, *(each.memory.public_id for each in stored)]))
        with run.transaction():
            unmoved = Session.objects.filter(id=session.id, promoted_through=session.promoted_through)
            if not unmoved.update(promoted_through=last.position, promoted=promoted):
                raise Postpone
            run.report(last.position / session.last_position)
    session.promoted_through, session.promoted = last.position, promoted
