"""Which memory takes over from which. Of those that name one fact, the latest is active and each ends at the next."""

from collections.abc import Hashable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby, pairwise

from django.db.models import Q
from django.utils import timezone

from entities_app.selectors.records import family_ids
from memory_app.models import Memory, MemoryLink
from memory_app.privacy import private_to
from memory_app.selectors.about import survivors_of
from memory_app.selectors.memories import with_links
from memory_app.services.writes import SUPERSEDED, UNDONE, Write
from rollbook_core.audit.trail import Cause

_IN_LINE = (Memory.Status.ACTIVE, Memory.Status.SUPERSEDED)
_MOVE_IN_LINE = {"fact", "scope", "entities", "private", "observed_at", "status", "superseded_by"}


def hand_over(memory: Memory, successor: Memory) -> None:
    """It held until its successor was next said."""
    memory.status, memory.superseded_by = Memory.Status.SUPERSEDED, successor
    memory.valid_until = next((at for at in successor.times if at >= memory.observed_at), successor.observed_at)


def activate(memory: Memory) -> None:
    memory.status, memory.superseded_by, memory.valid_until = Memory.Status.ACTIVE, None, None


@dataclass
class _Line:
    """The memories that give one fact, as far back as a write can affect them."""

    members: list[Memory] = field(default_factory=list)
    taken_out: list[Memory] = field(default_factory=list)
    """Those that an edit or an undo has just taken out of it. What they had replaced holds again."""


def put_in_line(writes: Sequence[Write]) -> list[Write]:
    """These writes, and the further ones that keep each fact they touch in order. The caller has locked the scopes."""
    touching = [write for write in writes if _touches_fact(write)]
    if not touching:
        return list(writes)
    were = [(write, write.as_it_was()) for write in touching if write.before]
    named = [memory for memory in [*(w.memory for w in touching), *(was for _, was in were)] if memory.fact]
    others = [Write(each, SUPERSEDED) for each in _stored_beside(named, [write.memory for write in writes])]
    everyone = [write.memory for write in [*others, *writes] if write.memory.fact]
    survivors = survivors_of({id for memory in [*named, *everyone] for id in memory.about})

    def line_of(memory: Memory) -> Hashable:
        return memory.scope, memory.fact, private_to(memory), frozenset(survivors.get(id) for id in memory.about)

    lines = {line_of(memory): _Line() for memory in named}
    for memory in everyone:
        if memory.status in _IN_LINE and line_of(memory) in lines:
            lines[line_of(memory)].members.append(memory)
    for write, was in were:
        if was.fact and (write.action == UNDONE or line_of(was) != line_of(write.memory)):
            lines[line_of(was)].taken_out.append(write.memory)
    spells = [spell for line in lines.values() for spell in _order(line)]
    for write in others:
        write.action = SUPERSEDED if write.memory.status == Memory.Status.SUPERSEDED else "memory.reinstated"
        write.cause = Cause(reason="Of the memories that name one fact, the latest holds.")
    return [*writes, *(write for write in others if write.alters()), *spells]


def _touches_fact(write: Write) -> bool:
    if write.before is None:
        return bool(write.memory.fact)
    moved = _MOVE_IN_LINE & set(write.changed()) or write.memory.observed_before != write.as_it_was().observed_before
    return bool(moved and (write.memory.fact or write.before["fact"]))


def _stored_beside(named: Sequence[Memory], written: Iterable[Memory]) -> list[Memory]:
    """More than the lines need, where several are touched at once."""
    subjects = family_ids(survivors_of({id for memory in named for id in memory.about}).values())
    linked = Q(id__in=MemoryLink.objects.filter(entity__in=list(subjects)).values("memory"))
    found = Memory.objects.filter(
        Q(valid_until=None) | Q(valid_until__gte=min(memory.times[0] for memory in named)),
        Q(expires_at=None) | Q(expires_at__gt=timezone.now()),
        Q(about=[]) | linked,
        ~Q(fact=""),
        scope__in={memory.scope for memory in named},
        fact__in={memory.fact for memory in named},
        status__in=_IN_LINE,
    )
    return list(with_links(found.exclude(id__in=[memory.id for memory in written if memory.pk])))


def _order(line: _Line) -> list[Write]:
    """A memory that was said both before and after another value is split, so that each spell has its own."""
    members = sorted(line.members, key=lambda memory: (memory.pk is None, memory.pk or 0))
    said = sorted((at, place) for place, memory in enumerate(members) for at in memory.times)
    runs = [(members[place], [at for at, _ in run]) for place, run in groupby(said, key=lambda each: each[1])]
    ordered, spells = [], []
    for memory, times in runs:
        if times[-1] != memory.observed_at:
            spells.append(_earlier_spell(memory))
        ordered.append(memory if times[-1] == memory.observed_at else spells[-1].memory)
        _date(ordered[-1], times)
    for memory, following in pairwise(ordered):
        successor = memory.superseded_by
        if successor is None or successor.fact == memory.fact or successor in line.taken_out:
            hand_over(memory, following)
    if ordered and ordered[-1].superseded_by in [*members, *line.taken_out]:
        activate(ordered[-1])
    return spells


def _earlier_spell(memory: Memory) -> Write:
    spell = copy(memory)
    spell._state = copy(memory._state)
    spell._state.fields_cache = dict(memory._state.fields_cache)
    spell.pk, spell.version, spell.analysis = None, 0, Memory.Analysis.NONE
    activate(spell)
    cause = Cause(reason="Another value held between two times that this was said.")
    return Write(spell, "memory.created", cause, taken_from=memory)


def _date(memory: Memory, times: Sequence[datetime]) -> None:
    *memory.observed_before, memory.observed_at = times
