"""What a memory may outdate, and what is current among several. These may call an embedder: use no transaction."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice, repeat

import numpy as np
from django.db.models import Q, QuerySet

from memory_app.changes.model import Model, model_for
from memory_app.changes.replacing import LIKELY, Predecessor, lookalikes, predecessors
from memory_app.changes.subjects import Subjects
from memory_app.changes.vocabulary import Array
from memory_app.models import USER, Memory, MemoryLink, by_age
from memory_app.privacy import private_to
from memory_app.selectors.memories import NEWEST_FIRST, active_among, memories_in, with_links
from rollbook_core.base.sql import numbers, select
from rollbook_core.providers.calibration import calibration_of
from rollbook_core.providers.embedders import embedder_for
from rollbook_core.providers.embedding import EmbedderUnavailable
from rollbook_core.search.arrays import PACKED_ENTRIES, RecordArrays
from rollbook_core.search.cache import records_of
from rollbook_core.search.partitions import granted_groups
from rollbook_core.search.ranking import LEAST_TRUST
from rollbook_core.search.vectors import model_id
from rollbook_core.tenants.actors import Actor

MOST_RELATED = 3
# A larger batch is an import, which guessing for each memory would slow by half.
CLOSELY_COMPARED = 100
# An agent judges these for itself, so a small chance is enough.
RELATED_ODDS, RELATED_LIKENESS = 0.04, 0.6
# In a scope too large for the cache, a memory meets this many of the latest, and as many about its records.
WINDOW = 300
MOST_CURRENT = 200
MOST_EARLIER = 20

_SOME_ENTRIES = PACKED_ENTRIES.format(
    entries="SELECT * FROM search_entry WHERE kind = %(kind)s AND item = ANY(%(items)s::bigint[])"
)

_Placed = Mapping[int, Memory]
"""The memories that have a vector, by their rows."""
_Linked = Mapping[str, list[int]]


@dataclass(frozen=True)
class Guess:
    earlier: Memory
    odds: float
    likeness: float


def related_to(actor: Actor, memories: Sequence[Memory], *, hasty: bool = False) -> dict[int, list[Guess]]:
    """For each, a few earlier memories of its scope and privacy that it may outdate or repeat, the likeliest first.

    If `hasty`, only those that are much alike.
    """
    try:
        embedder = embedder_for(actor)
        model = model_for(calibration_of(embedder))
    except EmbedderUnavailable:
        return {}
    partitions = defaultdict(list)
    for memory in memories:
        if memory.status == Memory.Status.ACTIVE and not memory.is_item:
            partitions[memory.scope, private_to(memory)].append(memory)
    found: dict[int, Iterable[Predecessor]] = {}
    with actor.statements():
        about = _linked(memories)
        held = _cached(partitions.keys(), model_id(embedder))
        every = [memory for own in partitions.values() for memory in own]
        for own in partitions.values() if held is None else [every]:
            records = _latest(actor, own[0].scope, own, about, model_id(embedder)) if held is None else held
            placed = _places(records, own)
            trusted = {memory.id: embedder.trust(memory.content) >= LEAST_TRUST for memory in placed.values()}
            near = (_much_alike if hasty else _likely)(records, placed, about, model, trusted)
            found |= {memory.id: each[: 2 * MOST_RELATED] for memory, each in zip(placed.values(), near, strict=True)}
        wanted = {each.item for near in found.values() for each in near}
        # Whoever has just written an import may read it.
        rows = {memory.id: memory for memory in every if hasty and not memory.expired}
        if missing := list(wanted - rows.keys()):
            rows |= active_among(actor, actor.grants.readable, missing)
    subjects = Subjects()

    def guesses(memory: Memory) -> Iterator[Guess]:
        for item, odds, likeness in found[memory.id]:
            if item in rows and subjects.may_outdate(rows[item], memory):
                yield Guess(rows[item], odds, likeness)

    return {memory.id: list(islice(guesses(memory), MOST_RELATED)) for memory in memories if memory.id in found}


def _likely(
    records: RecordArrays, placed: _Placed, about: _Linked, model: Model, trusted: Mapping[int, bool]
) -> Iterator[list[Predecessor]]:
    for row, memory in placed.items():
        allowed = _comparable(records, np.arange(len(records)), row, memory, about)
        near = predecessors(records, row, allowed, model, trusted[memory.id])
        yield [each for each in near if each.odds >= RELATED_ODDS or each.likeness >= RELATED_LIKENESS]


def _much_alike(
    records: RecordArrays, placed: _Placed, about: _Linked, model: Model, trusted: Mapping[int, bool]
) -> Iterator[list[Predecessor]]:
    alike = lookalikes(records, np.array(list(placed), int), model.reader, RELATED_LIKENESS)
    for (row, memory), (rows, likeness) in zip(placed.items(), alike, strict=True):
        if not (len(rows) and trusted[memory.id]):
            yield []
            continue
        (kept,) = _comparable(records, rows, row, memory, about).nonzero()
        kept = kept[: 2 * MOST_RELATED]
        yield list(map(Predecessor, records.item[rows[kept]].tolist(), repeat(0), likeness[kept].tolist()))


def likely_outdated(actor: Actor, memories: Sequence[Memory]) -> dict[int, Guess]:
    """By memory, the one that it has probably outdated, if there is one."""
    return {
        id: guess
        for id, near in related_to(actor, memories).items()
        # An assistant's reply may be the likelier, but it only repeats what its user said.
        for guess in [each for each in near if each.odds >= LIKELY and each.earlier.role in ("", USER)][:1]
    }


def _linked(memories: Sequence[Memory]) -> dict[str, list[int]]:
    """By each record that these are about, the memories about it in their scopes, oldest first."""
    linked = defaultdict(list)
    if records := {id for memory in memories for id in memory.about}:
        links = MemoryLink.objects.filter(entity__public_id__in=records, memory__scope__in={m.scope for m in memories})
        for record, memory in links.order_by("memory").values_list("entity__public_id", "memory"):
            linked[record].append(memory)
    return linked


def _cached(partitions: Collection[tuple[str, int]], model: int) -> RecordArrays | None:
    """The records of these scopes and owners, and perhaps more. None if they are too many for the cache."""
    if not partitions:
        return None
    scopes, owners = (sorted(set(each)) for each in zip(*partitions, strict=True))
    groups, _ = granted_groups(Q(kind=Memory.KIND, name__in=scopes, private_to__in=owners), "NULL", [])
    return records_of(groups[0], model) if groups else None


def _latest(actor: Actor, scope: str, memories: Sequence[Memory], about: _Linked, model: int) -> RecordArrays:
    latest = memories_in(actor, [scope]).filter(scope=scope, status=Memory.Status.ACTIVE).order_by(*NEWEST_FIRST)
    items = {*latest.values_list("id", flat=True)[:WINDOW], *(memory.id for memory in memories)}
    items.update(item for memory in memories for id in memory.about for item in about[id][-WINDOW:])
    (packed,) = select(_SOME_ENTRIES, {"kind": Memory.KIND, "items": numbers(items), "model": model})
    return RecordArrays.unpack(*packed)


def _places(records: RecordArrays, memories: Sequence[Memory]) -> _Placed:
    by_id = {memory.id: memory for memory in memories}
    (rows,) = (np.isin(records.item, list(by_id)) & records.embedded).nonzero()
    return {row: by_id[item] for row, item in zip(rows.tolist(), records.item[rows].tolist(), strict=True)}


def _comparable(records: RecordArrays, rows: Array, row: int, memory: Memory, about: _Linked) -> Array:
    """Which of these rows are of the memory's partition, and about one of its records if it has any."""
    partitions = records.facts["partition"]
    allowed: Array = partitions[rows] == partitions[row]
    if memory.about:
        allowed &= np.isin(records.item[rows], [item for id in memory.about for item in about[id]])
    return allowed


@dataclass(frozen=True)
class Earlier:
    memory: Memory
    outdated_by: Memory | None = None
    """If it is still active, and only guessed to be outdated."""


@dataclass(frozen=True)
class Current:
    memory: Memory
    earlier: list[Earlier] = field(default_factory=list)

    @property
    def guessed(self) -> bool:
        return any(each.outdated_by for each in self.earlier)


def current_among(actor: Actor, active: QuerySet[Memory]) -> list[Current]:
    """The latest of these, each with its earlier values. Those that have any come first.

    A turn of a session is here only if it has an earlier value.
    """
    with actor.transaction():
        latest = active.filter(role__in=["", USER], key=None).order_by(*NEWEST_FIRST)
        memories = list(latest[:MOST_CURRENT])
    guesses = likely_outdated(actor, memories)
    replaced: dict[int, list[Earlier]] = defaultdict(list)
    folded: set[int] = set()
    for memory in memories:
        if (guess := guesses.get(memory.id)) and guess.earlier.id not in folded:
            replaced[memory.id].append(Earlier(guess.earlier, memory))
            folded.add(guess.earlier.id)
    with actor.transaction():
        superseded = memories_in(actor, actor.grants.readable).filter(status=Memory.Status.SUPERSEDED)
        successors = folded | {memory.id for memory in memories}
        for _ in range(MOST_EARLIER):
            step = list(with_links(superseded).filter(superseded_by__in=successors)[: MOST_CURRENT * MOST_EARLIER])
            for memory in step:
                replaced[memory.superseded_by_id or 0].append(Earlier(memory))
            successors = {memory.id for memory in step}

    def before(memory: Memory) -> Iterator[Earlier]:
        for each in replaced[memory.id]:
            yield each
            yield from before(each.memory)

    current = [Current(memory, _newest_first(before(memory))) for memory in memories if memory.id not in folded]
    return sorted((each for each in current if each.earlier or not each.memory.is_turn), key=lambda c: not c.earlier)


def _newest_first(values: Iterator[Earlier]) -> list[Earlier]:
    by_memory = {each.memory: each for each in values}
    return [by_memory[memory] for memory in reversed(by_age(*by_memory))]
