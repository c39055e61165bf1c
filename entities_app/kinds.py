"""The app's kinds of data: types, records, proposals, and files staged for import."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from django.db.models import Q

from entities_app.models import (
    DistinctPair,
    Entity,
    EntityHandle,
    EntityType,
    EntityTypeVersion,
    EntityValue,
    EntityVersion,
    ImportClaim,
    Proposal,
    SavedView,
    Upload,
)
from entities_app.selectors.history import show_versions, state_value
from entities_app.selectors.proposals import list_proposals
from entities_app.selectors.records import readable_records, readable_types
from entities_app.selectors.showing import load_links, shown_attributes
from entities_app.services.erasing import RecordEraser, UploadEraser, ViewEraser
from entities_app.services.personal import record_sections
from entities_app.services.saving import add_former_values, add_lookups, text_of
from entities_app.services.striking import strike_proposal, strike_record
from entities_app.services.undoing import undo_records
from entities_app.values.comparing import folded
from entities_app.values.fields import ATTRIBUTE, field_lines
from rollbook_core.audit.models import ReceiptItem
from rollbook_core.audit.selectors import AsServed, Difference, ServedStatus, at_versions
from rollbook_core.base.paging import by_key
from rollbook_core.base.text import clean_name
from rollbook_core.kinds import DataKind, Indexed, Naming, Total, register
from rollbook_core.kinds.erasing import Review, among
from rollbook_core.kinds.tables import IN_FLIGHT, REBUILT, VERSION, Table, in_batches, require_clean
from rollbook_core.search.indexing import Record
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.quotas import Resource


def _save_types(types: list[EntityType]) -> None:
    for each in types:
        require_clean(each.name, clean_name(each.name))
        for name in each.fields:
            clean_name(name, without="")
    EntityType.objects.bulk_create(types)


TYPES = DataKind(
    name="entity_type",
    model=EntityType,
    visible=readable_types,
    naming=Naming("name", "entities", ("name",)),
    tables=[
        Table(
            "entity_types",
            EntityType,
            "public_id name definition default_owner archive_after_days version created_at",
            save=_save_types,
        ),
        Table("entity_type_versions", EntityTypeVersion, f"type {VERSION}"),
        Table("entity_views", SavedView, "type name query saved_by"),
    ],
    undo="A type is changed back by hand.",
    eraser=ViewEraser,
)


def _save_entities(entities: list[Entity]) -> None:
    for entity in entities:
        require_clean(entity.key, clean_name(entity.key, field="key"))
        entity.sort_name = folded(entity.name)
    Entity.objects.bulk_create(entities)


def _records_again(items: Sequence[int]) -> list[Record]:
    return [
        Record(each.id, text_of(each), each.type.name)
        for each in Entity.objects.filter(id__in=items).prefetch_related("type")
    ]


def _index_records(actor: Actor) -> Iterator[tuple[list[Record], str]]:
    """Their look-up rows are written on the way."""
    for entities in in_batches(actor, Entity.objects.filter(version__gt=1).select_related("type")):
        with actor.transaction():
            add_former_values(entities)
    for entities in in_batches(actor, Entity.objects.filter(merged_into=None).select_related("type")):
        with actor.transaction():
            add_lookups(entities)
        yield [Record(entity.id, text_of(entity), entity.type.name) for entity in entities], ""


def _records_users_text(ids: Collection[str] | None) -> Iterator[tuple[str, Any]]:
    columns = ("entity__public_id", "state", "entity__key", "source", "reason")
    for id, state, *more in by_key(among(EntityVersion.objects.all(), ids, "entity").values_list(*columns)):
        yield id, [state["name"], state["aliases"], list(state["attributes"].values()), more]


def _records_served(reader: Actor, items: Sequence[ReceiptItem]) -> Iterator[AsServed]:
    versions = list(EntityVersion.objects.filter(at_versions("entity", items)).select_related("entity__type"))
    links = load_links(reader, (value for each in versions for value in each.state["attributes"].values()))
    for version in versions:
        entity, attributes = version.entity, shown_attributes(version.entity, version.state["attributes"], links)
        state = {name: version.state[name] for name in ("name", "aliases", "owner", "archived")}
        state |= {"type": entity.type.name, "key": entity.key, "attributes": attributes}
        content = "\n".join([state["name"], *field_lines(attributes)])
        yield AsServed(entity.public_id, version.version, ServedStatus.AVAILABLE, content, state, entity.version)


def _differences(reader: Actor, versions: Sequence[EntityVersion]) -> list[Difference]:
    [shown] = show_versions(reader, versions[-1].entity, [versions[-1]])
    return [Difference(each.field, each.before, each.after) for each in shown.differences]


def _undone_value(reader: Actor, state: dict[str, Any], path: str) -> Any:
    value = state_value(state, path)
    if path == "merged_into":
        return "merged" if value else "not merged"
    return load_links(reader, [value]).shown(value) if path.startswith(ATTRIBUTE) else value


RECORDS = DataKind(
    name=Entity.KIND,
    model=Entity,
    visible=readable_records,
    naming=Naming("name", "entity", ("type__name", "key")),
    quota=(Resource.ENTITIES, lambda: Entity.objects.filter(survivor=None, archived=False).count()),
    total=Total("Records", "Entities", Q(survivor=None)),
    indexed=Indexed(_records_again, _index_records),
    users_text=_records_users_text,
    review=Review(strike=strike_record),
    as_served=_records_served,
    differences=_differences,
    tables=[
        Table(
            "entities",
            Entity,
            """public_id type key name aliases attributes written_in given_in source owner archived merged_into survivor
            version created_at updated_at""",
            {"sort_name": REBUILT},
            save=_save_entities,
        ),
        Table("entity_versions", EntityVersion, f"entity {VERSION} override"),
        Table("distinct_entities", DistinctPair, "first second"),
    ],
    personal=record_sections,
    left_out={EntityValue: REBUILT, EntityHandle: REBUILT},
    undo=undo_records,
    undone_value=_undone_value,
    why_left={
        "value_taken": "Another record now holds the earlier value, which must be unique.",
        "no_longer_fits": "Its type no longer allows the earlier value.",
        "owner_gone": "Its earlier owner can no longer own it.",
        "survivor_gone": "It can no longer be merged into the same record.",
    },
    eraser=RecordEraser,
)


def _proposals_users_text(ids: Collection[str] | None) -> Iterator[tuple[str, Any]]:
    columns = ("public_id", "change", "before", "source", "reason", "decision_reason")
    for id, change, before, *more in by_key(among(Proposal.objects.all(), ids).values_list(*columns)):
        yield id, [list(change.values()), list(before.values()), more]


PROPOSALS = DataKind(
    name="proposal",
    model=Proposal,
    visible=list_proposals,
    naming=Naming("entity__name", "entity", ("entity__type__name", "entity__key")),
    users_text=_proposals_users_text,
    review=Review(strike=strike_proposal),
    tables=[
        Table(
            "proposals",
            Proposal,
            """public_id entity change before base_version fingerprint proposer owner source reason derived_from
            request_id status created_at decided_by decided_at decision_reason""",
        )
    ],
    undo="With the records.",
    eraser="With the records.",
)

UPLOADS = DataKind(
    name="upload",
    model=Upload,
    left_out={Upload: IN_FLIGHT, ImportClaim: IN_FLIGHT},
    undo="What it imported is undone.",
    eraser=UploadEraser,
)

register(TYPES, RECORDS, PROPOSALS, UPLOADS, place=30)
