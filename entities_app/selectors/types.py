from django.db.models import Count, QuerySet

from entities_app.models import EntityType
from entities_app.selectors.records import current_records
from rollbook_core.base.errors import Forbidden, Invalid
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.grants import EVERY_TYPE


def readable_types(actor: Actor) -> QuerySet[EntityType]:
    types = EntityType.objects.select_related("default_owner").order_by("name")
    if actor.grants.can_read_type(EVERY_TYPE):
        return types
    return types.filter(name__in=[grant.type for grant in actor.grants.entity_types])


def access_type(actor: Actor, name: str) -> EntityType:
    if not actor.grants.can_read_type(name):
        raise Forbidden(f"You have no grant on the type {name}. An admin can grant it.")
    found = readable_types(actor).filter(name=name).first()
    if found is None:
        known = ", ".join(readable_types(actor).values_list("name", flat=True)) or "none"
        raise Invalid.field("type", f"There is no type {name}. The types are: {known}. An admin can define more.")
    return found


def types_named(actor: Actor, name: str | None) -> list[EntityType]:
    """One type or, without a name, all that the actor may read."""
    return list(readable_types(actor)) if name is None else [access_type(actor, name)]


def record_counts(actor: Actor) -> dict[int, int]:
    """How many unarchived records the actor may read, by the id of their type."""
    return dict(current_records(actor).filter(archived=False).values_list("type").annotate(Count("id")))
