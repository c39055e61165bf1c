"""Choosing what to erase, its preview, and its certificate."""

from typing import Any

from django import forms
from django.http import HttpResponse, JsonResponse
from django.utils.translation import gettext_lazy as _

from governance_app.services.erasure import (
    ErasureRequest,
    can_confirm,
    carried_out_by,
    confirm_erasure,
    start_erasure,
    subject_of,
)
from governance_app.services.findings import RECEIPT, eraser_classes
from governance_app.services.review import Action, access_erasure, review_rows, start_review, summary
from governance_app.services.traces import ERASE, SEALED
from governance_app.views.listing import earlier_jobs, job_of_kind, linked_page
from governance_app.views.undo import ReasonForm
from rollbook_core.base.errors import NotFound
from rollbook_core.kinds import all_kinds
from rollbook_core.pages.access import FORM, POST, PageRequest, page
from rollbook_core.pages.forms import CommaList, form_errors
from rollbook_core.pages.responses import go_to, show
from rollbook_core.tenants.jobs.models import Job
from rollbook_core.tenants.models import Role

COUNTED = {
    "vector": _("Vectors"),
    "posting": _("Keyword postings"),
    "receipt_query": _("Queries on receipts"),
    "reply": _("Stored idempotent replies"),
    "narrowed_key": _("Narrowed keys"),
    "job": _("Jobs' payloads and results"),
}
"""What every erasure counts, after what each kind of data does."""


class ErasureForm(forms.Form):
    entity = forms.CharField(
        label=_("Record"),
        required=False,
        help_text=_("As type/key, such as customer/acme. Every memory and session about it goes too."),
    )
    scope = forms.CharField(
        label=_("Scope"), required=False, help_text=_("Every memory and session in it and below it.")
    )
    memories = CommaList(label=_("Memories"), required=False, help_text=_("Ids, with commas between them."))
    sessions = CommaList(
        label=_("Sessions"),
        required=False,
        help_text=_("Uids, such as ses_…. The memories and queries from them go too."),
    )
    documents = CommaList(label=_("Documents"), required=False, help_text=_("Ids, with commas between them."))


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
    with request.actor.transaction():
        job = access_erasure(request.actor, id)
    if request.method == "POST":
        started = confirm_erasure(actor=request.actor, preview=job, reason=ReasonForm(request.POST).given())
        return go_to(request, "erasure-run", started.public_id)
    reviews = Job.objects.filter(kind=ERASE, payload__reviews=id).order_by("id")
    context: dict[str, Any] = {"job": job, "carried_out": carried_out_by(job), "latest_review": reviews.last()}
    context["busy"] = not job.finished_at or reviews.filter(finished_at=None).exists()
    for eraser in eraser_classes():
        context |= eraser.shown(subject_of(job))
    if job.result:
        erased, later = job.result["erased"], job.result.get("review", {}).get("counts", {})
        counted = [kind.eraser.counted for kind in all_kinds() if not isinstance(kind.eraser, str)]
        labels = {name: label for some in (*counted, COUNTED) for name, label in some.items()}
        counts = [(label, erased.get(kind, 0), later.get(kind, 0)) for kind, label in labels.items()]
        mentions = linked_page(request, job.result["mentions"], "mentions")
        for entry, row in zip(mentions, review_rows(request.actor, job, list(mentions)), strict=True):
            entry["row"] = row
        context |= {
            "counts": [each for each in counts if any(each[1:])],
            "erased_in_review": bool(later),
            "items": linked_page(request, job.result.get("items", []), "items"),
            "mentions": mentions,
            "review": summary(job.result["mentions"]),
            "queries": len(_waiting_queries(job)),
            "can_confirm": can_confirm(job),
        }
    return show(request, "erasure/run.html", context)


@page(Role.ADMIN, "erasure.reviewed", methods=POST)
def review(request: PageRequest, id: str) -> HttpResponse:
    """Each item's id is the name of a field, whose value is its action."""
    decisions = {action.value: [name for name, value in request.POST.items() if value == action] for action in Action}
    if "queries" in request.POST:
        decisions = {Action.STRIKE.value: _waiting_queries(job_of_kind(request, ERASE, id))}
    start_review(actor=request.actor, erasure_id=id, decisions=decisions)
    return go_to(request, "erasure-run", id, mentions=request.GET.get("mentions", "1"))


def _waiting_queries(job: Job) -> list[str]:
    mentions = (job.result or {}).get("mentions", [])
    return [each["id"] for each in mentions if each["kind"] == RECEIPT and "outcome" not in each]


@page(Role.ADMIN, "job.read")
def certificate(request: PageRequest, id: str) -> HttpResponse:
    """A copy that outlasts the job's retention."""
    job = access_erasure(request.actor, id)
    if job.payload["dry_run"] or not job.result:
        raise NotFound("Only an erasure that is done has a certificate.")
    asked = {name: value for name, value in job.payload.items() if name != SEALED}
    facts: dict[str, Any] = {
        "id": job.public_id,
        "request_id": job.request_id,
        "ordered_by": job.started_by.name,
        "asked": asked,
    }
    facts["review"] = summary(job.result["mentions"]) | {"counts": {}}
    headers = {"Content-Disposition": f'attachment; filename="erasure-{job.public_id}.json"'}
    return JsonResponse(facts | job.result, headers=headers, json_dumps_params={"indent": 2, "ensure_ascii": False})
