"""Records, turns, memories and passages, as the pieces of a block."""

from collections import Counter
from collections.abc import Sequence, Set
from datetime import UTC, datetime

from entities_app.models import Entity
from entities_app.selectors.showing import prompt_texts
from knowledge_app.services.search import Passage
from memory_app.models import Memory
from memory_app.models.sessions import Message, Session
from rollbook.context.markup import Tag, as_data, as_name, labelled
from rollbook.context.packing import Piece, Section
from rollbook_core.audit.receipts import Served
from rollbook_core.tenants.actors import Actor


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


def memory_section(memories: Sequence[Memory], subjects: Sequence[Entity]) -> Section:
    """Load the memories `with_entities`. That one is about the block's only customer goes without saying."""
    of_type = Counter(entity.type_id for entity in subjects)
    obvious = {entity.reference for entity in subjects if of_type[entity.type_id] == 1}
    return Section(Tag.MEMORIES, [_memory(memory, obvious) for memory in memories])


def knowledge_section(passages: Sequence[Passage]) -> Section:
    pieces = [Piece(each.served, labelled(each.chunk.citation), as_data(each.chunk.content)) for each in passages]
    return Section(Tag.KNOWLEDGE, pieces)


def _turn(turn: Message) -> Piece:
    speaker = f"{turn.role} ({turn.name})" if turn.name else turn.role
    served = Served(Message.KIND, turn.public_id, turn.version)
    return Piece(served, f"- {as_name(speaker)}: ", as_data(turn.content), turn.name)


def _memory(memory: Memory, obvious: Set[str]) -> Piece:
    others = "" if obvious >= set(memory.entities) else " and ".join(sorted(memory.entities))
    label = labelled(memory.author.name, others and f"about {others}", _day(memory.observed_at))
    if memory.speaker and not memory.content.startswith(f"{memory.speaker}:"):
        label += f"{as_name(memory.speaker)}: "
    served = Served(Memory.KIND, memory.public_id, memory.version)
    return Piece(served, label, as_data(memory.content), others + memory.speaker)


def _day(moment: datetime) -> str:
    return moment.astimezone(UTC).date().isoformat()
