"""Exporting a type's records as a file that imports back unchanged."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from django.db.models import QuerySet

from entities_app.models import Entity
from entities_app.selectors.listing import Selection, selected_records
from entities_app.selectors.records import access_type
from entities_app.selectors.showing import load_links
from entities_app.services.importing.mapping import INFORMATION
from entities_app.services.saving import BATCH
from entities_app.values.fields import RESERVED_NAMES
from rollbook_core.audit.trail import Change, record
from rollbook_core.base.errors import Invalid
from rollbook_core.reading.tables import Cell
from rollbook_core.spreadsheets import write_csv, write_json, write_xlsx
from rollbook_core.tenants.actors import Actor

Writer = Callable[[Sequence[str], Iterable[Sequence[Cell]]], Iterator[bytes]]

FORMATS: dict[str, tuple[str, Writer]] = {
    "csv": ("text/csv; charset=utf-8", write_csv),
    "tsv": ("text/tab-separated-values; charset=utf-8", partial(write_csv, separator="\t")),
    "json": ("application/json", write_json),
    "xlsx": ("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", write_xlsx),
}


@dataclass(frozen=True)
class Export:
    file_name: str
    content_type: str
    chunks: Iterator[bytes]
    """Opens a short transaction for each batch of records, so read it outside any."""


def export_records(*, actor: Actor, selection: Selection, format: str = "csv") -> Export:
    if selection.type is None:
        raise Invalid.field("type", "Name the type to export.")
    if format not in FORMATS:
        raise Invalid.field("format", f"Choose one of: {', '.join(FORMATS)}.")
    with actor.transaction():
        entity_type = access_type(actor, selection.type)
        records = selected_records(actor, selection)
        record(actor, Change("entity_type.exported", entity_type.public_id))
    content_type, write = FORMATS[format]
    fields = list(entity_type.fields)
    chunks = write([*RESERVED_NAMES, *fields, *INFORMATION], _rows(actor, records, fields))
    return Export(f"{entity_type.name}.{format}", content_type, chunks)


def _rows(actor: Actor, records: QuerySet[Entity], fields: list[str]) -> Iterator[list[Cell]]:
    last = 0
    while True:
        with actor.transaction():
            batch = list(records.filter(id__gt=last).select_related("owner").order_by("id")[:BATCH])
            links = load_links(actor, (value for entity in batch for value in entity.attributes.values()))
        if not batch:
            return
        last = batch[-1].id
        for entity in batch:
            values = [links.shown(entity.attributes.get(name)) for name in fields]
            information: list[Cell] = [entity.owner.name, entity.archived, entity.updated_at.isoformat()]
            yield [entity.key, entity.name, entity.aliases or None, *values, *information]
