"""Records as one reader sees them: references followed or hidden, and who wrote each value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from entities_app.models import Entity, EntityVersion
from entities_app.selectors.links import Links, load_links
from entities_app.values.edits import path_of
from entities_app.values.text import field_lines
from rollbook_core.tenants.actors import Actor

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
