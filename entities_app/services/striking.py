"""Striking an erased person's words out of a record or a proposal that stays."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from entities_app.models import Entity, EntityHandle, EntityType, EntityVersion, Proposal
from entities_app.selectors.history import state_value
from entities_app.selectors.past import STRUCK
from entities_app.selectors.records import loaded
from entities_app.services.saving import Write, add_former_values, lock_type, save
from entities_app.values.fields import ATTRIBUTE, FieldType, items_of
from rollbook_core.audit.models import Event
from rollbook_core.kinds.erasing import strike_rows
from rollbook_core.kinds.marks import ERASED, Marks
from rollbook_core.tenants.actors import Actor

Dropped = Mapping[str, list[Any]]
"""By field, values that go whole."""


def strike_record(actor: Actor, public_id: str, marks: Marks) -> None:
    """The values that were read from an erased memory go too."""
    records = loaded(Entity.objects.filter(public_id=public_id))
    lock_type(records.get().type.name)
    entity = records.get()
    versions = list(entity.versions.order_by("version"))
    dropped = _read_from_the_erased(versions)
    for version in versions:
        version.state |= _struck(entity.type, version.state, marks, dropped)
        version.source, version.reason = marks.struck([version.source, version.reason])
    EntityVersion.objects.bulk_update(versions, ["state", "source", "reason"])
    write = Write(entity, STRUCK, housekeeping=True)
    for part, value in _struck(entity.type, write.before, marks, dropped).items():
        setattr(entity, part, value)
    save(actor, [write])
    EntityHandle.objects.filter(entity=entity, kind=EntityHandle.Kind.FORMER).delete()
    add_former_values([entity])
    if (key := marks.struck(entity.key)) != entity.key:
        entity.key = f"{key.replace(ERASED, 'erased')[:100]}-{public_id[-8:]}"
    Entity.objects.filter(id=entity.id).update(key=entity.key, source=marks.struck(entity.source))


def strike_proposal(actor: Actor, public_id: str, marks: Marks) -> None:
    proposals = Proposal.objects.filter(public_id=public_id)
    lock_type(proposals.get().entity.type.name)
    proposal = proposals.get()
    entity_type = proposal.entity.type
    # As in the record, so that the proposal does not seem overtaken.
    for path, value in proposal.before.items():
        if path.startswith(ATTRIBUTE):
            proposal.before[path] = _value(entity_type, path.removeprefix(ATTRIBUTE), value, marks)
    for part in ("attributes", "append", "remove"):
        given = proposal.change.get(part) or {}
        for name, value in list(given.items()):
            given[name] = _value(entity_type, name, value, marks)
            if given[name] is None and value is not None:
                del given[name]
    proposal.save(update_fields=["change", "before"])
    strike_rows(proposals, marks, "change before source reason decision_reason")


def _read_from_the_erased(versions: list[EntityVersion]) -> Dropped:
    """This also clears those versions' reasons, which quote the memory."""
    sources = {id for version in versions if version.proposer_id for id in version.derived_from}
    erased = set(Event.objects.filter(target__in=sources, action="memory.erased").values_list("target", flat=True))
    dropped: dict[str, list[Any]] = {}
    for before, version in pairwise(versions):
        if version.proposer_id and erased.intersection(version.derived_from):
            version.reason = version.reason and ERASED
            for path in (path for path in version.fields if path.startswith(ATTRIBUTE)):
                old, new = (items_of(state_value(each.state, path)) for each in (before, version))
                dropped.setdefault(path.removeprefix(ATTRIBUTE), []).extend(item for item in new if item not in old)
    return dropped


def _struck(entity_type: EntityType, state: dict[str, Any], marks: Marks, dropped: Dropped) -> dict[str, Any]:
    held = state["attributes"].items()
    values = {name: _value(entity_type, name, value, marks, dropped.get(name)) for name, value in held}
    return {
        "name": marks.struck(state["name"]),
        "aliases": [alias for alias in dict.fromkeys(marks.struck(state["aliases"])) if alias != ERASED],
        "attributes": {name: value for name, value in values.items() if value is not None},
    }


def _value(entity_type: EntityType, name: str, value: Any, marks: Marks, dropped: list[Any] | None = None) -> Any:
    """Only free text can hold a gap. Any other value goes whole."""
    field = entity_type.fields.get(name)
    free = field is None or (field.type == FieldType.TEXT and not field.unique)
    left = []
    for item in items_of(value):
        struck = marks.struck(item)
        if item not in (dropped or ()) and (free or struck == item) and struck not in left:
            left.append(struck)
    return None if not left else left if isinstance(value, list) else left[0]
