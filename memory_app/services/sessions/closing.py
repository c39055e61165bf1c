"""Closing a session, and the job that promotes its statements or facts to long-term memory."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.utils import timezone

from memory_app.models import USER, USER_ROLES, Memory, Message, Session
from memory_app.selectors.sessions import SessionPath, first_part, lacks_user, subjects_of, turns_of
from memory_app.services.extraction import MODEL_FAILED, Turn, extract_facts, store_facts
from memory_app.services.fields import Fields
from memory_app.services.remember import Remembered
from memory_app.services.sessions.keeping import keep_turns
from memory_app.services.sessions.saving import lock_again, lock_session, require_open, save_version
from rollbook_core.audit.trail import NO_CAUSE, Cause, require_version
from rollbook_core.base.errors import Forbidden, Problem, Unavailable
from rollbook_core.base.limits import limits
from rollbook_core.providers.chat import has_chat_model
from rollbook_core.providers.models import Purpose
from rollbook_core.search.searching import Notice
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
NO_USER = Notice(
    "no_user_turns",
    f"Only the user's statements are kept, and no message has one of the roles {', '.join(USER_ROLES)}. "
    "Use one of those, or set `keep` to turns.",
)


@dataclass(frozen=True)
class _Step:
    """Facts that are stored together, with the turns that they come from."""

    turns: Sequence[Message]
    facts: Sequence[str]
    speaker: str = ""
    role: str = ""


def close_session(
    *,
    actor: Actor,
    address: SessionPath,
    keep: Session.Keep | None = None,
    if_match: int | None = None,
    cause: Cause = NO_CAUSE,
) -> Job:
    """Closing it again changes nothing, unless its promotion failed: that then goes on from where it stopped."""
    with actor.transaction():
        session = lock_session(actor, address)
        require_version(session.version, if_match, target=session.public_id)
        if keep not in (None, session.keep):
            require_open(session)
        if not session.closed or session.promotion == Session.Promotion.FAILED:
            subjects = subjects_of(session)
            if not all(actor.grants.can_write_type(entity.type.name) for entity in subjects):
                raise Forbidden(
                    "Closing writes memories about this session's entities, which needs a write grant on their types.",
                    target=session.public_id,
                )
            closing = {"closed_at": session.closed_at or timezone.now(), "closed_by": actor.identity}
            closing["keep"] = keep or session.keep
            save_version(actor, session, "session.closed", cause, promotion=Session.Promotion.PENDING, **closing)
            if session.keep == Session.Keep.TURNS:
                keep_turns(actor, session, subjects)
                session.save(update_fields=["kept_through"])
        # Only its starter may watch a job, so each closer gets one. Together they still take each step once.
        key = f"{session.public_id}:{actor.narrowed_key or actor.identity.id}:{session.closed_at}"
        standing = [Job.Status.QUEUED, Job.Status.RUNNING, Job.Status.DONE]
        earlier = Job.objects.filter(status__in=standing, kind=PROMOTE, key=key).first()
        payload = {"session": session.public_id, "narrowed_key": actor.narrowed_key}
        return earlier or enqueue(actor=actor, kind=PROMOTE, payload=payload, key=key)


def reopen(actor: Actor, session: Session) -> None:
    """What has been promoted stays, and the next promotion goes on from there."""
    promotion = session.promotion if session.promotion == Session.Promotion.PENDING else Session.Promotion.NONE
    save_version(actor, session, "session.reopened", closed_at=None, closed_by=None, promotion=promotion)


def extract_soon(actor: Actor, session: Session) -> None:
    """Have the chat model, if there is one, read the new turns of an open session. The caller saves `promotion`."""
    if has_chat_model(actor):
        session.promotion = Session.Promotion.PENDING
        payload = {"session": session.public_id, "narrowed_key": actor.narrowed_key}
        enqueue(actor=actor, kind=PROMOTE, payload=payload, key=f"{session.public_id}:{actor.identity.id}")


def promote_on_expiry(actor: Actor, session: Session) -> None:
    """For a locked session that is about to be removed. Its author writes the statements, as if it had closed it."""
    wanted = session.keep_on_expiry and session.keep == Session.Keep.STATEMENTS
    if wanted and not (session.closed or session.retired) and session.promoted_through < session.last_position:
        session.promotion = Session.Promotion.PENDING
        session.save(update_fields=["promotion"])
        # It may have been written with a narrowed key, so the job reaches no more than one would.
        payload = {"session": session.public_id, "narrowed_key": "unknown"}
        enqueue(actor=replace(actor, identity=session.author), kind=PROMOTE, payload=payload)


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
        closer = current_actor(run.job.tenant, _promoter(run, session), run.job.request_id)
        if run.job.payload.get("narrowed_key"):
            closer = closer.reaching_only(entity.public_id for entity in subjects)
        for step in _steps(run, closer, session, part):
            _store(run, closer, session, [entity.reference for entity in subjects], step)
        if time.monotonic() > turn_ends:
            raise Postpone
    if session and session.promotion == Session.Promotion.FAILED:
        raise Problem("The job of whoever closed this session first has failed. Close it again.", code="not_promoted")
    memories, notices = list(session.promoted) if session else [], run.job.checkpoint.get("notices", [])
    if session and session.closed:
        with run.transaction():
            turns = Memory.objects.filter(scope=session.scope, thread=session.public_id).order_by("id")
            memories[:0] = turns.values_list("public_id", flat=True)
            if not memories and session.keep == Session.Keep.STATEMENTS and lacks_user(session):
                notices = [*notices, vars(NO_USER)]
    return {"promoted": len(memories), "memories": memories, "notices": notices}


def give_up_promotion(run: Run) -> None:
    session = _session(run)
    if session and session.promotion == Session.Promotion.PENDING and _promoter(run, session) == run.job.started_by_id:
        _settle(run, session, Session.Promotion.FAILED)


def _promoter(run: Run, session: Session) -> int:
    return session.closed_by_id or run.job.started_by_id


def _session(run: Run) -> Session | None:
    with run.transaction():
        return Session.objects.filter(public_id=run.job.payload["session"]).first()


def _settle(run: Run, session: Session, outcome: Session.Promotion) -> None:
    """It is not done if a message has come since the session was read."""
    with run.transaction():
        now = lock_again(session)
        if now and (outcome == Session.Promotion.FAILED or now.last_position == session.last_position):
            Session.objects.filter(id=session.id).update(promotion=outcome)


def _steps(run: Run, closer: Actor, session: Session, part: Sequence[Message]) -> list[_Step]:
    """Once the model has failed for good, the rest of the session goes without it."""
    spoken = [message for message in part if message.side]
    if session.keep == Session.Keep.NOTHING or not spoken:
        return [_Step(part, [])]
    if not run.job.checkpoint.get("without_model") and has_chat_model(closer):
        extracted = extract_facts(actor=closer, source=list(map(_turn, spoken)), purpose=Purpose.PROMOTION)
        failure = next((notice for notice in extracted.notices if notice.code == MODEL_FAILED), None)
        if failure and run.job.failures + 1 < MODEL_TRIES:
            raise Unavailable("The chat model failed to read the session, and will be asked again.", code=MODEL_FAILED)
        notices = run.job.checkpoint.get("notices", [])
        notices += [vars(notice) for notice in extracted.notices if vars(notice) not in notices]
        run.report(run.job.progress, {"notices": notices, "without_model": failure is not None})
        if failure is None:
            return [_Step(part, extracted.facts)]
    own = [
        _Step([each], extract_facts(actor=closer, source=[_turn(each)], use_model=False).facts, each.name, USER)
        for each in spoken
        if session.keep == Session.Keep.STATEMENTS
    ]
    return [*(step for step in own if step.facts), _Step(part, [])]


def _turn(message: Message) -> Turn:
    return Turn(message.role, message.content, message.name, message.said_at)


def _store(run: Run, closer: Actor, session: Session, about: list[str], step: _Step) -> None:
    """The memories commit with the session's progress or not at all, so no step is ever taken twice."""
    last = step.turns[-1]
    fields = Fields(
        scope=session.scope, source=session.source, observed_at=last.said_at, speaker=step.speaker, entities=about
    )
    cause = Cause(source=session.source, derived_from=tuple(turn.public_id for turn in step.turns))
    facts, batch = step.facts, limits().batch_items
    said = extract_facts(actor=closer, source=list(map(_turn, step.turns)), use_model=False).facts
    stored: list[Remembered] = []
    while len(facts) > batch:
        # These commit ahead of the rest. If the step is taken again, it finds them stored.
        stored += store_facts(
            actor=closer, facts=facts[:batch], fields=fields, firsthand=said, role=step.role, cause=cause
        )
        facts = facts[batch:]
    with held_writes():
        stored += (
            store_facts(actor=closer, facts=facts, fields=fields, firsthand=said, role=step.role, cause=cause)
            if facts
            else []
        )
        promoted = list(dict.fromkeys([*session.promoted, *(each.memory.public_id for each in stored)]))
        with run.transaction():
            unmoved = Session.objects.filter(id=session.id, promoted_through=session.promoted_through)
            if not unmoved.update(promoted_through=last.position, promoted=promoted):
                raise Postpone
            run.report(min(last.position / session.last_position, 1))
    session.promoted_through, session.promoted = last.position, promoted
