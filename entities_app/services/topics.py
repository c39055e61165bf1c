"""Linking any record to a topic, by the topic's name."""

from dataclasses import replace

from entities_app.models import Entity, EntityType
from entities_app.selectors.naming import named_records
from entities_app.selectors.records import access_type, find_records, loaded, require_type_write
from entities_app.services.records import create_entity
from entities_app.services.saving import lock_type
from entities_app.services.types import define_type, settings_of
from entities_app.values.edits import Edit
from entities_app.values.fields import Field, FieldType
from rollbook_core.base.errors import Invalid
from rollbook_core.search.names import name_key
from rollbook_core.tenants.actors import Actor, system_actor

TOPIC = "topic"


def topics_field(entity_type: EntityType) -> Field:
    """The type's list of topics, or the one that it would get."""
    for field in entity_type.fields.values():
        if field.many and field.target == TOPIC:
            return field
    taken = {name.casefold() for name in entity_type.fields}
    return Field("linked_topics" if "topics" in taken else "topics", FieldType.REFERENCE, many=True, target=TOPIC)


def topic_link(*, actor: Actor, entity: Entity, name: str) -> Edit:
    """The edit that links a record to a topic. Call it in the transaction that writes or proposes it.

    A topic that does not exist is made, and a type that has no list of topics gets one.
    """
    require_type_write(actor, entity.type.name, target=entity.public_id)
    for type_name in sorted({entity.type.name, TOPIC}):
        lock_type(type_name)
    entity_type = access_type(actor, entity.type.name)
    if (field := topics_field(entity_type)).name not in entity_type.fields:
        settings = settings_of(entity_type)
        system = system_actor(actor.tenant, actor.request_id)
        define_type(actor=system, name=entity_type.name, settings=replace(settings, fields=[*settings.fields, field]))
    topic = _topic(actor, name)
    if topic == entity:
        raise Invalid.field("topic", "This is the record itself. Name another topic.")
    return Edit(append={field.name: [topic.reference]})


def _topic(actor: Actor, name: str) -> Entity:
    if name.startswith(f"{TOPIC}/") and (chosen := find_records(actor, [name])):
        return chosen[name]
    named = list(loaded(named_records(actor, [name_key(name)]).filter(type__name=TOPIC)))
    named = [each for each in named if each.name.casefold() == name.casefold()] or named
    if len(named) > 1:
        raise Invalid.field("topic", f"{len(named)} topics have this name. Choose one from the list.")
    return named[0] if named else create_entity(actor=actor, type_name=TOPIC, edit=Edit(name=name), namesake=True)
