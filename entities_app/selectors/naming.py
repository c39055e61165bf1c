"""The records that a text names outright: by name, alias, key, email address, phone number or exact value."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from django.db.models import QuerySet

from entities_app.models import Entity, EntityHandle, EntityType, EntityValue
from entities_app.selectors.records import current_records, find_records, loaded
from entities_app.values.comparing import PHONE_TAIL, contact_digest, folded, phone_digits, same_phone, slot
from entities_app.values.fields import FieldType, items_of
from rollbook_core.base.sql import numbers, select
from rollbook_core.search.names import name_key
from rollbook_core.tenants.actors import Actor

_EMAIL = re.compile(r"(?<![\w.+'-])[\w.+'-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_PHONE = re.compile(r"\d[\d ()./‐-―-]{4,24}\d")
_MOST_CONTACTS = 20
_LAST_CHARACTER = "\U0010ffff"

NAMES_A_RECORD = (
    "(SELECT 1 FROM entities_app_entityhandle WHERE digest = ANY(%s::bigint[]) ORDER BY digest LIMIT 1) IS NOT NULL"
)
"""Whether any record has one of these name keys."""


def named_records(actor: Actor, name_keys: Iterable[int]) -> QuerySet[Entity]:
    """The readable records with a name or alias among these keys, such as `Query.names`. Archived ones too."""
    return _known_by(current_records(actor), name_keys)


def named_ids(actor: Actor, name_keys: Sequence[int]) -> list[int]:
    """The ids of `named_records`, found cheaply when there are none, as for most queries. Call inside `by_index`."""
    if not name_keys or not select(f"SELECT WHERE {NAMES_A_RECORD}", [numbers(name_keys)]):
        return []
    return list(named_records(actor, name_keys).values_list("id", flat=True))


def exact_matches(
    actor: Actor, types: Sequence[EntityType], records: QuerySet[Entity], text: str, limit: int
) -> Iterator[tuple[str, Entity]]:
    """Those of `records` that the text names, with how it does, surest first. A record may come twice."""
    text = text.strip()
    by_name = loaded(_known_by(records, [name_key(text)])).order_by("-updated_at")[: 4 * limit]
    for entity in sorted(by_name, key=lambda each: each.name.casefold() != text.casefold()):
        yield "name" if name_key(entity.name) == name_key(text) else "alias", entity
    by_key = find_records(actor, [text, *(f"{each.name}/{text}" for each in types)])
    yield from (("key", entity) for entity in loaded(records.filter(id__in=[each.id for each in by_key.values()])))
    yield from (("value", entity) for entity in _by_contact(records, text, limit))
    slots = [slot(each.id, name) for each in types for name in each.fields]
    holders = EntityValue.objects.filter(slot__in=slots, rank=folded(text)).values("entity")
    yield from (("value", entity) for entity in loaded(records.filter(id__in=holders)).order_by("-id")[:limit])


def names_beginning(records: QuerySet[Entity], text: str) -> QuerySet[Entity]:
    """For a name that is still being typed. Only a range can use the index under row-level security."""
    start = folded(text)
    return loaded(records.filter(sort_name__range=(start, start + _LAST_CHARACTER))).order_by("sort_name", "id")


def contacts_of(entity: Entity, field_type: str) -> list[str]:
    fields = [field for field in entity.type.fields.values() if field.type == field_type]
    return [item for field in fields for item in items_of(entity.attributes.get(field.name))]


def _known_by(records: QuerySet[Entity], digests: Iterable[int]) -> QuerySet[Entity]:
    return records.filter(id__in=EntityHandle.objects.filter(digest__in=list(digests)).values("entity"))


def _by_contact(records: QuerySet[Entity], text: str, limit: int) -> Iterator[Entity]:
    text = unicodedata.normalize("NFKC", text).lower()
    emails = _EMAIL.findall(text)[:_MOST_CONTACTS]
    yield from loaded(_known_by(records, [contact_digest(FieldType.EMAIL, email) for email in emails]))[:limit]
    typed = [each for each in _PHONE.findall(text.replace("(0)", "")) if len(phone_digits(each)) >= PHONE_TAIL]
    digests = [contact_digest(FieldType.PHONE, phone) for phone in typed[:_MOST_CONTACTS]]
    for entity in loaded(_known_by(records, digests))[: 4 * limit]:
        if any(same_phone(held, phone) for held in contacts_of(entity, FieldType.PHONE) for phone in typed):
            yield entity
