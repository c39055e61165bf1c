"""Exporting a list, and importing a file: upload it, map its columns, try it, and run it."""

from dataclasses import replace

from django import forms
from django.http import HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header

from entities_app.models import EntityType
from entities_app.selectors.types import access_type
from entities_app.services.exporting import export_records
from entities_app.services.importing import IMPORT, ImportOptions, preview_import, stage_upload, start_import
from entities_app.services.importing.uploads import access_upload
from entities_app.views.actions import owner_choices
from entities_app.views.filters import selection_in
from entities_app.views.import_forms import MappingForm, SpellingForm
from rollbook_core.base.errors import NotFound
from rollbook_core.base.limits import limits
from rollbook_core.pages.access import FORM, PageRequest, page
from rollbook_core.pages.forms import form_errors
from rollbook_core.pages.responses import go_to, show
from rollbook_core.tenants.jobs.models import Job
from rollbook_core.tenants.jobs.selectors import access_job
from rollbook_core.tenants.models import Role

RECENT_IMPORTS = 5


class UploadForm(forms.Form):
    file = forms.FileField(error_messages={"required": "Choose a file.", "empty": "This file is empty."})


@page(Role.VIEWER, "entity_type.exported", transaction=False)
def export(request: PageRequest, type: str) -> StreamingHttpResponse:
    """The records that the list's filters keep."""
    selection = selection_in(request.GET, _type(request, type))
    file = export_records(actor=request.actor, selection=selection, format=request.GET.get("format", "csv"))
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
    """`?job=` starts from the choices of an earlier try, and `?sheet=` from another sheet."""
    actor, entity_type = request.actor, _type(request, type)
    options = ImportOptions(type, sheet=request.GET.get("sheet") or None)
    if earlier := request.GET.get("job"):
        _, options = _import_job(request, type, earlier)
    preview = preview_import(actor=actor, upload_id=upload, options=options)
    with actor.transaction():
        name = access_upload(actor, upload).name
        owners = owner_choices(blank=entity_type.default_owner.name if entity_type.default_owner else "You")
    form = MappingForm(request.POST if request.method == "POST" else None, entity_type, preview, options, owners)
    if form.is_valid():
        options = form.as_options(dry_run="for_real" not in request.POST)
        with form_errors(request, form):
            # Choices that contradict each other are refused now, and not by the job.
            preview_import(actor=actor, upload_id=upload, options=options)
            return _start(request, upload, options)
    context = {"type": entity_type, "form": form, "preview": preview, "file_name": name, "step": 2}
    return show(request, "entities/import/columns.html", context)


@page(Role.ADMIN, "import.started", methods=FORM)
def run(request: PageRequest, type: str, upload: str, job: str) -> HttpResponse:
    """A job's progress and result. Posting runs the same choices again: for real, or with a spelling settled."""
    found, options = _import_job(request, type, job)
    form = SpellingForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        settled = {name: value for name, value in form.cleaned_data.items() if value}
        dry_run = options.dry_run and "for_real" not in request.POST
        with form_errors(request, form):
            return _start(request, upload, replace(options, dry_run=dry_run, **settled))
    error = found.error or {}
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
        "left_out": [each["name"] for each in (found.result or {}).get("columns", ()) if not each["targets"]],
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
