"""Defining types, and carrying their records over to a new definition."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace

from django.db.models import QuerySet

from entities_app.models import Entity, EntityType, EntityTypeVersion, EntityValue, Proposal
from entities_app.selectors.owners import access_owner
from entities_app.selectors.records import access_type
from entities_app.services.editing import set_values
from entities_app.services.ownership import reroute
from entities_app.services.renaming import Names, Renaming, rename_stored
from entities_app.services.saving import BATCH, Write, add_lookups, drop_lookups, lock_type, save
from entities_app.values.cleaning import clean_record_name
from entities_app.values.comparing import slot, value_digest
from entities_app.values.converting import refit
from entities_app.values.fields import RESERVED_NAMES, Field, FieldType, items_of
from rollbook_core.audit.trail import NO_CAUSE, Cause, Change, new_version, record, require_version
from rollbook_core.base.errors import Conflict, Invalid
from rollbook_core.base.text import clean_name
from rollbook_core.tenants.actors import Actor, identity_name
from rollbook_core.tenants.grants import EVERY_TYPE
from rollbook_core.tenants.models import Identity
from rollbook_core.tenants.transactions import lock_names

_EXAMPLES = 3
_CAUSE = Cause(reason="The type of a field changed.")


def refit_records(actor: Actor, entity_type: EntityType, old: Mapping[str, Field]) -> None:
    """Runs under the type's lock, with its new definition saved."""
    records = Entity.objects.filter(type=entity_type, survivor=None)
    new = entity_type.fields
    for name in old.keys() - new.keys():
        _refuse_if_any(entity_type, name, records.filter(id__in=_holders(entity_type, name)), "has a value in it")
    reshaped = []
    for name, field in new.items():
        before = old.get(name, replace(field, required=False))
        if field.required and not before.required:
            _refuse_if_any(entity_type, name, records.exclude(id__in=_holders(entity_type, name)), "has no value in it")
        if field.target and field.target != before.target:
            astray = _holders(entity_type, name).exclude(target=None).exclude(target__type__name=field.target)
            _refuse_if_any(entity_type, name, records.filter(id__in=astray), "refers to another type")
        if _shape(field) != _shape(before) or not set(before.choices) <= set(field.choices):
            _require_fit(entity_type, records, field)
            reshaped.append(field)
    if reshaped:
        _convert(actor, entity_type, records, reshaped)


def _shape(field: Field) -> tuple[str, bool, bool]:
    return field.type, field.many, field.unique


def _holders(entity_type: EntityType, name: str) -> QuerySet[EntityValue, tuple[int]]:
    return EntityValue.objects.filter(slot=slot(entity_type.id, name)).values_list("entity")


def _batches(entity_type: EntityType, records: QuerySet[Entity], names: list[str]) -> Iterator[list[Entity]]:
    holding = records.filter(attributes__has_any_keys=names).select_related("owner").order_by("id")
    last = 0
    while batch := list(holding.filter(id__gt=last)[:BATCH]):
        for entity in batch:
            entity.type = entity_type
        last = batch[-1].id
        yield batch


def _require_fit(entity_type: EntityType, records: QuerySet[Entity], field: Field) -> None:
    unfit, sharing = set(), set()
    holders: dict[int, int] = {}
    for batch in _batches(entity_type, records, [field.name]):
        for entity in batch:
            try:
                value = refit(field, entity.attributes[field.name])
            except Invalid:
                unfit.add(entity.id)
                continue
            for item in items_of(value) if field.unique else ():
                first = holders.setdefault(value_digest(entity_type.id, field, item), entity.id)
                if first != entity.id:
                    sharing |= {first, entity.id}
    _refuse_if_any(entity_type, field.name, records.filter(id__in=unfit), "has a value that would not fit")
    _refuse_if_any(entity_type, field.name, records.filter(id__in=sharing), "shares its value with another")


def _refuse_if_any(entity_type: EntityType, name: str, records: QuerySet[Entity], why: str) -> None:
    if not (count := records.count()):
        return
    examples = [f"{entity_type.name}/{key}" for key in records.order_by("id").values_list("key", flat=True)[:_EXAMPLES]]
    some = "1 record is in the way: it" if count == 1 else f"{count:,} records are in the way: each"
    raise Conflict(
        f"The field {name} cannot be changed like this. {some} {why}. Change {', '.join(examples)}"
        f"{' and the others' if count > _EXAMPLES else ''} first.",
        code="records_in_the_way",
        extra={"count": count, "field": name, "examples": examples},
        target=entity_type.public_id,
    )


def _convert(actor: Actor, entity_type: EntityType, records: QuerySet[Entity], fields: list[Field]) -> None:
    for batch in _batches(entity_type, records, [field.name for field in fields]):
        writes = [Write(entity, "entity.converted", _CAUSE, housekeeping=True) for entity in batch]
        for entity in batch:
            set_values(entity, {field.path: refit(field, entity.attributes.get(field.name)) for field in fields})
        # A value that stays the same may still sort and match differently under its new type.
        same = [write.entity for write in writes if not write.changed()]
        drop_lookups([entity.id for entity in batch])
        add_lookups(same)
        save(actor, writes)


MOST_FIELDS = 300
DESCRIPTION_CHARACTERS = 300
MOST_CHOICES = 500
MOST_DAYS = 36_500


@dataclass(frozen=True)
class TypeSettings:
    fields: Sequence[Field]
    default_owner: str | None = None
    archive_after_days: int | None = None


_TAGS = Field("tags", many=True)
FIRST_TYPES = {
    "customer": [
        Field("email", FieldType.EMAIL, unique=True),
        Field("phone", FieldType.PHONE),
        *map(Field, ("company", "tier", "language", "preferred_style")),
        _TAGS,
    ],
    "topic": [Field("summary"), Field("published_on", FieldType.DATE), _TAGS],
}


def add_first_types(*, actor: Actor) -> None:
    """For a tenant that is being made: nobody else sees it yet, and it has no records to carry over."""
    with actor.transaction():
        for name, fields in FIRST_TYPES.items():
            new = EntityType(name=name)
            _save(actor, new, clean_settings(name, TypeSettings(fields), settings_of(new)), ["fields"])


def settings_of(entity_type: EntityType) -> TypeSettings:
    owner = entity_type.default_owner.name if entity_type.default_owner else None
    return TypeSettings(list(entity_type.fields.values()), owner, entity_type.archive_after_days)


def define_type(
    *, actor: Actor, name: str, settings: TypeSettings, renamings: Sequence[Renaming] = (), if_match: int | None = None
) -> EntityType:
    """Create a type, or replace its definition. A change that stored values stand in the way of is refused.

    `renamings` go with the fields of `settings`, in their order.
    """
    actor.require_admin()
    name = clean_name(name, field="type")
    if name == EVERY_TYPE:
        raise Invalid.field("type", f"In grants {EVERY_TYPE} stands for every type. Choose another name.")
    with actor.transaction():
        # A new type has no row to lock yet.
        lock_names("entity_type", [name])
        lock_type(name)
        entity_type = EntityType.objects.filter(name=name).first() or EntityType(name=name)
        require_version(entity_type.version, if_match, target=entity_type.public_id)
        old = settings_of(entity_type)
        new = clean_settings(name, settings, old)
        changed = [part for part, value in asdict(new).items() if value != asdict(old)[part]]
        names = Names(old.fields, new.fields, renamings)
        if changed or names or not entity_type.pk:
            entity_type = _save(actor, entity_type, new, changed)
            if names:
                rename_stored(actor, entity_type, old.fields, names)
            refit_records(actor, entity_type, {field.name: field for field in map(names.field, old.fields)})
            reroute(Proposal.objects.filter(entity__type=entity_type))
        return access_type(actor, name)


def delete_type(*, actor: Actor, name: str) -> None:
    """Only a type that has no records, and that no other refers to."""
    actor.require_admin()
    with actor.transaction():
        lock_type(name)
        entity_type = access_type(actor, name)
        if count := entity_type.records.count():
            detail = f"This type still has records ({count:,}), and deleting it would destroy them."
            raise Conflict(detail, code="records_in_the_way", extra={"count": count}, target=entity_type.public_id)
        for other in EntityType.objects.exclude(id=entity_type.id):
            if any(field.target == name for field in other.fields.values()):
                detail = f"A field of {other.name} refers to this type. Change that field first."
                raise Conflict(detail, code="type_in_use", target=entity_type.public_id)
        record(actor, Change("entity_type.deleted", entity_type.public_id))
        entity_type.delete()


def clean_settings(type_name: str, settings: TypeSettings, old: TypeSettings) -> TypeSettings:
    if len(settings.fields) > MOST_FIELDS:
        raise Invalid.field("fields", f"A type has at most {MOST_FIELDS} fields.")
    if settings.archive_after_days is not None and not 1 <= settings.archive_after_days <= MOST_DAYS:
        raise Invalid.field("archive_after_days", f"Give a number of days from 1 to {MOST_DAYS:,}.")
    # An owner who has been disabled may stay, so that the rest of the type can still be edited.
    present = {old.default_owner, *(field.owner for field in old.fields)}

    def owner(name: str | None, label: str) -> str | None:
        if name is None:
            return None
        return identity_name(name) if identity_name(name) in present else access_owner(name, field=label).name

    fields: dict[str, Field] = {}
    for place, given in enumerate(settings.fields):
        field = _clean_field(type_name, given, f"fields.{place}")
        if field.name.casefold() in fields:
            raise Invalid.field(f"fields.{place}.name", f"There are two fields named {field.name}, letter case aside.")
        fields[field.name.casefold()] = replace(field, owner=owner(field.owner, f"fields.{place}.owner"))
    return replace(settings, fields=list(fields.values()), default_owner=owner(settings.default_owner, "default_owner"))


def _clean_field(type_name: str, field: Field, label: str) -> Field:
    name = " ".join(clean_name(field.name, field=f"{label}.name", without="").split())
    if name.casefold() in RESERVED_NAMES:
        raise Invalid.field(f"{label}.name", f"Every record has its own `{name.casefold()}`. Choose another name.")
    if name.startswith("$"):
        raise Invalid.field(f"{label}.name", "In a filter, $ begins an operator. Begin the name with something else.")
    if field.type not in list(FieldType):
        raise Invalid.field(f"{label}.type", f"Choose one of: {', '.join(FieldType)}.")
    choices = [clean_record_name(choice, field=f"{label}.choices") for choice in field.choices]
    if bool(choices) != (field.type == FieldType.CHOICE):
        raise Invalid.field(f"{label}.choices", "A field of the type choice needs choices, and no other takes them.")
    if len({choice.casefold() for choice in choices}) < len(choices) or len(choices) > MOST_CHOICES:
        raise Invalid.field(f"{label}.choices", f"Give at most {MOST_CHOICES} choices, each only once.")
    if field.target is not None and field.type != FieldType.REFERENCE:
        raise Invalid.field(f"{label}.target", "Only a field of the type reference takes a target.")
    if field.target not in (None, type_name) and not EntityType.objects.filter(name=field.target).exists():
        raise Invalid.field(f"{label}.target", f"There is no type {field.target}. Define it first.")
    if len(description := " ".join(field.description.split())) > DESCRIPTION_CHARACTERS:
        raise Invalid.field(f"{label}.description", f"A description has at most {DESCRIPTION_CHARACTERS} characters.")
    return replace(field, name=name, type=str(field.type), choices=tuple(choices), description=description)


def _save(actor: Actor, entity_type: EntityType, settings: TypeSettings, changed: list[str]) -> EntityType:
    action = "entity_type.updated" if entity_type.pk else "entity_type.created"
    state = asdict(settings)
    for field in state["fields"]:
        if not field["description"]:
            del field["description"]
    entity_type.definition = state["fields"]
    entity_type.default_owner = Identity.objects.filter(name=settings.default_owner or "").first()
    entity_type.archive_after_days = settings.archive_after_days
    entity_type.version += 1
    entity_type.save()
    del entity_type.fields
    number = entity_type.version
    new_version(
        EntityTypeVersion, actor, NO_CAUSE, type=entity_type, version=number, action=action, state=state, fields=changed
    ).save()
    record(actor, Change(action, entity_type.public_id, number, changed))
    return entity_type
