from datetime import date, timedelta

from django import forms
from django.http import HttpResponse

from rollbook.providers.selectors import UsageReport, usage_report
from rollbook.providers.services.cap import set_monthly_cap
from rollbook_core.pages.access import FORM, PageRequest, page
from rollbook_core.pages.charts import Bar, bars_by_day
from rollbook_core.pages.forms import form_errors
from rollbook_core.pages.responses import go_to, show
from rollbook_core.providers.models import Kind, Purpose
from rollbook_core.providers.usage import month_after, this_month
from rollbook_core.tenants.models import Role


class CapForm(forms.Form):
    monthly_tokens = forms.IntegerField(
        label="Chat tokens a month", required=False, min_value=0, help_text="Leave it blank for no cap."
    )


@page(Role.ADMIN, "usage_cap.updated", methods=FORM)
def usage(request: PageRequest) -> HttpResponse:
    form = CapForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with form_errors(request, form):
            set_monthly_cap(actor=request.actor, **form.cleaned_data)
            return go_to(request, "usage", toast="Saved.")
    with request.actor.transaction():
        report = usage_report(request.actor, request.GET.get("month"))
        form.initial["monthly_tokens"] = {cap.set_by: cap.monthly_tokens for cap in report.caps}.get("tenant")
        by_kind = {spent.labels["kind"]: spent for spent in report.by("kind")}
        context = {
            "form": form,
            "report": report,
            "total": report.total,
            "chat": by_kind.get(Kind.CHAT),
            "embedding": by_kind.get(Kind.EMBEDDING),
            "bars": _bars(report),
            "tables": {
                "Agent": [(spent.labels["agent"], spent) for spent in report.by("agent")],
                "Purpose": [(Purpose(spent.labels["purpose"]).label, spent) for spent in report.by("purpose")],
                "Model": [(spent.labels["model"], spent) for spent in report.by("model")],
            },
            "earlier": report.month - timedelta(days=1),
            "later": month_after(report.month) if report.month < this_month() else None,
        }
    return show(request, "providers/usage.html", context)


def _bars(report: UsageReport) -> list[Bar]:
    tokens = {date.fromisoformat(spent.labels["day"]): spent.tokens for spent in report.by("day")}
    return bars_by_day(tokens, report.month, (month_after(report.month) - report.month).days)
