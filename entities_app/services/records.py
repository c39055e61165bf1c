"""Creating a record, and changing one."""

from entities_app.models import Entity, EntityType
from entities_app.selectors.links import Links
from entities_app.selectors.records import access_entity, require_type_write
from entities_app.selectors.types import access_type
from entities_app.services.editing import differing, links_for, prepare_edit, set_values
from entities_app.services.ownership import WHOLE_RECORD, NotOwner, require_owner, with_override
from entities_app.services.saving import Write, commit
from entities_app.values.cleaning import key_from_name
from entities_app.values.edits import Edit
from rollbook_core.audit.trail import NO_CAUSE, Cause, require_version
from rollbook_core.base.errors import Conflict, Forbidden, Invalid
from rollbook_core.base.text import clean_name
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Identity


def create_entity(
    *, actor: Actor, type_name: str, edit: Edit, key: str | None = None, cause: Cause = NO_CAUSE
) -> Entity:
    """`edit` holds its name, and any aliases and attributes."""
    if actor.narrowed:
        raise Forbidden("A narrowed key reaches only the records that it names, so it cannot create one.")

    def plan() -> list[Write]:
        require_type_write(actor, type_name)
        entity_type = access_type(actor, type_name)
        write = new_record(actor, entity_type, prepare_edit(actor, entity_type, edit), key, cause)
        if Entity.objects.filter(type=entity_type, key=write.entity.key).exists():
            raise Conflict(
                f"The key of {write.entity.reference} is taken. Change that record, or give this one another `key`.",
                code="key_taken",
                extra={"existing": write.entity.reference},
            )
        return [write]

    return commit(actor, type_name, plan)[0].entity


def new_record(
    actor: Actor, entity_type: EntityType, edit: Edit, key: str | None, cause: Cause, owner: Identity | None = None
) -> Write:
    """An unsaved record, from a prepared edit. An admin may create any, since nobody's value is replaced."""
    if edit.name is None:
        raise Invalid.field("name", "A new record needs a name.")
    entity = Entity(
        type=entity_type,
        key=key_from_name(edit.name) if key is None else clean_name(key, field="key"),
        owner=owner or entity_type.default_owner or actor.identity,
        source=cause.source,
    )
    values = differing(entity, edit, Links({}))
    if not actor.admin:
        _require_creator(actor, entity)
        require_owner(actor, entity, values)
    write = Write(entity, "entity.created", cause)
    set_values(entity, values)
    return write


def update_entity(
    *,
    actor: Actor,
    reference: str,
    edit: Edit,
    override: str = "",
    if_match: int | None = None,
    cause: Cause = NO_CAUSE,
) -> Entity:
    """Change what the actor owns. An admin changes the rest by giving a reason in `override`."""

    def plan() -> list[Write]:
        entity = access_entity(actor, reference)
        require_type_write(actor, entity.type.name, target=entity.public_id)
        prepared = prepare_edit(actor, entity.type, edit)
        overrides = require_owner(actor, entity, prepared.paths or [WHOLE_RECORD], override)
        require_version(entity.version, if_match, target=entity.public_id)
        write = Write(entity, "entity.updated", with_override(cause, override), overrides)
        set_values(entity, differing(entity, prepared, links_for(actor, [(entity, prepared)])))
        return [write]

    return commit(actor, reference, plan)[0].entity


def _require_creator(actor: Actor, entity: Entity) -> None:
    if entity.owner != actor.identity:
        owner = entity.owner.name
        raise NotOwner(
            f"Records of the type {entity.type.name} are owned by {owner}, so only {owner} or an admin creates them.",
            extra={"owner": owner},
        )
