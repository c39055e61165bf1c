"""Which records a memory is about. A link keeps pointing at its record, and resolves through merges when read."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import Q
from django.db.models.functions import Coalesce

from entities_app.models import Entity
from entities_app.selectors.naming import named_ids
from entities_app.selectors.records import families, family_ids, readable_records, records_by_public_id, resolve_records
from memory_app.mem0.scopes import of_any_user, of_customers
from memory_app.models import Memory, MemoryLink
from rollbook_core.tenants.actors import Actor


def references_of(actor: Actor, links: Sequence[Sequence[str]]) -> list[list[str]]:
    """Each list of record ids as `type/key`, without those that the actor may not follow."""
    if not any(links):
        return [[] for _ in links]
    records = readable_records(actor).filter(public_id__in={id for ids in links for id in ids})
    with actor.statements():
        rows = records.values_list("public_id", "type__name", Coalesce("survivor__key", "key"))
        references = {id: f"{type_name}/{key}" for id, type_name, key in rows}
    return [list(dict.fromkeys(references[id] for id in ids if id in references)) for ids in links]


def with_entities(actor: Actor, memories: Iterable[Memory]) -> list[Memory]:
    """Set each memory's `entities` for this reader."""
    memories = list(memories)
    for memory, references in zip(memories, references_of(actor, [m.about for m in memories]), strict=True):
        memory.entities = references
    return memories


def within_reach(actor: Actor, column: str = "about") -> Q:
    """For a narrowed key, leaves out memories about any record that it does not name."""
    if actor.grants.records is None:
        return Q()
    reached: ArraySubquery | list[str] = []
    if actor.grants.records:
        reached = ArraySubquery(families(actor.grants.records).values("public_id"))
    return Q(**{f"{column}__contained_by": reached})


def own_subjects(actor: Actor) -> list[Entity]:
    """What a narrowed key's writes are about by default. Unlinked, other customers' keys could read them."""
    ids = actor.grants.records
    records = records_by_public_id(actor, ids) if ids else {}
    named = dict.fromkeys(records[id] for id in ids or () if id in records)
    return [record for record in named if actor.grants.can_write_type(record.type.name)]


def about_any(records: Iterable[Entity]) -> Q:
    """Memories about any of these surviving records."""
    family = family_ids(record.id for record in records)
    return Q(id__in=MemoryLink.objects.filter(entity__in=list(family)).values("memory"))


def about_references(actor: Actor, references: Collection[str], *, field: str = "entities") -> Q:
    return about_any(resolve_records(actor, references, field=field).values())


def apart_from_others(records: Collection[Entity]) -> Q:
    """Leaves out memories about other records of these types, unless they are also about ours of that type.

    What mem0's clients stored for another user is left out too.
    """
    kept = ~of_any_user() | of_customers(records) | about_any(records) if records else Q()
    for type_id in {record.type_id for record in records}:
        about_type = Q(id__in=MemoryLink.objects.filter(entity__type=type_id).values("memory"))
        kept &= ~about_type | about_any(record for record in records if record.type_id == type_id)
    return kept


def about_named(actor: Actor, name_keys: Sequence[int], also: Iterable[Entity], items: Sequence[int]) -> set[int]:
    """Which of these memories are about a record with one of these names, or about one of `also`."""
    named = [*named_ids(actor, name_keys), *(record.id for record in also)]
    if not named:
        return set()
    links = MemoryLink.objects.filter(entity__in=list(family_ids(named)), memory__in=items)
    return set(links.values_list("memory", flat=True))


# Whether memories are about the same records, now that some of those may have been merged.


def subjects_of(memory_ids: Sequence[int]) -> dict[int, set[int]]:
    """By memory, the surviving records that it is about. For comparing only: grants do not filter these."""
    subjects = defaultdict(set)
    links = MemoryLink.objects.filter(memory__in=memory_ids)
    for memory, record in links.values_list("memory", Coalesce("entity__survivor", "entity")):
        subjects[memory].add(record)
    return subjects


def survivors_of(record_ids: Collection[str]) -> dict[str, int]:
    """By each of these ids, the key of the record that it now leads to. Grants do not filter these either."""
    return dict(Entity.objects.filter(public_id__in=record_ids).values_list("public_id", Coalesce("survivor", "id")))


def latest_about(memory_ids: Sequence[int], scopes: Sequence[str], most: int) -> set[int]:
    """For each record that these memories are about, the latest active memories about it in these scopes."""
    found: set[int] = set()
    # A neighbour is about all of a memory's records, so any one of them leads to it.
    for record in {min(records) for records in subjects_of(memory_ids).values()}:
        links = MemoryLink.objects.filter(
            entity__in=list(family_ids([record])), memory__scope__in=scopes, memory__status=Memory.Status.ACTIVE
        )
        found.update(links.order_by("-memory").values_list("memory", flat=True)[:most])
    return found
