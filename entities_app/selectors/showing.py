"""Records as one reader sees them: references followed or hidden, and who wrote each value."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from entities_app.models import Entity, EntityValue, EntityVersion
from entities_app.selectors.records import current_records, family_ids, loaded, records_by_public_id
from entities_app.values.edits import path_of
from entities_app.values.fields import field_lines, items_of, linked_ids
from rollbook_core.tenants.actors import Actor

# References between records, as one reader may follow them.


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


_FACTS = ("version", "actor__name", "proposer__name", "at", "source")


@dataclass(frozen=True)
class Provenance:
    version: int
    actor: str
    proposer: str | None
    at: datetime
    source: str


@dataclass(frozen=True)
class Shown:
    entity: Entity
    attributes: dict[str, Any]
    provenance: dict[str, Provenance]
    """By field, and for `name` and `aliases`."""
    links: Links


def show(actor: Actor, entities: Sequence[Entity]) -> list[Shown]:
    """Takes the same few queries however many records there are."""
    links = _links_of(actor, entities)
    numbers = {number for entity in entities for number in entity.written_in.values()}
    versions = EntityVersion.objects.filter(entity__in=[entity.id for entity in entities], version__in=numbers)
    facts = {(row[0], row[1]): Provenance(*row[1:]) for row in versions.values_list("entity", *_FACTS)}
    shown = []
    for entity in entities:
        attributes = shown_attributes(entity, entity.attributes, links)
        paths = {"name": "name"} | {
            name: path_of(name) for name in [*(["aliases"] * bool(entity.aliases)), *attributes]
        }
        provenance = {name: facts[entity.id, entity.written_in[path]] for name, path in paths.items()}
        shown.append(Shown(entity, attributes, provenance, links))
    return shown


def shown_attributes(entity: Entity, stored: Mapping[str, Any], links: Links) -> dict[str, Any]:
    """In the order of the type's fields, which PostgreSQL's JSON does not keep."""
    values = {name: links.shown(stored.get(name)) for name in (*entity.type.fields, *stored)}
    return {name: value for name, value in values.items() if value is not None}


def prompt_texts(actor: Actor, entities: Sequence[Entity]) -> dict[int, str]:
    """Each record as a heading and one line a field, by its internal id."""
    links = _links_of(actor, entities)
    texts = {}
    for entity in entities:
        heading = f"{entity.name} ({entity.reference}{', archived' if entity.archived else ''})"
        aliases = {"also known as": entity.aliases} if entity.aliases else {}
        lines = field_lines(aliases | shown_attributes(entity, entity.attributes, links))
        texts[entity.id] = "\n".join([heading, *lines])
    return texts


def _links_of(actor: Actor, entities: Sequence[Entity]) -> Links:
    return load_links(actor, (value for entity in entities for value in entity.attributes.values()))
