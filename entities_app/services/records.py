"""Creating a record, changing one, and bringing back an earlier version."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from entities_app.models import Entity, EntityType, EntityVersion
from entities_app.selectors.history import history, state_value
from entities_app.selectors.records import access_entity, access_type, find_records, require_type_write
from entities_app.selectors.showing import Links
from entities_app.services.editing import differing, fit_stored, links_for, prepare_edit, set_values
from entities_app.services.merging import part, repoint_family, take_accepted
from entities_app.services.ownership import WHOLE_RECORD, NotOwner, require_owner, with_override
from entities_app.services.saving import Write, commit, embed_ahead, lock_type, save
from entities_app.values.cleaning import distinct_key, key_from_name
from entities_app.values.edits import Edit
from entities_app.values.fields import ATTRIBUTE, Field
from rollbook_core.audit.trail import NO_CAUSE, Cause, require_version
from rollbook_core.base.errors import Conflict, Forbidden, Invalid, NotFound
from rollbook_core.base.ids import new_id
from rollbook_core.base.sql import unsaved
from rollbook_core.base.text import clean_name
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Identity

CREATED = "entity.created"


def create_entity(
    *,
    actor: Actor,
    type_name: str,
    edit: Edit,
    key: str | None = None,
    namesake: bool = False,
    cause: Cause = NO_CAUSE,
) -> Entity:
    """`edit` holds its name, and any aliases and attributes. A `namesake` gets another key if its name's is taken."""
    return commit(actor, type_name, lambda: [_creation(actor, type_name, edit, key, cause, namesake)])[0].entity


def put_entity(
    *,
    actor: Actor,
    type_name: str,
    key: str,
    edit: Edit,
    override: str = "",
    if_match: int | None = None,
    cause: Cause = NO_CAUSE,
) -> tuple[Entity, bool]:
    """Change the record with this key, or create it. Also says whether it is new."""
    reference = f"{type_name}/{key}"

    def plan() -> list[Write]:
        if find_records(actor, [reference]):
            return [_update(actor, reference, edit, override, if_match, cause)]
        write = _creation(actor, type_name, edit, key, cause, namesake=False)
        require_version(0, if_match, target="")
        return [write]

    (write,) = commit(actor, reference, plan)
    return write.entity, write.action == CREATED


def _creation(actor: Actor, type_name: str, edit: Edit, key: str | None, cause: Cause, namesake: bool) -> Write:
    if actor.narrowed:
        raise Forbidden("A narrowed key reaches only the records that it names, so it cannot create one.")
    require_type_write(actor, type_name)
    entity_type = access_type(actor, type_name)
    write = new_record(actor, entity_type, prepare_edit(actor, entity_type, edit), key, cause)
    entity = write.entity
    if Entity.objects.filter(type=entity_type, key=entity.key).exists():
        if key is not None or not namesake:
            other_way = "give this one another `key`" if key else "pass `namesake: true` if this is someone else"
            raise Conflict(
                f"The key of {entity.reference} is taken. Change that record, or {other_way}.",
                code="key_taken",
                extra={"existing": entity.reference},
            )
        entity.key = distinct_key(entity.key, new_id(Entity.id_prefix))
    return write


def new_record(
    actor: Actor, entity_type: EntityType, edit: Edit, key: str | None, cause: Cause, owner: Identity | None = None
) -> Write:
    """An unsaved record, from a prepared edit. An admin may create any, since nobody's value is replaced."""
    if edit.name is None:
        raise Invalid.field("name", "A new record needs a name.")
    entity = unsaved(
        Entity,
        type=entity_type,
        key=key_from_name(edit.name) if key is None else clean_name(key, field="key"),
        owner=owner or entity_type.default_owner or actor.identity,
        source=cause.source,
    )
    # A required field that someone else owns waits for them.
    theirs = [] if actor.admin else [f.path for f in entity_type.fields.values() if f.owner not in (None, actor.name)]
    values = differing(entity, edit, Links({}), excused=theirs)
    if not actor.admin:
        _require_creator(actor, entity)
        require_owner(actor, entity, values)
    write = Write(entity, CREATED, cause)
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
    return commit(actor, reference, lambda: [_update(actor, reference, edit, override, if_match, cause)])[0].entity


def _update(actor: Actor, reference: str, edit: Edit, override: str, if_match: int | None, cause: Cause) -> Write:
    entity = access_entity(actor, reference)
    require_type_write(actor, entity.type.name, target=entity.public_id)
    prepared = prepare_edit(actor, entity.type, edit)
    overrides = require_owner(actor, entity, prepared.paths or [WHOLE_RECORD], override)
    require_version(entity.version, if_match, target=entity.public_id)
    write = Write(entity, "entity.updated", with_override(cause, override), overrides)
    set_values(entity, differing(entity, prepared, links_for(actor, [(entity, prepared)])))
    return write


def _require_creator(actor: Actor, entity: Entity) -> None:
    if entity.owner != actor.identity:
        owner = entity.owner.name
        raise NotOwner(
            f"Records of the type {entity.type.name} are owned by {owner}, so only {owner} or an admin creates them.",
            extra={"owner": owner},
        )


@dataclass(frozen=True)
class Reverted:
    entity: Entity
    skipped: list[str]
    """The fields whose earlier value the type no longer allows. History keeps it."""


def revert_entity(
    *,
    actor: Actor,
    reference: str,
    version: int,
    paths: Collection[str] | None = None,
    override: str = "",
    if_match: int | None = None,
    cause: Cause = NO_CAUSE,
) -> Reverted:
    """Write an earlier state as a new version, or only some `paths` of it. The owner stays.

    A merged record is parted from its survivor.
    """
    cause = with_override(cause, override)
    skipped: list[str] = []

    def plan() -> list[Write]:
        entity = access_entity(actor, reference, follow=False)
        require_type_write(actor, entity.type.name, target=entity.public_id)
        values, skipped[:] = _earlier_values(entity, _earlier(entity, version), paths)
        write = Write(entity, "entity.reverted", cause)
        given_back = [part(actor, entity, override, cause)] if entity.merged_into else []
        set_values(entity, values)
        write.override = require_owner(actor, entity, write.changed() or [WHOLE_RECORD], override)
        for parting in given_back:
            take_accepted(actor, entity, parting.entity)
        require_version(entity.version, if_match, target=entity.public_id)
        return [write, *given_back]

    embeddings = embed_ahead(actor, plan)
    with actor.transaction():
        lock_type(reference.partition("/")[0])
        writes = plan()
        if writes[0].before["merged_into"]:
            repoint_family(writes[0].entity)
        save(actor, writes, embeddings)
    return Reverted(writes[0].entity, skipped)


def _earlier(entity: Entity, number: int) -> EntityVersion:
    version = history(entity).filter(version=number).first()
    if version is None:
        raise NotFound(f"This record has no version {number}. Its history lists them.", target=entity.public_id)
    if version.state["merged_into"]:
        raise Invalid.field("version", "In this version the record was merged. Choose one from before the merge.")
    return version


def _earlier_values(
    entity: Entity, version: EntityVersion, paths: Collection[str] | None
) -> tuple[dict[str, Any], list[str]]:
    def chosen(path: str) -> Any:
        return state_value(version.state, path) if paths is None or path in paths else entity.value_at(path)

    values, skipped = {path: chosen(path) for path in ("name", "aliases", "archived")}, []
    for name in entity.attributes | version.state["attributes"]:
        path, field = ATTRIBUTE + name, entity.type.fields.get(name)
        # The type may have changed while the record was merged, so its present value is no safe fallback either.
        wanted, present = (_fitted(field, value) for value in (chosen(path), entity.value_at(path)))
        lost = wanted is None and (chosen(path) is not None or (field is not None and field.required))
        values[path] = present if lost else wanted
        skipped += [name] * lost
    return values, skipped


def _fitted(field: Field | None, value: Any) -> Any:
    try:
        return fit_stored(field, value) if field else None
    except Invalid:
        return None
