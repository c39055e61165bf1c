"""Previewing an import, starting it, and its job."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from itertools import filterfalse, islice
from typing import Any

from django.core.files import File

from entities_app.models import EntityType, ImportClaim, Upload
from entities_app.selectors.records import access_type, resolve_records
from entities_app.services.editing import masked_edit
from entities_app.services.importing.batches import Terms, bid_for_records, import_lines, import_postponed
from entities_app.services.importing.mapping import (
    INFORMATION,
    NEW,
    SKIP,
    Column,
    ImportOptions,
    choose_table,
    map_columns,
)
from entities_app.services.importing.report import Report, listed
from entities_app.services.importing.rows import Line, RowReader, overflowing
from entities_app.services.importing.uploads import access_upload, discard, opened_tables, stage_upload
from entities_app.services.ownership import access_new_owner
from entities_app.services.saving import BATCH, lock_type
from entities_app.services.types import clean_settings, define_type, settings_of
from entities_app.values.fields import RESERVED_NAMES, Field
from rollbook_core.audit.trail import Change, record
from rollbook_core.base.errors import Conflict, Invalid
from rollbook_core.reading.parsing import ParsedTables
from rollbook_core.reading.source import clean_encoding
from rollbook_core.reading.tables import Row, Table, cell_text
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.models import Job
from rollbook_core.tenants.jobs.queueing import enqueue
from rollbook_core.tenants.jobs.runner import Postpone, Run

# The import's job. Each batch commits with its checkpoint, so a job that is cut off goes on where it was.


TURN_SECONDS = 60
"""After this long it lets other bulk jobs have a turn."""


def run_import(run: Run) -> dict[str, Any]:
    with run.transaction():
        upload = Upload.objects.filter(job=run.job).first()
    if upload is not None:
        with opened_tables(upload, run.job.payload["options"].get("encoding")) as parsed:
            _Import(run, upload, parsed).work()
        with run.transaction():
            # Rows that wait for a person's answer need the file again.
            is_over = not (run.job.payload["options"]["dry_run"] or run.job.checkpoint["tally"]["unsure"])
            release_upload(run, imported=is_over)
    report, reading = Report(**run.job.checkpoint["tally"]), run.job.checkpoint["reading"]
    report.errors.sort(key=lambda error: error["row"])
    notices = [*reading["notices"], *_outcome_notices(report)]
    return {**vars(report), **reading, "notices": notices}


def release_upload(run: Run, *, imported: bool) -> None:
    """Call when the job has done its work, or has failed."""
    for upload in Upload.objects.filter(job=run.job):
        if run.job.payload["keep_upload"] and not imported:
            ImportClaim.objects.filter(upload=upload).delete()
            Upload.objects.filter(id=upload.id).update(job=None)
        else:
            discard(upload)


class _Import:
    """One turn of the job."""

    def __init__(self, run: Run, upload: Upload, parsed: ParsedTables) -> None:
        self._run, actor = run, run.starter
        actor.require_admin()
        options = ImportOptions(**run.job.payload["options"])
        self._table = table = choose_table(parsed.tables, options.sheet)
        with run.transaction():
            entity_type = access_type(actor, options.type)
            owner = None if options.owner is None else access_new_owner(options.owner, options.type)
            newest = entity_type.records.order_by("-id").values_list("id", flat=True).first() or 0
        columns = map_columns(entity_type, table.columns, options)
        names = [name for each in columns if each.new_field for name in each.targets if name not in RESERVED_NAMES]
        fields = [*map(Field, names), *overflowing(entity_type, table, columns)]
        self._new_fields = list(dict.fromkeys(field.name for field in fields))
        with run.transaction():
            _add_fields(entity_type, list({field.name: field for field in fields}.values()))
        self._read = RowReader(entity_type, table, columns, options)
        reading = _reading(parsed, table, columns) | {"new_fields": self._new_fields, "dry_run": options.dry_run}
        self._state = {"newest": newest, "bids": 0, "rows": 0, "tally": {}, "reading": reading} | run.job.checkpoint
        self._terms = Terms(
            actor, upload, entity_type, owner, options, self._read.fields, self._read.has_names, self._state["newest"]
        )
        self._report = Report(**self._state["tally"])
        self._turn_ends = time.monotonic() + TURN_SECONDS

    def work(self) -> None:
        with self._step():
            if self._new_fields and not self._terms.options.dry_run:
                entity_type = self._terms.type
                saved = define_type(actor=self._terms.actor, name=entity_type.name, settings=settings_of(entity_type))
                entity_type.version = saved.version
        for batch in self._batches("bids") if self._terms.newest else ():
            lines = self._lines(batch, Report())
            with self._step():
                bid_for_records(self._terms, lines)
                self._state["bids"] += len(batch)
        for batch in self._batches("rows"):
            self._import_rows(batch)
        postponed = ImportClaim.objects.filter(upload=self._terms.upload, postponed__isnull=False)
        while True:
            with self._step():
                if not (claims := list(postponed[:BATCH])):
                    return
                import_postponed(self._terms, claims, self._report)
            self._yield_turn()

    def _batches(self, stage: str) -> Iterator[list[Row]]:
        rows = islice(self._table.rows(), self._state[stage], None)
        while batch := list(islice(rows, BATCH)):
            yield batch
            self._yield_turn()

    def _lines(self, rows: list[Row], report: Report) -> list[Line]:
        lines = []
        for row in filterfalse(self._table.is_trailer, rows):
            try:
                lines.append(line := self._masked(self._read(row)))
            except Invalid as problem:
                report.fail(row.number, problem)
                continue
            for detail in line.warnings:
                listed(report.warnings, {"row": row.number, "detail": detail})
        return lines

    def _masked(self, line: Line) -> Line:
        edit = masked_edit(self._terms.actor, self._terms.type, line.edit)
        if edit == line.edit:
            return line
        return replace(line, edit=edit, warnings=[*line.warnings, "A secret in this row was masked."])

    def _import_rows(self, rows: list[Row]) -> None:
        lines = self._lines(rows, self._report)
        with self._step():
            import_lines(self._terms, lines, self._report)
            self._state["rows"] += len(rows)

    @contextmanager
    def _step(self) -> Iterator[None]:
        entity_type = self._terms.type
        with self._run.transaction():
            lock_type(entity_type.name)
            if not EntityType.objects.filter(id=entity_type.id, version=entity_type.version).exists():
                # The rows were read for a definition that has been replaced.
                raise Postpone
            yield
            passes = 2 if self._terms.newest else 1
            progress = (self._state["bids"] + self._state["rows"]) / max(passes * self._table.row_count, 1)
            self._run.report(progress, self._state | {"tally": vars(self._report)})

    def _yield_turn(self) -> None:
        if time.monotonic() > self._turn_ends:
            raise Postpone


def _add_fields(entity_type: EntityType, fields: Sequence[Field]) -> None:
    """In memory only."""
    old = settings_of(entity_type)
    new = clean_settings(entity_type.name, replace(old, fields=[*old.fields, *fields]), old)
    entity_type.fields = {field.name: field for field in new.fields}


def _reading(parsed: ParsedTables, table: Table, columns: Sequence[Column]) -> dict[str, Any]:
    """How the file was read, and all that was left out of it."""
    notices = [{"code": "encoding_assumed", "detail": doubt} for doubt in parsed.doubts]
    if skipped := [column.name for column in columns if not column.targets and column.name not in INFORMATION]:
        detail = f"These columns were left out: {', '.join(skipped)}. Map them to fields, or pass create_fields."
        notices.append({"code": "columns_left_out", "detail": detail})
    if others := [each.sheet for each in parsed.tables if each is not table]:
        detail = f"Only the sheet {table.sheet} was read. Pass `sheet` for one of: {', '.join(others)}."
        notices.append({"code": "sheets_left_out", "detail": detail})
    if table.totals_row:
        notices.append({"code": "totals_left_out", "detail": f"Row {table.totals_row} holds totals, and was left out."})
    if table.footer_row:
        detail = f"From row {table.footer_row} on, the file holds a footer, which was left out."
        notices.append({"code": "footer_left_out", "detail": detail})
    return {"columns": [{"name": column.name, "targets": column.targets} for column in columns], "notices": notices}


def _outcome_notices(report: Report) -> list[dict[str, str]]:
    details = {
        "unsure_rows": report.unsure
        and "Some rows may be about records that exist, and were not written. `questions` lists them. Send the file "
        "again with `decisions`.",
        "edits_kept": report.kept
        and "Some values were edited since the file gave them, and were kept. `kept_values` lists them. Pass "
        "`overwrite` to replace them.",
        "keys_taken": report.rekeyed and "Some rows have the key of another record, so they got keys of their own.",
    }
    return [{"code": code, "detail": detail} for code, detail in details.items() if detail]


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
    doubts: list[str]


def preview_import(*, actor: Actor, upload_id: str, options: ImportOptions) -> Preview:
    """How a file's columns would be mapped. A dry run tells what would become of its rows."""
    with actor.transaction():
        upload, entity_type = access_upload(actor, upload_id), access_type(actor, options.type)
    with opened_tables(upload, options.encoding, first_rows=SAMPLE_ROWS) as parsed:
        table = choose_table(parsed.tables, options.sheet)
        return Preview(
            sheets=[each.sheet for each in parsed.tables if each.sheet],
            sheet=table.sheet,
            row_count=table.row_count - (table.totals_row is not None) - table.footer_count,
            columns=map_columns(entity_type, table.columns, options),
            samples=[[cell_text(cell) for cell in row.cells] for row in filterfalse(table.is_trailer, table.rows())],
            doubts=parsed.doubts,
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
    clean_encoding(options.encoding)
    chosen = {decision for decision in options.decisions.values() if decision not in (NEW, SKIP)}
    for reference, entity in resolve_records(actor, chosen, field="decisions").items():
        if entity.type.name != options.type:
            raise Invalid.field("decisions", f"{reference} is no {options.type}.")
    if options.owner is not None:
        access_new_owner(options.owner, options.type)
