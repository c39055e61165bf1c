"""Exporting a type's records as a file that imports back unchanged."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from entities_app.selectors.listing import Order, Selection, ordered_ids
from entities_app.selectors.records import access_type, current_records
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


AS_CREATED = Order()


@dataclass(frozen=True)
class Export:
    file_name: str
    content_type: str
    chunks: Iterator[bytes]
    """Opens a short transaction for each batch of records, so read it outside any."""


def export_records(*, actor: Actor, selection: Selection, format: str = "csv", order: Order = AS_CREATED) -> Export:
    if selection.type is None:
        raise Invalid.field("type", "Name the type to export.")
    if format not in FORMATS:
        raise Invalid.field("format", f"Choose one of: {', '.join(FORMATS)}.")
    with actor.transaction():
        entity_type = access_type(actor, selection.type)
        ids = ordered_ids(actor, selection, order)
        record(actor, Change("entity_type.exported", entity_type.public_id))
    content_type, write = FORMATS[format]
    fields = list(entity_type.fields)
    chunks = write([*RESERVED_NAMES, *fields, *INFORMATION], _rows(actor, ids, fields))
    return Export(f"{entity_type.name}.{format}", content_type, chunks)


def _rows(actor: Actor, ids: Sequence[int], fields: list[str]) -> Iterator[list[Cell]]:
    for start in range(0, len(ids), BATCH):
        some = ids[start : start + BATCH]
        with actor.transaction():
            found = current_records(actor).select_related("owner").in_bulk(some)
            batch = [found[id] for id in some if id in found]
            links = load_links(actor, (value for entity in batch for value in entity.attributes.values()))
        for entity in batch:
            values = [links.shown(entity.attributes.get(name)) for name in fields]
            information: list[Cell] = [entity.owner.name, entity.archived, entity.updated_at.isoformat()]
            yield [entity.key, entity.name, entity.aliases or None, *values, *information]
