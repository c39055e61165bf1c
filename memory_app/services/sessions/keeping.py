"""Keeping a session's turns as a thread of memories, one for each thing that either side said."""

from collections.abc import Iterable, Sequence

from entities_app.models import Entity
from entities_app.selectors.records import require_type_write
from memory_app.language.sentences import without_context
from memory_app.models import Memory, Message, Session
from memory_app.selectors.sessions import kept_from, turns_of
from memory_app.services.fields import Fields
from memory_app.services.forget import Selection, forget_memories
from memory_app.services.remember import Draft, remember_many
from memory_app.services.sessions.saving import NewMessage
from rollbook_core.audit.trail import Cause
from rollbook_core.base.limits import limits
from rollbook_core.search.vectors import NO_EMBEDDINGS, Embeddings, stored_embeddings
from rollbook_core.tenants.actors import Actor


def own_words(content: str) -> str:
    """Without any context that was pasted in. Otherwise it stays as it is, and so shares its message's vector."""
    rest = without_context(content)
    return content if rest == content else rest.strip()


def texts_of(messages: Iterable[NewMessage]) -> list[str]:
    """All that adding these may index."""
    return [text for each in messages for text in dict.fromkeys([each.content, own_words(each.content)]) if text]


def keep_turns(
    actor: Actor,
    session: Session,
    subjects: Sequence[Entity],
    added: Sequence[Message] = (),
    embeddings: Embeddings = NO_EMBEDDINGS,
) -> int:
    """Keep the turns of a locked session that are not kept yet, and count them. The caller saves `kept_through`.

    `added` are its latest messages, which are not in the index yet. The others bring their vectors from there.
    """
    kept, indexed_through = 0, session.last_position - len(added)
    while session.kept_through < indexed_through:
        waiting = turns_of(session, after=session.kept_through).filter(position__lte=indexed_through)
        turns = list(waiting[: limits().batch_items])
        kept += _keep(
            actor, session, subjects, turns, stored_embeddings(actor, Message.KIND, [turn.id for turn in turns])
        )
        session.kept_through = turns[-1].position if turns else indexed_through
    session.kept_through = session.last_position
    return kept + _keep(actor, session, subjects, added, embeddings)


def forget_turn(actor: Actor, session: Session, removed: Message, cause: Cause) -> None:
    """What was kept of one message alone goes when that is taken back."""
    if removed.position <= session.kept_through:
        kept = Memory.objects.filter(
            kept_from(session), versions__version=1, versions__derived_from=[removed.public_id]
        )
        if ids := list(kept.values_list("public_id", flat=True)):
            forget_memories(actor=actor, selection=Selection(ids=ids), cause=cause)


def _keep(
    actor: Actor, session: Session, subjects: Sequence[Entity], turns: Sequence[Message], embeddings: Embeddings
) -> int:
    for entity in subjects:
        require_type_write(actor, entity.type.name, target=entity.public_id)
    shared = Fields(scope=session.scope, source=session.source, thread=session.public_id)
    drafts = [
        Draft(
            {**shared, "content": words, "speaker": turn.name or turn.side, "observed_at": turn.said_at},
            role=turn.side,
            about=subjects,
            derived_from=(turn.public_id,),
        )
        for turn in turns
        if turn.side and (words := own_words(turn.content))
    ]
    return len(remember_many(actor=actor, drafts=drafts, embeddings=embeddings)) if drafts else 0
