"""Records that may be one and the same. Likeness only nominates them; a person decides."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import combinations, islice

from django.contrib.postgres.aggregates import ArrayAgg
from django.db.models import Count, QuerySet

from entities_app.models import DistinctPair, Entity, EntityHandle, EntityType
from entities_app.selectors.naming import contacts_of
from entities_app.selectors.records import current_records, loaded
from entities_app.values.comparing import bare_name, likeness_digest, same_phone
from entities_app.values.fields import FieldType
from rollbook_core.base.paging import DEFAULT_LIMIT
from rollbook_core.tenants.actors import Actor

LARGEST_GROUP = 10
"""What more records than this share is a switchboard or a placeholder, and no sign of a duplicate."""
NEIGHBOURS = 10
SIMILAR_SPELLING = 0.88
_PAIRS_AT_ONCE = 200


@dataclass(frozen=True)
class Duplicate:
    first: Entity
    """The older of the two."""
    second: Entity
    reason: str
    """`email`, `phone`, `name` or `spelling`."""


def duplicates_in(actor: Actor, entity_type: EntityType, *, limit: int = DEFAULT_LIMIT) -> list[Duplicate]:
    """Pairs that share a name, an email address or a phone number."""
    records = _candidates(actor, entity_type)
    pairs = {pair for group in _groups(records, EntityHandle.objects.all()) for pair in combinations(group, 2)}
    return list(islice(_judged(sorted(pairs, reverse=True)), limit))


def duplicates_of(actor: Actor, entity: Entity) -> list[Duplicate]:
    """The same for one record, and also its neighbours in the alphabet that are spelt nearly alike."""
    records = _candidates(actor, entity.type)
    own = list(EntityHandle.objects.filter(entity=entity).values_list("digest", flat=True))
    others = {other for group in _groups(records, EntityHandle.objects.filter(digest__in=own)) for other in group}
    for side, order in (("gte", "sort_name"), ("lt", "-sort_name")):
        near = records.filter(**{f"sort_name__{side}": entity.sort_name}).order_by(order)[:NEIGHBOURS]
        others.update(near.values_list("id", flat=True))
    return list(_judged((min(entity.id, other), max(entity.id, other)) for other in sorted(others - {entity.id})))


def _candidates(actor: Actor, entity_type: EntityType) -> QuerySet[Entity]:
    return current_records(actor).filter(type=entity_type, archived=False)


def _groups(records: QuerySet[Entity], handles: QuerySet[EntityHandle]) -> Iterable[list[int]]:
    shared = handles.filter(entity__in=records).exclude(kind=EntityHandle.Kind.NAME).values("digest")
    groups = shared.annotate(size=Count("entity"), ids=ArrayAgg("entity", order_by="entity"))
    return groups.filter(size__range=(2, LARGEST_GROUP)).values_list("ids", flat=True)


def _judged(pairs: Iterable[tuple[int, int]]) -> Iterator[Duplicate]:
    pairs = iter(pairs)
    while some := list(islice(pairs, _PAIRS_AT_ONCE)):
        found = loaded(Entity.objects.all()).in_bulk({each for pair in some for each in pair})
        dismissed = set(DistinctPair.objects.filter(first__in=list(found)).values_list("first", "second"))
        for first, second in some:
            if (first, second) not in dismissed and (reason := _reason(found[first], found[second])):
                yield Duplicate(found[first], found[second], reason)


def _reason(one: Entity, other: Entity) -> str | None:
    if set(contacts_of(one, FieldType.EMAIL)) & set(contacts_of(other, FieldType.EMAIL)):
        return "email"
    if any(same_phone(a, b) for a in contacts_of(one, FieldType.PHONE) for b in contacts_of(other, FieldType.PHONE)):
        return "phone"
    if _likenesses(one) & _likenesses(other):
        return "name"
    first, second = bare_name(one.name), bare_name(other.name)
    same_numbers = re.findall(r"\d+", first) == re.findall(r"\d+", second)
    return "spelling" if same_numbers and SequenceMatcher(None, first, second).ratio() >= SIMILAR_SPELLING else None


def _likenesses(entity: Entity) -> set[int]:
    return {likeness_digest(name) for name in (entity.name, *entity.aliases)}
