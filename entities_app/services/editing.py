"""Checking an edit against a type, and applying it to a record in memory."""

import unicodedata
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from entities_app.models import Entity, EntityType
from entities_app.selectors.records import find_records, no_such_record
from entities_app.selectors.showing import Links, load_links
from entities_app.values.cleaning import (
    MOST_ALIASES,
    Faults,
    clean_aliases,
    clean_record_name,
    clean_value,
    field_error,
)
from entities_app.values.converting import refit
from entities_app.values.edits import Edit, edited_values
from entities_app.values.fields import ATTRIBUTE, Field, FieldType, items_of, link_to, linked_ids
from rollbook_core.base.errors import Invalid
from rollbook_core.base.limits import MB, limits
from rollbook_core.base.masking import GAPS, Masker
from rollbook_core.base.text import json_bytes
from rollbook_core.tenants.actors import Actor

RECORD_BYTES = MB
_PARTS = ("attributes", "append", "remove")


def prepare_edit(actor: Actor, entity_type: EntityType, edit: Edit) -> Edit:
    """A caller's edit with its values as they are stored."""
    edit = clean_edit(entity_type, masked_edit(actor, entity_type, edit))
    return link_edit(entity_type, edit, find_records(actor, references_in(entity_type, edit)))


def masked_edit(actor: Actor, entity_type: EntityType, edit: Edit) -> Edit:
    """A field's name can tell a secret. Only free text can hold the label for one, so any other value is left out."""
    if not actor.tenant.masking:
        return edit

    def fits(name: str, value: Any) -> bool:
        field = entity_type.fields.get(name)
        free = field is None or (field.type == FieldType.TEXT and not field.unique)
        return free or not any(gap in str(value) for gap in GAPS.values())

    mask = partial(Masker(actor.tenant.masking).value, field="")
    attributes, append = (
        {n: v for n, v in mask(part).items() if fits(n, v)} for part in (edit.attributes, edit.append)
    )
    return replace(edit, name=mask(edit.name), aliases=mask(edit.aliases), attributes=attributes, append=append)


def clean_edit(entity_type: EntityType, edit: Edit) -> Edit:
    """Check and normalise every value. References stay `type/key`."""
    faults = Faults()
    parts: dict[str, Any] = {part: {} for part in _PARTS}
    with faults:
        parts["name"] = None if edit.name is None else clean_record_name(edit.name)
    with faults:
        parts["aliases"] = None if edit.aliases is None else clean_aliases(edit.aliases)
    for part in _PARTS:
        for given, value in getattr(edit, part).items():
            name = unicodedata.normalize("NFC", given)
            with faults:
                if part == "attributes":
                    parts[part][name] = clean_value(entity_type.field(name), value)
                elif items := _clean_items(entity_type, part, name, value):
                    parts[part][name] = items
    faults.refuse()
    return Edit(archived=edit.archived, **parts)


def references_in(entity_type: EntityType, edit: Edit) -> list[str]:
    return [item for _, _, value in _reference_values(entity_type, edit) for item in items_of(value)]


def link_edit(entity_type: EntityType, edit: Edit, records: Mapping[str, Entity]) -> Edit:
    """Turn the references of a cleaned edit into links to these records."""
    parts: dict[str, Any] = {part: dict(getattr(edit, part)) for part in _PARTS}
    for part, field, value in _reference_values(entity_type, edit):
        for reference in items_of(value):
            if reference not in records:
                raise field_error(field.name, no_such_record(reference), part=part)
        links = [link_to(each) for each in dict.fromkeys(records[item].public_id for item in items_of(value))]
        parts[part][field.name] = links if field.many else links[0]
    return replace(edit, **parts)


def fit_stored(field: Field, value: Any) -> Any:
    """A value from history or from a proposal, as the field holds it now. Raises `Invalid` if it no longer can."""
    linked = Entity.objects.filter(public_id__in=linked_ids([value]))
    if field.target and linked.exclude(type__name=field.target).exists():
        raise field_error(field.name, f"This field now refers only to a {field.target}.")
    return refit(field, value)


def fit_at(entity: Entity, path: str, value: Any) -> Any:
    if value is None or not path.startswith(ATTRIBUTE):
        return value
    return fit_stored(entity.type.field(path.removeprefix(ATTRIBUTE)), value)


def links_for(actor: Actor, edits: Iterable[tuple[Entity, Edit]]) -> Links:
    return load_links(actor, (value for e, edit in edits for value in (*edit.values, *map(e.value_at, edit.paths))))


def differing(entity: Entity, edit: Edit, links: Links, *, excused: Collection[str] = ()) -> dict[str, Any]:
    """The new values at the paths where a prepared edit would change the record, if the result is a valid one."""
    current = {path: entity.value_at(path) for path in edit.paths}
    values = {path: value for path, value in edited_values(edit, current, links).items() if value != current[path]}
    check_values(entity, values, excused=excused)
    return values


def check_values(entity: Entity, values: Mapping[str, Any], *, excused: Collection[str] = ()) -> None:
    """`excused` are the paths that may stay empty although they are required."""
    if len(values.get("aliases", ())) > MOST_ALIASES:
        raise Invalid.field("aliases", f"A record has at most {MOST_ALIASES} aliases.")
    faults = Faults()
    for field in entity.type.fields.values():
        is_due = field.required and field.path not in excused and (field.path in values or not entity.pk)
        if is_due and values.get(field.path) is None:
            with faults:
                raise field_error(field.name, "This field is required.")
        if field.many and len(items_of(values.get(field.path))) > limits().batch_items:
            raise field_error(field.name, f"A list has at most {limits().batch_items:,} values.")
    faults.refuse()
    if json_bytes(_attributes_with(entity, values)) > RECORD_BYTES:
        raise Invalid.field("attributes", f"A record holds at most {RECORD_BYTES:,} bytes. Keep long text as memories.")


def set_values(entity: Entity, values: Mapping[str, Any]) -> None:
    entity.attributes = _attributes_with(entity, values)
    for path, value in values.items():
        if not path.startswith(ATTRIBUTE):
            setattr(entity, path, value)


def _attributes_with(entity: Entity, values: Mapping[str, Any]) -> dict[str, Any]:
    given = {path.removeprefix(ATTRIBUTE): value for path, value in values.items() if path.startswith(ATTRIBUTE)}
    return {name: value for name, value in (entity.attributes | given).items() if value is not None}


def _clean_items(entity_type: EntityType, part: str, name: str, items: Any) -> list[Any] | None:
    if name == "aliases":
        return clean_aliases(items)
    field = entity_type.field(name, part=part)
    if not field.many:
        raise field_error(name, "This field holds one value. Set it in `attributes`.", part=part)
    if items is None:
        raise field_error(name, "Give a list of values. To clear the field, set it to null in `attributes`.", part=part)
    return items_of(clean_value(field, items, part=part))


def _reference_values(entity_type: EntityType, edit: Edit) -> list[tuple[str, Field, Any]]:
    return [
        (part, field, value)
        for field in entity_type.fields.values()
        if field.type == FieldType.REFERENCE
        for part in _PARTS
        if (value := getattr(edit, part).get(field.name))
    ]
