"""Choosing what to erase, its preview, and its certificate."""

from typing import Any

from django import forms
from django.http import HttpResponse, JsonResponse

from governance_app.services.erasure import (
    ErasureRequest,
    can_confirm,
    confirm_erasure,
    eraser_classes,
    start_erasure,
    subject_of,
)
from governance_app.services.traces import ERASE
from governance_app.views.listing import earlier_jobs, job_of_kind, linked_page
from governance_app.views.undo import ReasonForm
from rollbook_core.base.errors import NotFound
from rollbook_core.kinds import all_kinds
from rollbook_core.pages.access import FORM, PageRequest, page
from rollbook_core.pages.forms import CommaList, form_errors
from rollbook_core.pages.responses import go_to, show
from rollbook_core.tenants.models import Role

COUNTED = {
    "vector": "Vectors",
    "posting": "Keyword postings",
    "receipt_query": "Queries on receipts",
    "reply": "Stored idempotent replies",
    "narrowed_key": "Narrowed keys",
    "job": "Jobs' payloads and results",
}
"""What every erasure counts, after what each kind of data does."""


class ErasureForm(forms.Form):
    entity = forms.CharField(
        label="Record",
        required=False,
        help_text="As type/key, such as customer/acme. Every memory and session about it goes too.",
    )
    scope = forms.CharField(required=False, help_text="Every memory and session in it and below it.")
    memories = CommaList(required=False, help_text="Ids, with commas between them.")
    documents = CommaList(required=False, help_text="Ids, with commas between them.")


@page(Role.ADMIN, "erasure.previewed", methods=FORM)
def choose(request: PageRequest) -> HttpResponse:
    form = ErasureForm(request.POST if request.method == "POST" else None, initial=request.GET.dict())
    if form.is_valid():
        with form_errors(request, form):
            asked = ErasureRequest(dry_run=True, **{name: value for name, value in form.cleaned_data.items() if value})
            return go_to(request, "erasure-run", start_erasure(actor=request.actor, request=asked).public_id)
    return show(request, "erasure/choose.html", {"form": form, "table": earlier_jobs(request, ERASE)})


@page(Role.ADMIN, "erasure.started", methods=FORM)
def run_page(request: PageRequest, id: str) -> HttpResponse:
    job = job_of_kind(request, ERASE, id)
    if request.method == "POST":
        started = confirm_erasure(actor=request.actor, preview=job, reason=ReasonForm(request.POST).given())
        return go_to(request, "erasure-run", started.public_id)
    context: dict[str, Any] = {"job": job}
    for eraser in eraser_classes():
        context |= eraser.shown(subject_of(job))
    if job.result:
        erased = job.result["erased"]
        counted = [kind.eraser.counted for kind in all_kinds() if not isinstance(kind.eraser, str)]
        labels = {name: label for some in (*counted, COUNTED) for name, label in some.items()}
        context |= {
            "counts": [(label, erased[kind]) for kind, label in labels.items() if erased.get(kind)],
            "items": linked_page(request, job.result.get("items", []), "items"),
            "mentions": linked_page(request, job.result["mentions"], "mentions"),
            "can_confirm": can_confirm(job),
        }
    return show(request, "erasure/run.html", context)


@page(Role.ADMIN, "job.read")
def certificate(request: PageRequest, id: str) -> HttpResponse:
    """A copy that outlasts the job's retention."""
    job = job_of_kind(request, ERASE, id)
    if job.payload["dry_run"] or not job.result:
        raise NotFound("Only an erasure that is done has a certificate.")
    facts = {"id": job.public_id, "request_id": job.request_id, "ordered_by": job.started_by.name, "asked": job.payload}
    headers = {"Content-Disposition": f'attachment; filename="erasure-{job.public_id}.json"'}
    return JsonResponse(facts | job.result, headers=headers, json_dumps_params={"indent": 2, "ensure_ascii": False})
