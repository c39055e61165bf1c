"""Records that may be one and the same. Likeness only nominates them; a person decides."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import combinations, islice, product
from typing import Any

from django.contrib.postgres.aggregates import ArrayAgg
from django.db.models import Count, QuerySet

from entities_app.models import DistinctPair, Entity, EntityHandle, EntityType, EntityValue
from entities_app.selectors.candidates import LARGEST_GROUP, nominate
from entities_app.selectors.naming import contacts_of
from entities_app.selectors.records import current_records, loaded
from entities_app.values.comparing import bare_name, likeness_digest, same_phone, slot
from entities_app.values.evidence import Evidence, Profile, Role, Verdict, judge, role_of, weigh
from entities_app.values.fields import FieldType
from rollbook_core.base.paging import DEFAULT_LIMIT
from rollbook_core.tenants.actors import Actor

NEIGHBOURS = 10
SIMILAR_SPELLING = 0.88
_PAIRS_AT_ONCE = 200


@dataclass(frozen=True)
class Duplicate:
    first: Entity
    """The older of the two."""
    second: Entity
    reason: str
    """`email`, `phone`, `name`, `spelling` or `values`."""


def duplicates_in(actor: Actor, entity_type: EntityType, *, limit: int = DEFAULT_LIMIT) -> list[Duplicate]:
    """Pairs that share a name, an email address, a phone number or two rare values."""
    records = _candidates(actor, entity_type)
    handles = EntityHandle.objects.exclude(kind__in=[EntityHandle.Kind.NAME, EntityHandle.Kind.FORMER])
    pairs = set(_pairs(records, handles))
    telling = [field for field in entity_type.fields.values() if role_of(field) in (Role.BIRTH, Role.DETAIL)]
    values = EntityValue.objects.filter(slot__in=[slot(entity_type.id, field.name) for field in telling])
    pairs |= {pair for pair, shared in Counter(_pairs(records, values)).items() if shared > 1}
    return list(islice(_judged(entity_type, sorted(pairs, reverse=True)), limit))


def duplicates_of(actor: Actor, entity: Entity) -> list[Duplicate]:
    """The same for one record, and also its neighbours in the alphabet that are spelt nearly alike."""
    records = _candidates(actor, entity.type)
    (nominees,) = nominate(entity.type, [_side(entity)])
    others = set(records.filter(id__in=nominees.ids).values_list("id", flat=True))
    for side, order in (("gte", "sort_name"), ("lt", "-sort_name")):
        near = records.filter(**{f"sort_name__{side}": entity.sort_name}).order_by(order)[:NEIGHBOURS]
        others.update(near.values_list("id", flat=True))
    pairs = ((min(entity.id, other), max(entity.id, other)) for other in sorted(others - {entity.id}))
    return list(islice(_judged(entity.type, pairs), LARGEST_GROUP))


def _candidates(actor: Actor, entity_type: EntityType) -> QuerySet[Entity]:
    return current_records(actor).filter(type=entity_type, archived=False)


def _side(entity: Entity) -> tuple[list[str], dict[str, Any]]:
    return [entity.name, *entity.aliases], entity.attributes


def _pairs(records: QuerySet[Entity], lookups: QuerySet[Any]) -> Iterator[tuple[int, int]]:
    groups = lookups.filter(entity__in=records).values("digest")
    groups = groups.annotate(size=Count("entity"), ids=ArrayAgg("entity", order_by="entity"))
    for ids in groups.filter(size__range=(2, LARGEST_GROUP)).values_list("ids", flat=True):
        yield from combinations(ids, 2)


def _judged(entity_type: EntityType, pairs: Iterable[tuple[int, int]]) -> Iterator[Duplicate]:
    pairs = iter(pairs)
    while some := list(islice(pairs, _PAIRS_AT_ONCE)):
        found = loaded(Entity.objects.all()).in_bulk({each for pair in some for each in pair})
        dismissed = set(DistinctPair.objects.filter(first__in=list(found)).values_list("first", "second"))
        sides = {id: _side(entity) for id, entity in found.items()}
        profiles = {id: Profile.of(entity_type.fields, *side) for id, side in sides.items()}
        nominees = dict(zip(sides, nominate(entity_type, list(sides.values())), strict=True))
        for first, second in some:
            if (first, second) not in dismissed:
                evidence = weigh(profiles[first], profiles[second], nominees[first].common)
                if reason := _reason(found[first], found[second], evidence):
                    yield Duplicate(found[first], found[second], reason)


def _reason(one: Entity, other: Entity, evidence: Evidence) -> str | None:
    if evidence.personal and set(contacts_of(one, FieldType.EMAIL)) & set(contacts_of(other, FieldType.EMAIL)):
        return "email"
    is_alike = judge(evidence) is not Verdict.DIFFERENT
    # Where nothing speaks against it, a shared phone or a near spelling is worth a look.
    if not is_alike and evidence.conflicts:
        return None
    phones = product(contacts_of(one, FieldType.PHONE), contacts_of(other, FieldType.PHONE))
    if evidence.anchors and any(same_phone(*pair) for pair in phones):
        return "phone"
    if _likenesses(one) & _likenesses(other):
        return "name"
    first, second = bare_name(one.name), bare_name(other.name)
    same_numbers = re.findall(r"\d+", first) == re.findall(r"\d+", second)
    if same_numbers and SequenceMatcher(None, first, second).ratio() >= SIMILAR_SPELLING:
        return "spelling"
    return "values" if is_alike else None


def _likenesses(entity: Entity) -> set[int]:
    return {likeness_digest(name) for name in (entity.name, *entity.aliases)}
