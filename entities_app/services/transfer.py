"""Handing over the right to write. Pending proposals follow their records."""

from dataclasses import replace

from entities_app.models import Entity, EntityType
from entities_app.selectors.owners import access_owner, possible_owners
from entities_app.selectors.records import access_entity, access_type, loaded, types_named
from entities_app.services.ownership import WHOLE_RECORD, access_new_owner, require_owner
from entities_app.services.saving import BATCH, Write, lock_type, save
from entities_app.services.types import define_type, settings_of
from rollbook_core.audit.trail import NO_CAUSE, Cause, require_version
from rollbook_core.base.errors import Invalid
from rollbook_core.tenants.actors import Actor, identity_name
from rollbook_core.tenants.models import Identity

TRANSFERRED = "entity.transferred"


def transfer_entity(
    *, actor: Actor, reference: str, owner: str, if_match: int | None = None, cause: Cause = NO_CAUSE
) -> Entity:
    with actor.transaction():
        lock_type(reference.partition("/")[0])
        entity = access_entity(actor, reference)
        if not actor.admin:
            require_owner(actor, entity, [WHOLE_RECORD])
        require_version(entity.version, if_match, target=entity.public_id)
        write = Write(entity, TRANSFERRED, cause)
        entity.owner = access_new_owner(owner, entity.type.name)
        save(actor, [write])
    return entity


def transfer_all(*, actor: Actor, giver: str, taker: str, type_name: str | None = None, cause: Cause = NO_CAUSE) -> int:
    """Move every record of one owner to another, and count them.

    A giver who can no longer act also gives up the fields and types that name it as their owner.
    """
    actor.require_admin()
    with actor.transaction():
        old = Identity.objects.filter(name=identity_name(giver)).first()
        if old is None:
            raise Invalid.field("from", f"There is no agent or member named {giver}.")
        new = access_owner(taker, field="to")
        if new == old:
            raise Invalid.field("to", "This is the present owner. Name another.")
        retired = not possible_owners().filter(id=old.id).exists()
        types = types_named(actor, type_name)
        for entity_type in types:
            if entity_type.records.filter(owner=old).exists():
                access_new_owner(taker, entity_type.name, field="to")
    moved = 0
    for entity_type in types:
        if retired:
            _pass_on_roles(actor, entity_type.name, old, new)
        while count := _transfer_some(actor, entity_type, old, new, cause):
            moved += count
    return moved


def _transfer_some(actor: Actor, entity_type: EntityType, old: Identity, new: Identity, cause: Cause) -> int:
    with actor.transaction():
        lock_type(entity_type.name)
        records = loaded(Entity.objects.filter(type=entity_type, owner=old, survivor=None))
        writes = [Write(entity, TRANSFERRED, cause) for entity in records.order_by("id")[:BATCH]]
        for write in writes:
            write.entity.owner = new
        save(actor, writes)
    return len(writes)


def _pass_on_roles(actor: Actor, type_name: str, old: Identity, new: Identity) -> None:
    with actor.transaction():
        lock_type(type_name)
        settings = settings_of(access_type(actor, type_name))
        fields = [replace(field, owner=new.name) if field.owner == old.name else field for field in settings.fields]
        owner = new.name if settings.default_owner == old.name else settings.default_owner
        define_type(actor=actor, name=type_name, settings=replace(settings, fields=fields, default_owner=owner))
