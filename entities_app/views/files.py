"""Exporting a list, and importing a file: upload it, map its columns, try it, and run it."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django import forms
from django.http import HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext, gettext_lazy

from entities_app.models import EntityType, Upload
from entities_app.selectors.records import access_type
from entities_app.services.exporting import export_records
from entities_app.services.importing import (
    IMPORT,
    Column,
    ImportOptions,
    Preview,
    preview_import,
    stage_upload,
    start_import,
)
from entities_app.services.importing.mapping import NEW, SKIP
from entities_app.services.importing.report import UNSURE
from entities_app.services.importing.uploads import access_upload
from entities_app.values.fields import RESERVED_NAMES
from entities_app.views.actions import owner_choices
from entities_app.views.bulk import chosen_selection
from entities_app.views.filters import order_in
from entities_app.views.wording import label_of
from rollbook_core.base.errors import NotFound
from rollbook_core.base.limits import limits
from rollbook_core.pages.access import FORM, PageRequest, page
from rollbook_core.pages.forms import encoding_choices, form_errors
from rollbook_core.pages.responses import go_to, show
from rollbook_core.tenants.jobs.models import Job
from rollbook_core.tenants.jobs.selectors import access_job
from rollbook_core.tenants.models import Role

_OWN_PARTS = {
    "name": gettext_lazy("Record name"),
    "key": gettext_lazy("Record key"),
    "aliases": gettext_lazy("Aliases"),
}


class SpellingForm(forms.Form):
    """The options that settle an ambiguous column."""

    date_order = forms.ChoiceField(
        label=gettext_lazy("Dates"),
        required=False,
        choices=[
            ("", gettext_lazy("As the file shows")),
            ("dmy", gettext_lazy("Day first: 31/03/2025")),
            ("mdy", gettext_lazy("Month first: 03/31/2025")),
            ("ymd", gettext_lazy("Year first: 25/03/31")),
        ],
    )
    decimal_mark = forms.ChoiceField(
        label=gettext_lazy("Numbers"),
        required=False,
        choices=[
            ("", gettext_lazy("As the file shows")),
            (".", gettext_lazy("Decimal point: 1,234.5")),
            (",", gettext_lazy("Decimal comma: 1.234,5")),
        ],
    )


class RunForm(SpellingForm):
    """What a person settles after a run. Each question is a choice named by its row."""

    overwrite = forms.BooleanField(required=False, label=gettext_lazy("Replace these with the file's values"))
    create_unsure = forms.BooleanField(
        required=False, label=gettext_lazy("Rows that I leave undecided are new records")
    )

    def __init__(self, data: Any, options: ImportOptions, questions: Sequence[dict[str, Any]]) -> None:
        super().__init__(data, initial=vars(options))
        self.options, self.rows = options, [str(each["row"]) for each in questions]
        for row, question in zip(self.rows, questions, strict=True):
            answers = [NEW, SKIP, *(each["record"] for each in question["candidates"])]
            self.fields[f"row-{row}"] = forms.ChoiceField(required=False, choices=[(each, each) for each in answers])

    def as_options(self, *, dry_run: bool) -> ImportOptions:
        given = self.cleaned_data
        settled = {name: given[name] for name in self.base_fields if given[name]}
        decisions = {row: given[f"row-{row}"] for row in self.rows if given[f"row-{row}"]}
        return replace(self.options, dry_run=dry_run, decisions={**self.options.decisions, **decisions}, **settled)


def _side_by_side(question: dict[str, Any]) -> list[tuple[str, Any, list[tuple[Any, bool]]]]:
    """For each field: its name, the row's value, and each candidate's with whether it conflicts."""
    row, *others = ({"name": each["name"], **each["attributes"]} for each in (question, *question["candidates"]))
    return [
        (
            name,
            row.get(name),
            [(each.get(name), name in row and each.get(name, row[name]) != row[name]) for each in others],
        )
        for name in dict.fromkeys(name for each in (row, *others) for name in each)
    ]


class MappingForm(SpellingForm):
    """A column's choice is the list of its targets, in JSON, since a name or a key may also fill a field."""

    overwrite = forms.BooleanField(
        required=False, label=gettext_lazy("Also replace values that were edited since the file gave them")
    )
    replace_lists = forms.BooleanField(
        required=False, label=gettext_lazy("Remove tags and other list values that the file lacks")
    )

    def __init__(
        self,
        data: Any,
        entity_type: EntityType,
        preview: Preview,
        options: ImportOptions,
        owners: list[tuple[str, str]],
    ) -> None:
        super().__init__(data, initial=vars(options))
        self.type, self.preview = entity_type, preview
        self.fields["owner"] = forms.ChoiceField(
            label=gettext("Owner"),
            required=False,
            choices=owners,
            help_text=gettext("Owns the new records. Changes to records that someone else owns become proposals."),
        )
        for place, column in enumerate(preview.columns):
            self.fields[f"column-{place}"] = forms.ChoiceField(
                label=gettext("Import %(name)s as") % {"name": column.name},
                choices=[(json.dumps(targets), label) for targets, label in self._choices(column)],
                initial=json.dumps(column.targets),
                widget=forms.Select({"data-may-be-new": self._may_be_new(column)}),
            )

    def rows(self) -> list[tuple[Column, list[str], forms.BoundField]]:
        """Each column, with its first values and its choice."""
        return [
            (column, [row[place] for row in self.preview.samples if row[place]], self[f"column-{place}"])
            for place, column in enumerate(self.preview.columns)
        ]

    def as_options(self, *, dry_run: bool) -> ImportOptions:
        given = self.cleaned_data
        chosen = {column.name: json.loads(given[f"column-{n}"]) for n, column in enumerate(self.preview.columns)}
        also = {f"{target}_column": heading for heading, targets in chosen.items() for target in targets[1:]}
        return ImportOptions(
            type=self.type.name,
            key_column=also.get("key_column"),
            name_column=also.get("name_column"),
            mapping={heading: next(iter(targets), None) for heading, targets in chosen.items()},
            owner=given["owner"] or None,
            create_fields=True,
            dry_run=dry_run,
            sheet=self.preview.sheet or None,
            encoding=self.initial["encoding"],
            date_order=given["date_order"] or None,
            decimal_mark=given["decimal_mark"] or None,
            overwrite=given["overwrite"],
            replace_lists=given["replace_lists"],
        )

    def _choices(self, column: Column) -> list[tuple[list[str], str]]:
        labels = {part: str(label) for part, label in _OWN_PARTS.items()} | {
            name: label_of(name) for name in self.type.fields
        }
        choices = [([], gettext("Leave out")), *(([target], label) for target, label in labels.items())]
        if len(column.targets) > 1:
            choices.append((column.targets, " + ".join(labels.get(target, target) for target in column.targets)))
        if self._may_be_new(column):
            choices.append(([" ".join(column.name.split())], gettext("New text field")))
        return choices

    def _may_be_new(self, column: Column) -> bool:
        taken = {name.casefold() for name in (*RESERVED_NAMES, *self.type.fields)}
        return " ".join(column.name.split()).casefold() not in taken


RECENT_IMPORTS = 5
SHOWN = 100
"""Of the questions and of the changes. The next run shows the next questions."""
TOLD = ("totals_left_out", "footer_left_out", "encoding_assumed", "keys_taken")
"""The notices that the page does not say in its own way."""


class UploadForm(forms.Form):
    file = forms.FileField(
        label=gettext_lazy("File"),
        error_messages={"required": gettext_lazy("Choose a file."), "empty": gettext_lazy("This file is empty.")},
    )


class EncodingForm(forms.Form):
    encoding = forms.ChoiceField(label=gettext_lazy("Encoding"), required=False, choices=encoding_choices)


@page(Role.VIEWER, "entity_type.exported", transaction=False)
def export(request: PageRequest, type: str) -> StreamingHttpResponse:
    """The records that the list's search and filters keep, in its order, or those of them that are ticked."""
    selection, order = chosen_selection(request, request.GET, _type(request, type)), order_in(request, request.GET)
    file = export_records(
        actor=request.actor, selection=selection, format=request.GET.get("format", "csv"), order=order
    )
    disposition = content_disposition_header(True, file.file_name) or ""
    return StreamingHttpResponse(file.chunks, file.content_type, headers={"Content-Disposition": disposition})


@page(Role.ADMIN, "import.started", methods=FORM)
def upload(request: PageRequest, type: str) -> HttpResponse:
    entity_type = _type(request, type)
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        with form_errors(request, form):
            staged = stage_upload(actor=request.actor, file=form.cleaned_data["file"]).public_id
            # A file that cannot be read is refused here, where another can be chosen.
            preview_import(actor=request.actor, upload_id=staged, options=ImportOptions(type))
            return go_to(request, "entity-import-columns", type, staged)
    imports = Job.objects.filter(kind=IMPORT, payload__options__type=type, payload__options__dry_run=False)
    recent = imports.select_related("started_by").order_by("-id")[:RECENT_IMPORTS]
    context = {"type": entity_type, "form": form, "step": 1, "most_bytes": limits().upload_bytes, "recent": recent}
    return show(request, "entities/import/upload.html", context)


@page(Role.ADMIN, "import.started", methods=FORM, transaction=False)
def columns(request: PageRequest, type: str, upload: str) -> HttpResponse:
    """`?job=` starts from the choices of an earlier try, `?sheet=` from another sheet, and `?encoding=` anew."""
    actor, entity_type = request.actor, _type(request, type)
    options = ImportOptions(type, sheet=request.GET.get("sheet") or None, encoding=request.GET.get("encoding") or None)
    if earlier := request.GET.get("job"):
        _, options = _import_job(request, type, earlier)
    preview = preview_import(actor=actor, upload_id=upload, options=options)
    with actor.transaction():
        name = access_upload(actor, upload).name
        owners = owner_choices(blank=entity_type.default_owner.name if entity_type.default_owner else gettext("You"))
    form = MappingForm(request.POST if request.method == "POST" else None, entity_type, preview, options, owners)
    if form.is_valid():
        options = form.as_options(dry_run="for_real" not in request.POST)
        with form_errors(request, form):
            # Choices that contradict each other are refused now, and not by the job.
            preview_import(actor=actor, upload_id=upload, options=options)
            return _start(request, upload, options)
    context = {"type": entity_type, "form": form, "preview": preview, "file_name": name, "step": 2}
    context |= {"encoding": options.encoding, "encoding_form": EncodingForm(initial=vars(options))}
    return show(request, "entities/import/columns.html", context)


@page(Role.ADMIN, "import.started", methods=FORM)
def run(request: PageRequest, type: str, upload: str, job: str) -> HttpResponse:
    """A job's progress and result. Posting runs the same choices again: for real, or with more settled."""
    found, options = _import_job(request, type, job)
    result = found.result or {}
    questions = result.get("questions", [])[:SHOWN]
    form = RunForm(request.POST if request.method == "POST" else None, options, questions)
    if form.is_valid():
        with form_errors(request, form):
            return _start(request, upload, form.as_options(dry_run=options.dry_run and "for_real" not in request.POST))
    error = found.error or {}
    with request.actor.transaction():
        answerable = Upload.objects.filter(public_id=upload, uploaded_by=request.actor.identity).exists()
    context = {
        "type": _type(request, type),
        "upload": upload,
        "job": found,
        "options": options,
        "form": form,
        "running": found.status in (Job.Status.QUEUED, Job.Status.RUNNING),
        "unsettled": [
            each for each in form if error.get("code") == "ambiguous_column" and each.name in error["detail"]
        ],
        "cause": error.get("detail", "").rpartition(" Set ")[0],
        "left_out": [each["name"] for each in result.get("columns", ()) if not each["targets"]],
        "notices": [each["detail"] for each in result.get("notices", ()) if each["code"] in TOLD],
        "errors": [each for each in result.get("errors", ()) if each.get("code") != UNSURE],
        "error_count": result.get("failed", 0) - result.get("unsure", 0),
        "questions": [(each, _side_by_side(each)) for each in questions],
        "changes": result.get("changes", [])[:SHOWN],
        "kept": result.get("kept_values", [])[:SHOWN],
        "answerable": answerable,
        "step": 3 if options.dry_run else 4,
    }
    return show(request, "entities/import/run.html", context)


def _start(request: PageRequest, upload: str, options: ImportOptions) -> HttpResponse:
    job = start_import(actor=request.actor, upload_id=upload, options=options, keep_upload=True)
    return go_to(request, "entity-import-run", options.type, upload, job.public_id)


def _type(request: PageRequest, name: str) -> EntityType:
    with request.actor.transaction():
        return access_type(request.actor, name)


def _import_job(request: PageRequest, type_name: str, job_id: str) -> tuple[Job, ImportOptions]:
    with request.actor.transaction():
        job = access_job(request.actor, job_id)
    if job.kind != IMPORT or job.payload["options"]["type"] != type_name:
        raise NotFound("There is no import with this id.")
    return job, ImportOptions(**job.payload["options"])
