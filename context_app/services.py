"""The call that an agent makes before each answer, which makes a block of records, turns, memories and passages.

It embeds the query once, and reads in one transaction.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from django.db.models import Q
from django.db.models.functions import Coalesce

from context_app.packing import Block, Piece, Section, Tag, as_data, as_name, labelled, pack
from context_app.tokenizers import check_tokenizer, counter_for
from entities_app.models import Entity
from entities_app.selectors.history import entity_as_of
from entities_app.selectors.records import resolve_records, survivors
from entities_app.selectors.showing import prompt_texts
from knowledge_app.services import search as knowledge
from knowledge_app.services.search import Passage
from memory_app.models import USER, Memory, Message, Session, side_of
from memory_app.selectors.about import with_entities
from memory_app.selectors.memories import Criteria
from memory_app.selectors.past import last_said
from memory_app.selectors.sessions import (
    SessionPath,
    fit_for,
    latest,
    not_beside,
    reachable_sessions,
    scopes_about,
    session_address,
    sessions_at,
    subjects_of,
    turns_of,
)
from memory_app.services import recall as memories
from memory_app.services.sessions import search as messages
from memory_app.services.sessions.conversing import Written
from memory_app.services.sessions.keeping import own_words
from memory_app.services.sessions.saving import NewMessage
from memory_app.services.sessions.summary import DUE_AT_TURNS
from rollbook_core.audit.trail import Change, Served, record, write_receipt
from rollbook_core.base.errors import Invalid, NotFound
from rollbook_core.search.indexing import thread_key
from rollbook_core.search.queries import Query, prepare_query
from rollbook_core.search.searching import Notice
from rollbook_core.search.vectors import NO_EMBEDDINGS
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Tenant


def entity_section(actor: Actor, entities: Sequence[Entity]) -> Section:
    texts = prompt_texts(actor, entities)
    cards = [
        Piece(Served(Entity.KIND, entity.public_id, entity.version), "- ", as_data(texts[entity.id]), entity.reference)
        for entity in entities
    ]
    return Section(Tag.ENTITIES, cards)


def summary_section(session: Session) -> Section:
    """It stands for the messages that it sums up, under the session's own id and version."""
    served = Served(Message.KIND, session.public_id, session.version)
    return Section(Tag.SUMMARY, [Piece(served, "- ", as_data(session.summary))] if session.summary else [])


def turn_section(tag: Tag, turns: Sequence[Message]) -> Section:
    return Section(tag, [_turn(turn) for turn in turns])


def with_passages(section: Section, passages: Sequence[str | None]) -> Section:
    """For each piece that is long, the part of it that matched."""
    pieces = [
        replace(piece, passage=as_data(passage or "")) for piece, passage in zip(section.pieces, passages, strict=True)
    ]
    return replace(section, pieces=pieces)


def memory_section(hits: Sequence[memories.Hit], subjects: Sequence[Entity], as_of: datetime | None) -> Section:
    """Load the memories `with_entities`. That one is about the block's only customer goes without saying."""
    of_type = Counter(entity.type_id for entity in subjects)
    obvious = {entity.reference: entity.name for entity in subjects if of_type[entity.type_id] == 1}
    pieces: dict[Memory | None, Piece] = {}
    for hit in hits:
        # Its successor comes after it only if the query asks for the earlier one.
        pieces[hit.memory] = replace(_memory(hit, obvious, as_of), needs=pieces.get(hit.outdated_by))
    return Section(Tag.MEMORIES, list(pieces.values()))


def knowledge_section(passages: Sequence[Passage]) -> Section:
    pieces = [Piece(each.served, labelled(each.chunk.citation), as_data(each.chunk.content)) for each in passages]
    return Section(Tag.KNOWLEDGE, pieces)


def _turn(turn: Message) -> Piece:
    speaker = f"{turn.role} ({turn.name})" if turn.name else turn.role
    served = Served(Message.KIND, turn.public_id, turn.version)
    return Piece(served, f"- {as_name(speaker)}: ", as_data(turn.content), turn.name)


def _memory(hit: memories.Hit, obvious: Mapping[str, str], as_of: datetime | None) -> Piece:
    """`obvious` has the names of the records that the whole block is about."""
    memory, mark = hit.memory, "earlier, probably outdated" if hit.outdated_by else ""
    others = "" if obvious.keys() >= set(memory.entities) else " and ".join(sorted(memory.entities))
    speaker = "" if memory.speaker == memory.role else memory.speaker
    day = _day(last_said(memory, as_of))
    label = labelled(_voice(memory, speaker, obvious), others and f"about {others}", mark, day)
    if speaker and not memory.role and not memory.content.startswith(f"{speaker}:"):
        label += f"{as_name(speaker)}: "
    served = Served(Memory.KIND, memory.public_id, memory.version)
    return Piece(served, label, as_data(memory.content), others + speaker)


def _voice(memory: Memory, speaker: str, obvious: Mapping[str, str]) -> str:
    """What was said in a session is its speaker's, whoever's key stored it."""
    if not memory.role:
        return memory.author.name
    if not speaker and memory.role == USER and len(memory.entities) == 1:
        speaker = obvious.get(memory.entities[0], "")
    if memory.role not in (USER, "assistant"):
        # A role is any text, and must not pass for an author's name.
        return f"speaker ({' '.join(filter(None, [memory.role, speaker]))})"
    return f"{memory.role} ({speaker})" if speaker else memory.role


def _day(moment: datetime) -> str:
    return moment.astimezone(UTC).date().isoformat()


MOST_TOKENS = 1_000_000
# A session this short is not searched: its turns are all among the latest.
FEW_TURNS = 6
EARLIER_TURN_RELEVANCE = 0.35

NO_SESSION = Notice("no_session", "There is no session with this id in its scope yet, or it has expired.")
SESSION_LEFT_OUT = Notice(
    "session_left_out", "The session is about other entities than those named, so it is left out."
)


@dataclass(frozen=True)
class ContextRequest:
    query: str
    max_tokens: int = 2_000
    session: str | None = None
    session_scope: str | None = None
    entities: Sequence[str] = ()
    scopes: Sequence[str] | None = None
    """None stands for all that the actor may read, and an empty list for none. So too for `collections`."""
    collections: Sequence[str] | None = None
    min_relevance: float | None = None
    """For all that is searched for. None leaves each kind its own."""
    tokenizer: str | None = None
    as_of: datetime | None = None
    conversing: bool = False
    """Keeps others' words out as for a session that keeps its turns, even if the session has just gone."""

    def least_relevance(self, default: float) -> float:
        return default if self.min_relevance is None else self.min_relevance

    def wanted(self, *, one_per: int, least: int, most: int) -> int:
        """How many items of a kind to look for, in step with the budget."""
        return max(least, min(self.max_tokens // one_per, most))


@dataclass(frozen=True)
class Context:
    block: Block
    notices: list[Notice]
    receipt: str


def build_context(*, actor: Actor, request: ContextRequest, known: Written | None = None) -> Context:
    """`known` is the request's session and record, if the actor has just written to them."""
    _check_budget(request)
    address = _address(actor, request)
    granted = memories.granted_partitions(actor, memories.Recall(request.query, request.scopes, as_of=request.as_of))
    partitions, rows = _without_other_customers(actor, known)
    granted = granted & partitions | knowledge.granted_partitions(actor, request.collections)
    if known:
        granted |= Q(kind=Message.KIND, name=known.session.public_id)
    elif address:
        granted |= messages.granted_partitions(actor, address)
    query = prepare_query(actor, request.query, granted, known=known.embeddings if known else NO_EMBEDDINGS)
    count, notices = counter_for(request.tokenizer or actor.tenant.tokenizer)
    with actor.transaction():
        named = [known.about] if known else _named(actor, request.entities)
        session, subjects = (known.session, named) if known else _session_and_subjects(actor, address, named, notices)
        found = [
            entity_section(actor, _as_they_were(actor, _readable(actor, subjects, named), request.as_of)),
            *(_conversation(query, request, session, notices) if session else ()),
            _memories(query, request, session, subjects, rows, notices),
            _knowledge(query, request, notices),
        ]
        block = pack(found, request.max_tokens, count)
        receipt = write_receipt(
            actor,
            action="context.built",
            query=request.query,
            items=[piece.served for piece in block.pieces],
            session=session.public_id if session else "",
        )
    return Context(block, list(dict.fromkeys(notices)), receipt)


def check_request(actor: Actor, request: ContextRequest) -> None:
    """For a caller that writes first, so that a context which would be refused stores nothing."""
    _check_budget(request)
    memories.granted_partitions(actor, memories.Recall(request.query, request.scopes))
    if request.collections:
        knowledge.granted_partitions(actor, request.collections)


def _check_budget(request: ContextRequest) -> None:
    if not 1 <= request.max_tokens <= MOST_TOKENS:
        raise Invalid.field("max_tokens", f"Give a number from 1 to {MOST_TOKENS:,}.")
    if request.tokenizer is not None:
        check_tokenizer(request.tokenizer)


def turn_query(actor: Actor, session_uid: str, new: Sequence[NewMessage]) -> str:
    """The user's last words in a session, or else anyone's. Blank if nothing has been said."""
    if asked := _last_words([each for each in new if side_of(each.role) == USER]):
        return asked
    with actor.transaction():
        session = reachable_sessions(actor).filter(public_id=session_uid).first()
        said = latest(turns_of(session), DUE_AT_TURNS) if session else []
    return _last_words([each for each in said if each.side == USER]) or _last_words(
        [each for each in said if each.side]
    )


def _last_words(said: Sequence[NewMessage | Message]) -> str:
    return next((words for each in reversed(said) if (words := own_words(each.content)).strip()), "")


def set_tokenizer(*, actor: Actor, name: str) -> list[Notice]:
    """Choose how the tenant's contexts count tokens. A notice tells if the tokenizer cannot be loaded."""
    actor.require_admin()
    check_tokenizer(name)
    _, notices = counter_for(name)
    with actor.transaction():
        if Tenant.objects.filter(id=actor.tenant.id).exclude(tokenizer=name).update(tokenizer=name):
            record(actor, Change("tenant.updated", "", fields=["tokenizer"]))
    actor.tenant.tokenizer = name
    return notices


def _address(actor: Actor, request: ContextRequest) -> SessionPath | None:
    if request.session is not None:
        return session_address(actor, request.session, request.session_scope, field="session")
    if request.session_scope is not None:
        raise Invalid.field("session_scope", "This is the scope of a session. Name the session too, or leave it out.")
    return None


def _without_other_customers(actor: Actor, known: Written | None) -> tuple[Q, Q]:
    """Conditions on partitions and on memories, so that a turn need not search the other customers' scopes."""
    if known is None or not (scope := known.session.scope).endswith(f"/{known.about.reference}"):
        return Q(), Q()
    with actor.statements():
        own = scopes_about(known.about)
    return not_beside("name", scope) | Q(name__in=own), not_beside("scope", scope) | Q(scope__in=own)


def _named(actor: Actor, references: Sequence[str]) -> list[Entity]:
    return list(dict.fromkeys(resolve_records(actor, references).values())) if references else []


def _session_and_subjects(
    actor: Actor, address: SessionPath | None, named: list[Entity], notices: list[Notice]
) -> tuple[Session | None, list[Entity]]:
    """One customer's conversation stays out of another's context, as their memories do."""
    session = sessions_at(actor, address).first() if address else None
    if session is None:
        notices += [NO_SESSION] if address else []
        return None, named
    own = subjects_of(session)
    named_types = {entity.type_id for entity in named}
    shared_types = {entity.type_id for entity in own if entity in named}
    if any(entity.type_id in named_types - shared_types for entity in own):
        notices.append(SESSION_LEFT_OUT)
        return None, named
    return session, named + [entity for entity in own if entity.type_id not in named_types]


def _readable(actor: Actor, subjects: list[Entity], named: list[Entity]) -> list[Entity]:
    """A session's record that the actor may not read still keeps other customers out, but gets no card."""
    others = [entity.id for entity in subjects if entity not in named]
    readable = survivors(actor, others) if others else {}
    return named + [readable[id] for id in others if id in readable]


def _as_they_were(actor: Actor, records: list[Entity], moment: datetime | None) -> list[Entity]:
    if moment is None:
        return records
    then = []
    for each in records:
        with suppress(NotFound):
            then.append(entity_as_of(actor, each.reference, moment))
    return then


def _conversation(query: Query, request: ContextRequest, session: Session, notices: list[Notice]) -> list[Section]:
    wanted = request.wanted(one_per=100, least=DUE_AT_TURNS, most=200)
    if request.as_of:
        # The summary may tell of what was said since.
        by_then = turns_of(session).alias(said=Coalesce("observed_at", "created_at")).filter(said__lte=request.as_of)
        return [turn_section(Tag.LATEST_TURNS, list(by_then.reverse()[:wanted]))]
    last = turns_of(session, after=session.summarised_through).reverse()[:wanted]
    sections = [summary_section(session), turn_section(Tag.LATEST_TURNS, list(last))]
    if session.message_count > FEW_TURNS:
        limit = request.wanted(one_per=400, least=3, most=20)
        least = request.least_relevance(EARLIER_TURN_RELEVANCE)
        hits, said = messages.find_messages(query, session, limit=limit, min_relevance=least)
        earlier = turn_section(Tag.EARLIER_TURNS, [hit.message for hit in hits])
        sections.append(with_passages(earlier, [hit.passage for hit in hits]))
        notices += said
    return sections


def _memories(
    query: Query,
    request: ContextRequest,
    session: Session | None,
    subjects: list[Entity],
    rows: Q,
    notices: list[Notice],
) -> Section:
    criteria = Criteria()
    if request.conversing or (session and session.keep == Session.Keep.TURNS):
        scope = session.scope if session else request.session_scope or ""
        criteria = Criteria(also=rows & fit_for(subjects, scope, session))
    recall = memories.Recall(
        request.query,
        request.scopes,
        criteria,
        focus=subjects,
        as_of=request.as_of,
        thread=thread_key(session.scope, session.public_id) if session else 0,
        follow_all=True,
        limit=request.wanted(one_per=100, least=10, most=100),
        min_relevance=request.least_relevance(0),
    )
    hits, said = memories.find_memories(query, recall)
    notices += said
    with_entities(query.actor, (hit.memory for hit in hits))
    section = memory_section(hits, subjects, request.as_of)
    return with_passages(section, [hit.passage for hit in hits])


def _knowledge(query: Query, request: ContextRequest, notices: list[Notice]) -> Section:
    limit, least = (
        request.wanted(one_per=400, least=3, most=20),
        request.least_relevance(knowledge.DEFAULT_MIN_RELEVANCE),
    )
    passages, said = knowledge.find_passages(query, limit=limit, min_relevance=least)
    notices += said
    return knowledge_section(passages)
