"""References between records, as one reader may follow them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from entities_app.models import Entity, EntityValue
from entities_app.selectors.records import current_records, family_ids, loaded, records_by_public_id
from entities_app.values.fields import items_of, linked_ids
from rollbook_core.tenants.actors import Actor


@dataclass(frozen=True)
class Links:
    """Where some stored references lead, through merges. Those that the reader may not follow are absent."""

    records: Mapping[str, Entity]

    def hidden(self, item: Any) -> bool:
        return isinstance(item, dict) and item["ref"] not in self.records

    def meaning(self, item: Any) -> Any:
        """Equal for two items that are the same value, or that lead to the same record."""
        if not isinstance(item, dict):
            return item
        return item["ref"] if self.hidden(item) else self.records[item["ref"]].public_id

    def targets(self, value: Any) -> list[Entity]:
        items = [item for item in items_of(value) if isinstance(item, dict) and not self.hidden(item)]
        return list(dict.fromkeys(self.records[item["ref"]] for item in items))

    def shown(self, value: Any) -> Any:
        """A stored value as callers see it, with references as `type/key`. None if nothing of it may be seen."""
        if not linked_ids([value]):
            return value
        references = [entity.reference for entity in self.targets(value)]
        return (references or None) if isinstance(value, list) else next(iter(references), None)


def load_links(actor: Actor, values: Iterable[Any]) -> Links:
    ids = linked_ids(values)
    return Links(records_by_public_id(actor, ids) if ids else {})


@dataclass(frozen=True)
class Relation:
    direction: str
    """`out` if the record that was asked about holds the reference, `in` if `entity` does."""
    field: str
    entity: Entity


def related_records(actor: Actor, entity: Entity) -> QuerySet[Entity]:
    """The readable records that this one refers to, or that refer to it. `relations` says how."""
    targets = load_links(actor, entity.attributes.values()).records.values()
    referrers = EntityValue.objects.filter(target__in=list(family_ids([entity.id]))).values_list("entity")
    # A union, where OR would read every record.
    ids = referrers.union(Entity.objects.filter(id__in=[target.id for target in targets]).values_list("id"))
    return loaded(current_records(actor).filter(id__in=ids))


def relations(actor: Actor, entity: Entity, others: Iterable[Entity]) -> list[Relation]:
    others = list(others)
    links = load_links(actor, (value for each in (entity, *others) for value in each.attributes.values()))
    outgoing = {name: links.targets(value) for name, value in entity.attributes.items()}
    found = []
    for other in others:
        found += [Relation("out", name, other) for name, targets in outgoing.items() if other in targets]
        found += [
            Relation("in", name, other) for name, held in other.attributes.items() if entity in links.targets(held)
        ]
    return found
