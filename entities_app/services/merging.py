"""Making one record of two, and parting them again. Links keep pointing at the merged record, so nothing is lost."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from django.db.models import QuerySet

from entities_app.models import DistinctPair, Entity, Proposal
from entities_app.selectors.history import history, state_value
from entities_app.selectors.records import access_entity, require_type_write, resolve_records
from entities_app.selectors.showing import Links, load_links
from entities_app.services.editing import check_values, fit_at, links_for, set_values
from entities_app.services.ownership import WHOLE_RECORD, require_owner, with_override
from entities_app.services.saving import Write, embed_ahead, lock_type, save, unique_values
from entities_app.values.edits import Edit, edited_values, lacking, path_of
from entities_app.values.fields import ATTRIBUTE, items_of
from rollbook_core.audit.trail import NO_CAUSE, Cause, Change, record, require_version
from rollbook_core.base.errors import Conflict, Invalid
from rollbook_core.tenants.actors import Actor

ABSORBED = "entity.absorbed"
_AS_STORED = Links({})

Gains = dict[str, list[Any]]
"""The values that a merge added, by path."""


def merge_entities(
    *, actor: Actor, reference: str, into: str, override: str = "", if_match: int | None = None, cause: Cause = NO_CAUSE
) -> Entity:
    """Merge a record into another of its type, and return the survivor."""
    cause = with_override(cause, override)

    def plan() -> list[Write]:
        merged = access_entity(actor, reference, follow=False)
        survivor = resolve_records(actor, [into], field="into")[into]
        giving = Write(merged, "entity.merged", cause, require_owner(actor, merged, [WHOLE_RECORD], override))
        _require_mergeable(merged, survivor)
        gained = gains_from(actor, survivor, merged.name, merged.aliases, merged.attributes)
        overrides = require_owner(actor, survivor, [WHOLE_RECORD, *gained], override)
        require_version(merged.version, if_match, target=merged.public_id)
        taking = Write(survivor, ABSORBED, replace(cause, derived_from=(merged.public_id,)), overrides, always=True)
        set_values(survivor, gained)
        merged.merged_into = merged.survivor = survivor
        return [giving, taking]

    embeddings = embed_ahead(actor, plan)
    with actor.transaction():
        lock_type(reference.partition("/")[0])
        giving, taking = plan()
        Entity.objects.filter(survivor=giving.entity).update(survivor=taking.entity)
        save(actor, [giving, taking], embeddings)
    return taking.entity


def gains_from(
    actor: Actor, survivor: Entity, name: str, aliases: list[str], attributes: dict[str, Any]
) -> dict[str, Any]:
    """The survivor's values at the paths where it lacks something that the other record has."""
    links = load_links(actor, [*survivor.attributes.values(), *attributes.values()])
    names = [each for each in dict.fromkeys([name, *aliases]) if each != survivor.name]
    gained = {}
    for field, value in {"aliases": names, **attributes}.items():
        held = survivor.value_at(path_of(field))
        if held is None:
            gained[path_of(field)] = value
        elif isinstance(held, list) and (more := lacking(value, held, links)):
            gained[path_of(field)] = [*held, *more]
    check_values(survivor, gained)
    return gained


def part(actor: Actor, entity: Entity, override: str, cause: Cause) -> Write:
    """Detach a merged record in memory. Its survivor gives back what it gained from it and still holds."""
    survivor, returning = entity, None
    while survivor.merged_into:
        # Along a chain of merges, only what was passed on at every step came from this record.
        gains = _gains(survivor.merged_into, survivor)
        if returning is not None:
            gains = {path: [item for item in items if item in returning.get(path, ())] for path, items in gains.items()}
        survivor, returning = survivor.merged_into, gains
    write = Write(survivor, "entity.parted", replace(cause, derived_from=(entity.public_id,)), always=True)
    give_up_accepted(entity, survivor)
    set_values(survivor, _without(survivor, returning or {}))
    write.override = require_owner(actor, survivor, [WHOLE_RECORD, *write.changed()], override)
    entity.merged_into = entity.survivor = None
    return write


def give_up_accepted(entity: Entity, survivor: Entity) -> None:
    """The survivor loses what it holds only because a proposal for the merged record was accepted after the merge."""
    accepted = [proposal.public_id for proposal in _accepted_meanwhile(entity)]
    required = {field.path for field in survivor.type.fields.values() if field.required}
    for version in history(survivor).filter(derived_from__0__in=accepted).order_by("-version") if accepted else ():
        earlier = history(survivor).get(version=version.version - 1).state
        for path in version.fields:
            before, after, held = state_value(earlier, path), state_value(version.state, path), survivor.value_at(path)
            if isinstance(before, list) or isinstance(after, list):
                before, after = items_of(before), items_of(after)
                left = lacking(items_of(held), lacking(after, before, _AS_STORED), _AS_STORED)
                before = [*left, *lacking(before, [*after, *left], _AS_STORED)] or ([] if path == "aliases" else None)
            elif held != after:
                continue
            if before is not None or path not in required:
                with suppress(Invalid):
                    set_values(survivor, {path: fit_at(survivor, path, before)})
        # What the proposal had replaced may itself have come with the merge.
        gains = {path: items for path, items in _gains(survivor, entity).items() if path in version.fields}
        set_values(survivor, _without(survivor, gains))


def take_accepted(actor: Actor, entity: Entity, survivor: Entity) -> None:
    """The parted record gets what was proposed for it, and accepted while it was merged."""
    held = unique_values(survivor.type, survivor.attributes)
    for proposal in _accepted_meanwhile(entity):
        edit = Edit(**proposal.change)
        values = edited_values(
            edit, {path: entity.value_at(path) for path in edit.paths}, links_for(actor, [(entity, edit)])
        )
        for path, value in values.items():
            with suppress(Invalid):
                fitted = fit_at(entity, path, value)
                if not unique_values(entity.type, {path.removeprefix(ATTRIBUTE): fitted}).keys() & held.keys():
                    set_values(entity, {path: fitted})


def _accepted_meanwhile(entity: Entity) -> QuerySet[Proposal]:
    merged_at = history(entity).filter(fields__contains=["merged_into"]).latest("version").at
    return entity.proposals.filter(status=Proposal.Status.ACCEPTED, decided_at__gte=merged_at).order_by("decided_at")


def repoint_family(entity: Entity) -> None:
    """After a parting, the records that had been merged into this one end here again."""
    ids = [entity.id]
    while ids := list(Entity.objects.filter(merged_into__in=ids).values_list("id", flat=True)):
        Entity.objects.filter(id__in=ids).update(survivor=entity)


def mark_distinct(*, actor: Actor, reference: str, other: str) -> None:
    """Stop suggesting two records as duplicates of each other."""
    with actor.transaction():
        pair = [access_entity(actor, reference), resolve_records(actor, [other], field="other")[other]]
        require_type_write(actor, pair[0].type.name, target=pair[0].public_id)
        first, second = sorted(pair, key=lambda entity: entity.id)
        if first == second or first.type_id != second.type_id:
            raise Invalid.field("other", "Name another record of the same type.")
        if DistinctPair.objects.get_or_create(first=first, second=second)[1]:
            record(actor, *(Change("entity.marked_distinct", entity.public_id) for entity in pair))


def _require_mergeable(merged: Entity, survivor: Entity) -> None:
    if merged.merged_into_id:
        raise Conflict("This record is merged already. Revert it first.", code="merged", target=merged.public_id)
    if merged == survivor:
        raise Invalid.field("into", "This leads to the same record. Name another.")
    if merged.type_id != survivor.type_id:
        raise Invalid.field("into", f"Only records of one type can be merged. Name a {merged.type.name}.")


def _gains(taker: Entity, giver: Entity) -> Gains:
    merged_at = history(giver).filter(action="entity.merged").latest("version").at
    taking = history(taker).filter(action=ABSORBED, at=merged_at).first()
    if taking is None:
        return {}
    before = history(taker).get(version=taking.version - 1).state
    return {
        path: lacking(items_of(state_value(taking.state, path)), items_of(state_value(before, path)), _AS_STORED)
        for path in taking.fields
    }


def _without(entity: Entity, gains: Gains) -> dict[str, Any]:
    required = {field.path for field in entity.type.fields.values() if field.required}
    values: dict[str, Any] = {}
    for path, items in gains.items():
        held = items_of(entity.value_at(path))
        left = lacking(held, items, _AS_STORED)
        if left != held and (left or path not in required):
            values[path] = left if left or path == "aliases" else None
    return values
