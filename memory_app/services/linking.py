"""Saying which records a memory is about."""

from collections.abc import Sequence

from entities_app.models import Entity
from entities_app.selectors.records import records_by_public_id, require_type_write, resolve_records
from memory_app.models import Memory, MemoryLink
from memory_app.selectors.about import own_subjects
from rollbook_core.base.errors import Invalid
from rollbook_core.tenants.actors import Actor


def new_links(actor: Actor, references: Sequence[Sequence[str]]) -> list[list[str]]:
    """Each list of `type/key` as record ids. Linking needs a write grant on the type."""
    records = resolve_records(actor, {each for some in references for each in some}, link=True)
    return [list(dict.fromkeys(records[each].public_id for each in some)) for some in references]


def own_links(actor: Actor) -> list[str]:
    """The record ids that a new memory links to if its writer names none."""
    if not actor.grants.records:
        return []
    with actor.transaction():
        return [record.public_id for record in own_subjects(actor)]


def replaced_links(actor: Actor, old: Sequence[str], new: Sequence[str]) -> list[str]:
    """The ids that a memory links to once the actor has asked for `new` in place of `old`.

    Links that the actor cannot see are neither dropped nor added. Adding or dropping one needs a write grant.
    """
    records = records_by_public_id(actor, {*old, *new})
    before, after = ({records[id] for id in ids if id in records} for ids in (old, new))
    for record in before ^ after:
        require_type_write(actor, record.type.name, target=record.public_id)
    kept = [id for id in old if id not in records or records[id] in after]
    return [*kept, *(id for id in dict.fromkeys(new) if id in records and records[id] not in before)]


def write_links(memories: Sequence[Memory]) -> None:
    """Make the link rows of these saved memories agree with their `about`."""
    wanted = {id for memory in memories for id in memory.about}
    keys = dict(Entity.objects.filter(public_id__in=wanted).values_list("public_id", "id"))
    if len(keys) < len(wanted):
        raise Invalid.field("entities", "One of these records has just been erased.")
    MemoryLink.objects.filter(memory__in=memories).delete()
    MemoryLink.objects.bulk_create(MemoryLink(memory=m, entity_id=keys[id]) for m in memories for id in m.about)
