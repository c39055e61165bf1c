"""A record's page."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpResponse

from entities_app.models import Entity, EntityVersion, Proposal
from entities_app.selectors.duplicates import duplicates_of
from entities_app.selectors.history import history
from entities_app.selectors.owners import owner_of, possible_owners
from entities_app.selectors.proposals import list_proposals
from entities_app.selectors.records import access_entity, family_of, loaded, readable_types
from entities_app.selectors.showing import Links, load_links, related_records, relations
from entities_app.services.topics import TOPIC
from entities_app.values.fields import Field, FieldType
from entities_app.views.proposals import cards
from rollbook_core.base.errors import Invalid
from rollbook_core.pages.access import PageRequest, page
from rollbook_core.pages.responses import show
from rollbook_core.pages.tables import table_page
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Role

OWN_PARTS = {"name": Field("name", required=True), "aliases": Field("aliases", many=True)}
RELATED_AT_ONCE = 15
PROPOSALS_SHOWN = 5


@dataclass(frozen=True)
class Fact:
    """One labelled value of a record."""

    path: str
    field: Field
    stored: Any
    links: Links
    written_in: EntityVersion | None
    owner: str

    @property
    def empty(self) -> bool:
        return self.links.shown(self.stored) in (None, [])

    @property
    def leads_away(self) -> bool:
        return not self.empty and self.field.type in (FieldType.URL, FieldType.REFERENCE)


def facts_of(actor: Actor, entity: Entity) -> dict[str, Fact]:
    """By path."""
    links = load_links(actor, entity.attributes.values())
    writes = history(entity).filter(version__in=set(entity.written_in.values())).defer("state")
    versions = {each.version: each for each in writes}
    fields = OWN_PARTS | {field.path: field for field in entity.type.fields.values()}
    return {
        path: Fact(
            path, field, entity.value_at(path), links, versions.get(entity.written_in.get(path)), owner_of(entity, path)
        )
        for path, field in fields.items()
    }


def access_fact(request: PageRequest, reference: str) -> tuple[Entity, Fact]:
    """The record, and the value of it that `?field=` names."""
    with request.actor.transaction():
        entity = access_entity(request.actor, reference, follow=False)
        fact = facts_of(request.actor, entity).get(request.GET.get("field", ""))
    if fact is None:
        raise Invalid(f"The type {entity.type.name} has no such field. Reload the page to see those that it has.")
    return entity, fact


@page(Role.VIEWER, "entity.read")
def record_page(request: PageRequest, type: str, key: str) -> HttpResponse:
    """A merged record keeps a page of its own, which leads to its survivor."""
    actor = request.actor
    entity = access_entity(actor, f"{type}/{key}", follow=False)
    context: dict[str, Any] = {"entity": entity, "facts": facts_of(actor, entity).values()}
    if not entity.survivor_id:
        related = table_page(request, related_records(actor, entity), {"age": ["id"]}, "age", limit=RELATED_AT_ONCE)
        waiting = list_proposals(actor, status=Proposal.Status.PENDING, entity=entity.reference)
        context |= {
            "related": related,
            "relations": sorted(
                relations(actor, entity, related.rows),
                key=lambda each: (each.direction == "in", each.entity.type.name, each.field),
            ),
            "cards": cards(actor, list(waiting.order_by("-id")[:PROPOSALS_SHOWN])),
            "waiting": waiting.count(),
            "absorbed": loaded(family_of(entity).exclude(id=entity.id)).order_by("id"),
            "duplicates": duplicates_of(actor, entity),
            "has_topics": readable_types(actor).filter(name=TOPIC).exists(),
            "owner_retired": not possible_owners().filter(id=entity.owner_id).exists(),
        }
    return show(request, "entities/record.html", context)


@page(Role.VIEWER, "entity.read")
def one_value(request: PageRequest, type: str, key: str) -> HttpResponse:
    """What takes an editor's place when it is cancelled."""
    entity, fact = access_fact(request, f"{type}/{key}")
    return show(request, "entities/fact.html", {"entity": entity, "fact": fact, "focus": True})
