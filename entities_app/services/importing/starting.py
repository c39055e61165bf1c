"""Previewing an import, and starting its job."""

from dataclasses import asdict, dataclass, replace
from itertools import islice

from django.core.files import File

from entities_app.selectors.types import access_type
from entities_app.services.importing.mapping import Column, ImportOptions, choose_table, map_columns
from entities_app.services.importing.uploads import access_upload, opened_tables, stage_upload
from entities_app.services.ownership import access_new_owner
from rollbook_core.audit.trail import Change, record
from rollbook_core.base.errors import Conflict
from rollbook_core.base.tables import cell_text
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.models import Job
from rollbook_core.tenants.jobs.queueing import enqueue

IMPORT = "entities.import"
SAMPLE_ROWS = 5


@dataclass(frozen=True)
class Preview:
    sheets: list[str]
    sheet: str
    row_count: int
    columns: list[Column]
    samples: list[list[str]]
    """The first rows, with one text for each column."""


def preview_import(*, actor: Actor, upload_id: str, options: ImportOptions) -> Preview:
    """How a file's columns would be mapped. A dry run tells what would become of its rows."""
    with actor.transaction():
        upload, entity_type = access_upload(actor, upload_id), access_type(actor, options.type)
    with opened_tables(upload) as tables:
        table = choose_table(tables, options.sheet)
        return Preview(
            sheets=[each.sheet for each in tables if each.sheet],
            sheet=table.sheet,
            row_count=table.row_count - (table.totals_row is not None),
            columns=map_columns(entity_type, table.columns, options),
            samples=[[cell_text(cell) for cell in row.cells] for row in islice(table.rows(), SAMPLE_ROWS)],
        )


def start_import(*, actor: Actor, upload_id: str, options: ImportOptions, keep_upload: bool = False) -> Job:
    """With `keep_upload`, the file outlives a dry run or a failure, so that another try needs no new upload."""
    with actor.transaction():
        upload = access_upload(actor, upload_id)
        _check(actor, options)
        if upload.job_id:
            raise Conflict("This file is being imported already. Wait for that to end.", target=upload.public_id)
        options = replace(options, source=options.source or upload.name)
        payload = {"options": asdict(options), "keep_upload": keep_upload}
        upload.job = job = enqueue(actor=actor, kind=IMPORT, payload=payload)
        upload.save(update_fields=["job"])
        record(actor, Change("import.started", job.public_id))
        return job


def import_file(*, actor: Actor, file: "File[bytes]", options: ImportOptions) -> Job:
    actor.require_admin()
    with actor.transaction():
        _check(actor, options)
    return start_import(actor=actor, upload_id=stage_upload(actor=actor, file=file).public_id, options=options)


def _check(actor: Actor, options: ImportOptions) -> None:
    access_type(actor, options.type)
    if options.owner is not None:
        access_new_owner(options.owner, options.type)
