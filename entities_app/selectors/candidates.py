"""The few records that are worth comparing with a row or another record, looked up for a whole batch at once."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from entities_app.models import EntityType
from entities_app.values.comparing import contact_digest, former_digest, likeness_digest, value_digest
from entities_app.values.evidence import Role, role_of
from entities_app.values.fields import items_of
from rollbook_core.base.sql import by_index, numbers, select
from rollbook_core.search.names import name_key

LARGEST_GROUP = 10
"""What more records than this share is a switchboard, a town or a placeholder, and no sign that two are one."""
MOST_NAMESAKES = 50
_EVERY_ID = 2**63 - 1

# A range keeps the ORDER BY that picks the index. PostgreSQL drops it for a column that equals one value.
_HANDLES = """
    SELECT asked, ids FROM unnest(%s::bigint[]) asked, LATERAL (
        SELECT array_agg(entity_id) AS ids FROM (
            SELECT entity_id FROM entities_app_entityhandle WHERE digest BETWEEN asked AND asked AND entity_id <= %s
            ORDER BY digest LIMIT %s
        ) few
    ) held WHERE ids IS NOT NULL
"""
_VALUES = _HANDLES.replace("entityhandle", "entityvalue")
_KEYS = """
    SELECT asked, held.id FROM unnest(%s::text[]) asked, LATERAL (
        SELECT id FROM entities_app_entity WHERE type_id = %s AND key BETWEEN asked AND asked ORDER BY key LIMIT 1
    ) held
"""


@dataclass
class Nominees:
    ids: set[int] = field(default_factory=set)
    """Some may be of another type, or merged."""
    common: set[str] = field(default_factory=set)
    """The fields whose value too many records share."""


def key_holders(entity_type: EntityType, keys: Iterable[str]) -> dict[str, int]:
    with by_index():
        return dict(select(_KEYS, [list(keys), entity_type.id]))


def nominate(
    entity_type: EntityType, sides: Sequence[tuple[Iterable[str], Mapping[str, Any]]], *, newest: int = _EVERY_ID
) -> list[Nominees]:
    """For each side's names and attributes, the records that share a name, an identifying value or two rare details."""
    names = [{digest(name) for name in each for digest in (name_key, likeness_digest)} for each, _ in sides]
    signs = [_signs(entity_type, attributes) for _, attributes in sides]
    handles = {digest for each, _ in signs for digest in each}.union(*names)
    values = {digest for _, each in signs for digest in each}
    with by_index():
        by_handle: dict[int, list[int]] = dict(select(_HANDLES, [numbers(sorted(handles)), newest, MOST_NAMESAKES]))
        by_value: dict[int, list[int]] = dict(select(_VALUES, [numbers(sorted(values)), newest, LARGEST_GROUP + 1]))
    found = []
    for own_names, (own_handles, own_values) in zip(names, signs, strict=True):
        nominees, shared = Nominees(), Counter[int]()
        for digest in own_names:
            nominees.ids.update(by_handle.get(digest, ()))
        for own, holders, worth in ((own_handles, by_handle, 2), (own_values, by_value, 1)):
            for digest, name in own.items():
                if len(ids := holders.get(digest, ())) > LARGEST_GROUP:
                    nominees.common.add(name)
                    continue
                for id in ids:
                    shared[id] += worth
        nominees.ids.update(id for id, worth in shared.items() if worth > 1)
        found.append(nominees)
    return found


def _signs(entity_type: EntityType, attributes: Mapping[str, Any]) -> tuple[dict[int, str], dict[int, str]]:
    """The digests to look for among handles and among values, each with its field's name."""
    handles, values = {}, {}
    for name, value in attributes.items():
        field = entity_type.fields[name]
        role = role_of(field)
        for item in items_of(value):
            if role in (Role.EMAIL, Role.PHONE):
                handles[contact_digest(field.type, item)] = name
            if role is Role.EMAIL or (field.unique and role is not Role.NOTHING):
                handles[former_digest(entity_type.id, field, item)] = name
            if role in (Role.UNIQUE, Role.BIRTH, Role.DETAIL):
                values[value_digest(entity_type.id, field, item)] = name
    return handles, values
