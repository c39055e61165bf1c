"""The rolling summary: a job folds a long session's older turns into it, a part at a time."""

from collections.abc import Sequence
from typing import Any

from django.utils import timezone

from memory_app.language.sentences import without_context
from memory_app.models import Message, Session
from memory_app.selectors.sessions import first_part, latest, turns_of
from memory_app.services.prompts import filled, prompt
from memory_app.services.sessions.saving import lock_again, save_version
from rollbook_core.audit.trail import Cause
from rollbook_core.providers import chat
from rollbook_core.providers.errors import CutOff, Flagged
from rollbook_core.providers.models import Purpose
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.queueing import enqueue
from rollbook_core.tenants.jobs.runner import Run
from rollbook_core.tenants.models import Identity

SUMMARISE = "session.summarise"
DUE_AT_TURNS = 20
KEPT_TURNS = 10
"""The latest turns stay out of the summary, since a context shows them word for word."""
PART_CHARACTERS = 6_000
PART_TURNS = 200
SUMMARY_CHARACTERS = 4_000

INSTRUCTIONS = """\
You keep the running summary of a conversation. Write the new summary of `summary_so_far` and the `turns` that follow.
- Write at most 200 words of plain prose, in the language of the conversation, and answer with nothing else.
- Keep names, numbers, dates, decisions, preferences and open questions. Add nothing.
- Where a later turn corrects an earlier one, keep the correction."""


def summarise_when_due(actor: Actor, session: Session) -> None:
    """Call in the transaction that changed the session's messages."""
    might_be_due = session.last_position - session.summarised_through >= DUE_AT_TURNS
    if might_be_due and chat.has_chat_model(actor) and _is_due(session):
        enqueue(actor=actor, kind=SUMMARISE, payload={"session": session.public_id}, key=session.public_id)


def drop_stale_summary(actor: Actor, session: Session, removed: Message) -> None:
    """A summary that rests on a removed message goes with it, and is written anew from the rest."""
    if removed.position <= session.summarised_through:
        save_version(actor, session, "session.summary_dropped", summary="", summarised_through=0)
        summarise_when_due(actor, session)


def summarise(run: Run) -> dict[str, Any]:
    live = Session.objects.filter(public_id=run.job.payload["session"])
    summarised = 0
    while True:
        with run.transaction():
            session = live.filter(expires_at__gt=timezone.now()).first()
            part = _next_part(session, begun=summarised > 0) if session else []
            charge = run.job.started_by
        if session is None or not part:
            return {"summarised": summarised}
        if _save(run.system, session, part, _new_summary(run.system, session, part, charge)):
            summarised += len(part)


def _new_summary(actor: Actor, session: Session, part: Sequence[Message], charge: Identity) -> str:
    try:
        answer = chat.ask(actor, Purpose.SUMMARY, _prompt(session, part), charge=charge)
    except Flagged:
        # These turns would be refused each time, and keep all later ones out of the summary.
        return session.summary
    if answer.cut_off:
        raise CutOff("The model's summary was cut off, so the one before it stays. Another model may do better.")
    return answer.value[:SUMMARY_CHARACTERS]


def _is_due(session: Session) -> bool:
    return turns_of(session, after=session.summarised_through)[DUE_AT_TURNS - 1 :].exists()


def _next_part(session: Session, *, begun: bool) -> list[Message]:
    if not begun and not _is_due(session):
        return []
    waiting = turns_of(session, after=session.summarised_through)
    kept = latest(waiting, KEPT_TURNS)
    older = waiting.filter(position__lt=kept[0].position) if kept else waiting.none()
    return first_part(older, characters=PART_CHARACTERS, most=PART_TURNS)


def _prompt(session: Session, part: Sequence[Message]) -> list[chat.Message]:
    turns = [filled({"role": turn.role, "name": turn.name, "text": _abridged(turn.content)}) for turn in part]
    return prompt(INSTRUCTIONS, {"summary_so_far": session.summary, "turns": turns})


def _abridged(text: str) -> str:
    """One turn can outgrow a small model's window, and would then stop the summary for good."""
    text, half = without_context(text), PART_CHARACTERS // 2
    return text if len(text) <= PART_CHARACTERS else f"{text[:half]} [...] {text[-half:]}"


def _save(actor: Actor, read: Session, part: Sequence[Message], summary: str) -> bool:
    """The answer is dropped if a message that it rests on was removed while the model wrote."""
    with actor.transaction():
        session = lock_again(read)
        if session is None or session.summarised_through != read.summarised_through:
            return False
        if session.messages.filter(id__in=[turn.id for turn in part], removed=True).exists():
            return False
        cause = Cause(derived_from=tuple(turn.public_id for turn in part))
        save_version(actor, session, "session.summarised", cause, summary=summary, summarised_through=part[-1].position)
        return True
