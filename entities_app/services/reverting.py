"""Bringing back an earlier version of a record."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from entities_app.models import Entity, EntityVersion
from entities_app.selectors.history import history, state_value
from entities_app.selectors.records import access_entity, require_type_write
from entities_app.services.editing import fit_stored, set_values
from entities_app.services.merging import part, repoint_family
from entities_app.services.ownership import WHOLE_RECORD, require_owner, with_override
from entities_app.services.saving import Write, lock_type, rehearse, save
from entities_app.values.fields import ATTRIBUTE, Field
from rollbook_core.audit.trail import NO_CAUSE, Cause, require_version
from rollbook_core.base.errors import Invalid, NotFound
from rollbook_core.tenants.actors import Actor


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
        require_version(entity.version, if_match, target=entity.public_id)
        return [write, *given_back]

    embeddings = rehearse(actor, plan)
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
