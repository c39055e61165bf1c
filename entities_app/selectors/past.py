"""What records have held, and who gave it to them. Writes that were undone do not count."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from entities_app.models import Entity, EntityVersion
from entities_app.selectors.history import state_value
from entities_app.values.evidence import Profile
from entities_app.values.fields import ATTRIBUTE, items_of

UNDONE = "entity.undone"
STRUCK = "entity.struck"
HOUSEKEEPING = ("entity.archived", "entity.converted", "entity.unlinked", STRUCK)
_MERGING = ("entity.absorbed", "entity.parted")


class Step(NamedTuple):
    version: int
    action: str
    source: str
    fields: Sequence[str]
    state: dict[str, Any]
    derived_from: Sequence[str] = ()


@dataclass(frozen=True)
class Past:
    entity: Entity
    steps: list[Step]
    """Oldest first."""

    @property
    def withdrawn(self) -> bool:
        """Its creation was undone."""
        return self.entity.archived and not any(step.version == 1 for step in self.steps)

    def writes(self, path: str) -> list[Step]:
        return [step for step in self.steps if path in step.fields]

    def held(self, path: str) -> Iterator[Any]:
        """Each value that it was given there as its own. What a merge brought may have been given back."""
        for step in self.writes(path):
            if step.action not in _MERGING:
                yield from items_of(state_value(step.state, path))

    def profile(self) -> Profile:
        entity = self.entity
        names, earlier = [entity.name, *entity.aliases], {}
        if entity.version > 1:
            names += self.held("name")
            earlier = {name: held for name in entity.type.fields if (held := list(self.held(ATTRIBUTE + name)))}
        return Profile.of(entity.type.fields, names, entity.attributes, earlier)


def pasts_of(entities: Sequence[Entity]) -> dict[int, Past]:
    steps = defaultdict(list)
    changed = EntityVersion.objects.filter(entity__in=[each.id for each in entities if each.version > 1])
    for id, *columns in changed.order_by("entity", "version").values_list("entity", *Step._fields):
        steps[id].append(Step(*columns))
    return {each.id: Past(each, _standing(steps[each.id]) if each.version > 1 else [_first(each)]) for each in entities}


def _first(entity: Entity) -> Step:
    state = {"name": entity.name, "aliases": entity.aliases, "attributes": entity.attributes}
    return Step(1, "entity.created", entity.source, list(entity.written_in), state)


def _standing(steps: list[Step]) -> list[Step]:
    taken: set[int] = set()
    for step in reversed(steps):
        if step.action == UNDONE and step.version not in taken:
            taken |= {int(mark.rpartition("@")[2]) for mark in step.derived_from}
    return [step for step in steps if step.version not in taken and step.action not in (UNDONE, *HOUSEKEEPING)]
