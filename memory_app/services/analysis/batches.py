"""Gathering what one call may see: pending memories of one author, scope and privacy, and what that author may read."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from entities_app.models import Entity
from entities_app.selectors.records import survivors
from memory_app.models import Memory
from memory_app.privacy import SHARED_ONLY, Clearance, own_clearance
from memory_app.selectors.about import subjects_of
from memory_app.selectors.memories import memories_in, with_links
from memory_app.selectors.neighbours import Neighbour, find_neighbours
from memory_app.services.analysis.states import PENDING
from memory_app.services.fields import clean_categories
from memory_app.services.pairs import embedders_reading
from rollbook_core.api.models import live_narrowed_keys, minted_grants
from rollbook_core.base.errors import Invalid
from rollbook_core.base.text import CONTROL
from rollbook_core.search.models import Partition
from rollbook_core.search.words import normalise
from rollbook_core.tenants.actors import Actor, agent_actor
from rollbook_core.tenants.grants import EXCEPTIONS
from rollbook_core.tenants.models import Agent
from rollbook_core.tenants.scopes import clean_scope, covers, lineage, segments, within

# Filling in the scope, categories and importance that a writer left out.


MOST_SCOPES = 60
MOST_KNOWN_CATEGORIES = 60
CATEGORY_SAMPLE = 2_000
MOST_CATEGORIES = 5
MOST_NEW_LEVELS = 3
LONGEST_NAME = 60


def filing_check(actor: Actor, origin: str) -> Callable[[str], bool]:
    """Whether a memory may move from `origin` to a scope: only downwards, and never so that anyone's access changes.

    A disabled agent counts, since it can be enabled again, and so does each narrowed key while it lives.
    """
    everyone = [agent_actor(actor.tenant, agent, "").grants for agent in Agent.objects.select_related("identity")]
    everyone += map(minted_grants, live_narrowed_keys())
    closed = {path for grants in everyone if not grants.can_read(origin) for path in grants.readable}
    closed |= {path for grants in everyone if not grants.can_write(origin) for path in grants.writable}
    excepted = {each.path for grants in everyone for each in grants.scopes if each.access in EXCEPTIONS}
    closed |= excepted - set(lineage(origin))
    return lambda scope: covers(origin, scope) and closed.isdisjoint(lineage(scope))


def known_scopes(author: Actor, origin: str, clearance: Clearance) -> list[str]:
    """The fullest scopes that a memory may be filed in. A private scope's name never reaches a shared memory."""
    partitions = Partition.objects.filter(within("name", [origin]), clearance.partitions(), kind=Memory.KIND)
    partitions = partitions.filter(author.grants.apart_from_exceptions("name"))
    if author.narrowed:
        partitions = partitions.filter(name__in=memories_in(author, [origin]).values("scope"))
    names = dict.fromkeys(partitions.exclude(name=origin).order_by("-size", "name").values_list("name", flat=True))
    return list(filter(filing_check(author, origin), names))[:MOST_SCOPES]


def known_categories(author: Actor, origin: str, clearance: Clearance) -> list[str]:
    """Those used lately in and below a scope."""
    active = memories_in(author, [origin]).filter(clearance.memories(), status=Memory.Status.ACTIVE)
    latest = active.exclude(categories=[]).order_by("-id").values_list("categories", flat=True)[:CATEGORY_SAMPLE]
    return list(dict.fromkeys(name for names in latest for name in names))[:MOST_KNOWN_CATEGORIES]


def read_scope(suggested: str, origin: str, known: Sequence[str]) -> str:
    """The scope that a model means, spelt as the tree spells it. `origin` if it is no fit scope."""
    try:
        scope = clean_scope(suggested if suggested.startswith("/") else f"{origin.rstrip('/')}/{suggested}")
    except Invalid:
        return origin
    spellings = {normalise(path): path for each in (*known, origin) for path in lineage(each)}
    base = next(path for path in reversed(lineage(scope)) if normalise(path) in spellings)
    new = segments(scope)[len(segments(base)) :]
    if len(new) > MOST_NEW_LEVELS or not all(map(_is_name, new)):
        return origin
    return "/" + "/".join([*segments(spellings[normalise(base)]), *new])


def read_categories(suggested: Sequence[str], known: Sequence[str]) -> list[str]:
    spellings = {normalise(name): name for name in known}
    names = [spellings.setdefault(normalise(name), name) for name in map(str.strip, suggested) if _is_name(name)]
    with suppress(Invalid):
        return clean_categories(list(dict.fromkeys(names))[:MOST_CATEGORIES])
    return []


def _is_name(text: str) -> bool:
    return (
        len(text) <= LONGEST_NAME and text == text.strip() and any(map(str.isalnum, text)) and not CONTROL.search(text)
    )


BATCH = 8
SHOWN_CHARACTERS = 2_000
BATCH_BYTES = 12_000
NEAR = 0.35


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
    clearance = own_clearance(author) if private else SHARED_ONLY
    reading = embedders_reading(author, memories)
    with author.transaction():
        unfiled = [memory for memory in memories if "scope" in memory.left_out]
        placed = [memory for memory in memories if memory not in unfiled]
        scopes = known_scopes(author, scope, clearance) if unfiled else []
        # What an unfiled memory contradicts has usually been filed already.
        neighbours = find_neighbours(author, unfiled, [scope, *scopes], reading, NEAR)
        neighbours |= find_neighbours(author, placed, [scope], reading, NEAR)
        subjects = subjects_of([memory.id for memory in memories])
        records = {} if private else survivors(author, set().union(*subjects.values()))
        categories = known_categories(author, scope, clearance)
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
