"""Gathering what one call may see: pending memories of one author, scope and privacy, and what that author may read."""

from collections.abc import Sequence
from dataclasses import dataclass

from entities_app.models import Entity
from entities_app.selectors.records import survivors
from memory_app.models import Memory
from memory_app.selectors.memories import with_links
from memory_app.selectors.neighbours import Neighbour, find_neighbours
from memory_app.selectors.subjects import subjects_of
from memory_app.services.analysis.filing import known_categories, known_scopes
from memory_app.services.analysis.states import PENDING
from memory_app.services.pairs import embedder_trust
from rollbook_core.tenants.actors import Actor

BATCH = 8
SHOWN_CHARACTERS = 2_000
BATCH_BYTES = 12_000
NEAR = 0.45


@dataclass(frozen=True)
class Case:
    memory: Memory
    neighbours: list[Neighbour]
    entities: list[Entity]
    """The linked records that may get proposals."""

    @property
    def open(self) -> bool:
        """Whether there is anything to ask."""
        return bool(self.memory.left_out or self.neighbours or self.entities)


@dataclass(frozen=True)
class Batch:
    author: Actor
    scope: str
    cases: list[Case]
    scopes: list[str]
    categories: list[str]


def next_pending(most: int = BATCH) -> list[Memory]:
    """The memory that has waited longest, and others of its author, scope and privacy."""
    pending = Memory.objects.filter(analysis=PENDING).order_by("id")
    if (head := pending.first()) is None:
        return []
    alike = pending.filter(author=head.author_id, scope=head.scope, private=head.private, narrowed=head.narrowed)
    # Such a memory could talk the model into copying another customer's words to where its writer can read them.
    return list(with_links(alike.filter(about=head.about) if head.narrowed else alike)[:most])


def shown_whole(memory: Memory) -> bool:
    """A model that has read only the start of a memory cannot say that another replaces it."""
    return len(memory.content) <= SHOWN_CHARACTERS


def gather(author: Actor, memories: Sequence[Memory]) -> Batch:
    """As many of these memories as fit one prompt."""
    scope, private = memories[0].scope, memories[0].private
    trust = embedder_trust(author, memories)
    with author.transaction():
        unfiled = [memory for memory in memories if "scope" in memory.left_out]
        placed = [memory for memory in memories if memory not in unfiled]
        scopes = known_scopes(author, scope, private) if unfiled else []
        # What an unfiled memory contradicts has usually been filed already.
        neighbours = find_neighbours(author, unfiled, [scope, *scopes], trust, NEAR)
        neighbours |= find_neighbours(author, placed, [scope], trust, NEAR)
        subjects = subjects_of([memory.id for memory in memories])
        records = {} if private else survivors(author, set().union(*subjects.values()))
        categories = known_categories(author, scope, private)
    cases: list[Case] = []
    size = 0
    for memory in memories:
        near = [each for each in neighbours.get(memory.id, ()) if _judged_here(memory, each.memory)]
        size += sum(len(each.content[:SHOWN_CHARACTERS].encode()) for each in (memory, *(n.memory for n in near)))
        if cases and size > BATCH_BYTES:
            break
        linked = [records[each] for each in sorted(subjects[memory.id]) if each in records]
        cases.append(Case(memory, near, [each for each in linked if author.grants.can_write_type(each.type.name)]))
    return Batch(author, scope, cases, scopes, categories)


def _judged_here(memory: Memory, other: Memory) -> bool:
    """Of two pending memories, the later one's turn is the one in which they meet."""
    return shown_whole(memory) and shown_whole(other) and not (other.analysis == PENDING and other.id > memory.id)
