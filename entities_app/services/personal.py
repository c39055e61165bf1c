"""A record's part of one person's export, and keeping other people out of all of it."""

import re
from collections.abc import Collection, Iterable
from typing import Any

from django.db.models import QuerySet

from entities_app.models import Entity, EntityType, EntityVersion, Proposal
from entities_app.selectors.history import history, state_value
from entities_app.selectors.records import access_entity, family_of, loaded
from entities_app.services.erasing import drop_merged_values
from entities_app.values.comparing import PHONE_TAIL, phone_digits
from entities_app.values.fields import ATTRIBUTE, FieldType, items_of
from rollbook_core.base.paging import by_key
from rollbook_core.kinds.marks import Marks, strings_in
from rollbook_core.kinds.partial_names import UNIT, plain
from rollbook_core.kinds.personal import SOMEONE_ELSE, Person, author, written

_CONTACTS = (FieldType.EMAIL, FieldType.PHONE)


def other_people(person: Person) -> QuerySet[Entity]:
    """The other records of the person's type, and of any type that has an email address or a phone number."""
    own = Entity.objects.get(public_id=person.id).type_id
    types = [
        t.id for t in EntityType.objects.all() if t.id == own or any(f.type in _CONTACTS for f in t.fields.values())
    ]
    return Entity.objects.filter(type__in=types).exclude(public_id__in=person.records)


def record_sections(person: Person) -> dict[str, Any]:
    entity = access_entity(person.actor, person.reference)
    family = list(loaded(family_of(entity)).order_by("id"))
    person.id, person.records = entity.public_id, {each.public_id for each in family}
    person.conceal = lambda data: _concealed(person, family, data)
    proposals = Proposal.objects.filter(entity__in=family).select_related("proposer").order_by("id")
    return {
        "record": _record(person, entity),
        "merged_records": [_record(person, each) for each in family if each != entity],
        "history": [change for each in family for change in _history(person, each)],
        "proposals": [_proposal(person, each) for each in proposals],
    }


def _record(person: Person, entity: Entity) -> dict[str, Any]:
    return {
        "id": entity.public_id,
        "reference": entity.reference,
        "name": entity.name,
        "aliases": entity.aliases,
        "attributes": _shown(person, entity.attributes),
        "archived": entity.archived,
        "created_at": entity.created_at,
    }


def _history(person: Person, entity: Entity) -> Iterable[dict[str, Any]]:
    """Without what a record that was merged into it by mistake brought along."""
    versions = list(history(entity).order_by("version"))
    merged = EntityVersion.objects.filter(state__merged_into=entity.public_id).values("entity")
    parted = EntityVersion.objects.filter(entity__in=merged).exclude(entity__public_id__in=person.records)
    person.related.update(parted.values_list("entity__public_id", flat=True))
    drop_merged_values(versions, list(parted.values_list("state", flat=True)))
    before: dict[str, Any] = {}
    for version in versions:
        paths = [path for path in version.fields if path not in ("owner", "merged_into")]
        values = {path: state_value(version.state, path) for path in paths}
        changed = {p.removeprefix(ATTRIBUTE): value for p, value in values.items() if value != state_value(before, p)}
        quoted = {"reason": None} if len(version.derived_from) > 1 and version.proposer_id else {}
        yield {"record": entity.reference, **written(version), **quoted, "set": _shown(person, changed)}
        before = version.state


def _proposal(person: Person, proposal: Proposal) -> dict[str, Any]:
    """The reason of one that was read from a memory quotes that, which may be about someone else too."""
    return {
        "id": proposal.public_id,
        "at": proposal.created_at,
        "by": author(proposal.proposer),
        "status": proposal.status,
        "change": _shown(person, {part: value for part, value in proposal.change.items() if value not in (None, {})}),
        "reason": None if proposal.derived_from else proposal.reason or None,
        "decision_reason": proposal.decision_reason or None,
    }


def _shown(person: Person, value: Any) -> Any:
    """With links as `type/key`, unless they lead to another person."""
    if isinstance(value, list):
        return [_shown(person, item) for item in value]
    if not isinstance(value, dict):
        return value
    if set(value) != {"ref"} or not str(value["ref"]).startswith(f"{Entity.id_prefix}_"):
        return {name: _shown(person, item) for name, item in value.items()}
    if other_people(person).filter(public_id=value["ref"]).exists():
        person.related.add(value["ref"])
        return SOMEONE_ELSE
    linked = Entity.objects.filter(public_id=value["ref"]).first()
    return linked and linked.reference


def _concealed(person: Person, family: list[Entity], data: Any) -> Any:
    """Whoever it links to or names in full is also looked for by the parts of their name."""
    texts = [plain(text) for text in strings_in(data)]
    words = " " + " ".join(unit for text in texts for unit in UNIT.findall(text)) + " "
    known, digits = set(words.split()), " ".join(re.sub(r"[ ().\-]", "", text) for text in texts)

    def occurs(text: str) -> bool:
        units = UNIT.findall(plain(text))
        return bool(units) and known.issuperset(units) and f" {' '.join(units)} " in words

    def is_met(other: Entity) -> bool:
        names, values, phones = _known_by([other])
        named = any(map(occurs, (*names, *values))) or any(phone[-PHONE_TAIL:] in digits for phone in phones)
        return named or other.public_id in person.related

    theirs = _marks([other for other in by_key(other_people(person).prefetch_related("type")) if is_met(other)])
    return theirs.concealed(data, SOMEONE_ELSE, sparing=_marks(family))


def _marks(records: Collection[Entity]) -> Marks:
    names, values, phones = _known_by(records)
    return Marks(names=names, values=values, phones=phones)


def _known_by(records: Collection[Entity]) -> tuple[list[str], list[str], list[str]]:
    def held(field_type: FieldType) -> list[str]:
        fields = ((each, field) for each in records for field in each.type.fields.values() if field.type == field_type)
        return [str(item) for each, field in fields for item in items_of(each.attributes.get(field.name))]

    names = [name for each in records for name in (each.name, *each.aliases)]
    phones = [digits for digits in map(phone_digits, held(FieldType.PHONE)) if len(digits) >= PHONE_TAIL]
    return names, [*(each.reference for each in records), *held(FieldType.EMAIL)], phones
