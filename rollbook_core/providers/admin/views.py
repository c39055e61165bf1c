"""The pages of providers and their usage."""

from datetime import date, timedelta
from typing import Any

from django import forms
from django.http import HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.debug import sensitive_post_parameters

from rollbook_core.pages.access import FORM, POST, PageRequest, page
from rollbook_core.pages.forms import form_errors
from rollbook_core.pages.responses import go_to, show
from rollbook_core.pages.templatetags.components import Bar, bars_by_day
from rollbook_core.pages.terms import term
from rollbook_core.providers.admin import selectors
from rollbook_core.providers.admin.selectors import UsageReport, usage_report
from rollbook_core.providers.admin.services import (
    ProviderSettings,
    choose_local_model,
    delete_provider,
    require_working_embedder,
    save_provider,
    set_monthly_cap,
    try_provider,
)
from rollbook_core.providers.calls import KNOWN_VENDORS
from rollbook_core.providers.model_files import DEFAULT_MODEL
from rollbook_core.providers.models import Kind, Provider, Purpose
from rollbook_core.providers.usage import month_after, this_month
from rollbook_core.tenants.models import Role

PLAIN = {"autocomplete": "off", "autocapitalize": "none", "spellcheck": "false"}


class ProviderForm(forms.Form):
    name = forms.CharField(
        label=gettext_lazy("Name"),
        widget=forms.TextInput(PLAIN),
        help_text=gettext_lazy("Your own name for it, such as “main”."),
    )
    base_url = forms.CharField(
        label=gettext_lazy("Base URL"),
        widget=forms.TextInput({**PLAIN, "inputmode": "url", "placeholder": "https://models.example.com/v1"}),
        help_text=gettext_lazy("Any OpenAI-compatible API. The server’s operator must first allow a private address."),
    )
    model = forms.CharField(
        label=gettext_lazy("Model"), widget=forms.TextInput(PLAIN), help_text=gettext_lazy("As the provider spells it.")
    )
    api_key = forms.CharField(
        label=gettext_lazy("API key"),
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text=gettext_lazy("Stored encrypted, and never shown again. Leave it blank if the server needs none."),
    )
    remove_key = forms.BooleanField(label=gettext_lazy("Remove the stored key"), required=False)
    dimensions = forms.IntegerField(
        label=gettext_lazy("Dimensions"), required=False, help_text=gettext_lazy("Leave it blank for the model’s own.")
    )
    default = forms.BooleanField(label=gettext_lazy("Use it as this tenant’s default"), required=False)
    version = forms.IntegerField(widget=forms.HiddenInput, min_value=0)

    def __init__(self, data: Any, provider: Provider) -> None:
        shown = ("name", "base_url", "model", "dimensions", "default", "version")
        super().__init__(data, initial={name: getattr(provider, name) for name in shown})
        self.kind = provider.kind
        if provider.version:
            self.fields["name"].disabled, self.fields["name"].help_text = True, ""
        if provider.kind == Kind.CHAT:
            del self.fields["dimensions"]
        if provider.has_key:
            self.fields["api_key"].help_text = _(
                "Leave it blank to keep the stored key. A new base URL needs it again."
            )
        else:
            del self.fields["remove_key"]

    def provider_settings(self) -> ProviderSettings:
        typed = self.cleaned_data
        api_key = typed["api_key"] or ("" if typed.get("remove_key") else None)
        return ProviderSettings(
            self.kind, typed["base_url"], typed["model"], api_key, typed.get("dimensions"), typed["default"]
        )


@page(Role.ADMIN, "provider.read")
def provider_list(request: PageRequest) -> HttpResponse:
    actor = request.actor
    records = selectors.records_by_provider(actor)
    context = {
        "providers": [(provider, records[provider.name]) for provider in selectors.providers(actor)],
        "chat": selectors.model_in_use(actor, Kind.CHAT),
        "embedding": selectors.model_in_use(actor, Kind.EMBEDDING),
        "job": selectors.embedding_job(),
        "meanwhile": selectors.serving_meanwhile(actor),
        "built_in": [(name, selectors.short_name(name), use) for name, use in selectors.offered_local_models().items()],
        "recommended": selectors.short_name(DEFAULT_MODEL),
        "analysis_paused": selectors.usage_report(actor).analysis_paused,
    }
    return show(request, "providers/list.html", context)


@page(Role.ADMIN, "embedder.chosen", methods=POST)
def choose_embedder(request: PageRequest) -> HttpResponse:
    choose_local_model(actor=request.actor, model=request.POST.get("model", ""))
    return go_to(request, "providers", toast=_("The embedder is chosen. Search goes on while it takes over."))


@sensitive_post_parameters("api_key")
@page(Role.ADMIN, "provider.created", methods=FORM)
def new_provider(request: PageRequest) -> HttpResponse:
    kind = Kind.EMBEDDING if request.GET.get("kind") == Kind.EMBEDDING else Kind.CHAT
    base_url = next((each.base_url for each in KNOWN_VENDORS if each.name == request.GET.get("vendor")), "")
    return _edit(request, Provider(kind=kind.value, base_url=base_url, default=True, version=0))


@sensitive_post_parameters("api_key")
@page(Role.ADMIN, "provider.updated", methods=FORM)
def edit_provider(request: PageRequest, name: str) -> HttpResponse:
    with request.actor.transaction():
        provider = selectors.access_provider(request.actor, name)
    return _edit(request, provider)


def _edit(request: PageRequest, provider: Provider) -> HttpResponse:
    form = ProviderForm(request.POST if request.method == "POST" else None, provider)
    if form.is_valid():
        with form_errors(request, form, replaceable=True):
            name, version, given = form.cleaned_data["name"], form.cleaned_data["version"], form.provider_settings()
            if tested := given.kind == Kind.EMBEDDING and given.default:
                require_working_embedder(actor=request.actor, name=name, given=given)
            save_provider(actor=request.actor, name=name, given=given, if_match=version)
            return go_to(
                request, "providers", toast=_("Saved.") if tested else _("Saved. Test it to see that it answers.")
            )
    with request.actor.transaction():
        records = selectors.records_by_provider(request.actor)
        default = selectors.model_in_use(request.actor, Kind.EMBEDDING)
    context = {
        "form": form,
        "provider": provider,
        "vendors": KNOWN_VENDORS,
        "own_records": records[provider.name] if provider.version else 0,
        "default_records": records[default.provider if default else None],
    }
    return show(request, "providers/form.html", context)


@page(Role.ADMIN, "provider.tested", methods=POST)
def run_trial(request: PageRequest, name: str) -> HttpResponse:
    return show(request, "providers/trial.html", {"trial": try_provider(actor=request.actor, name=name)})


@page(Role.ADMIN, "provider.deleted", methods=POST)
def remove_provider(request: PageRequest, name: str) -> HttpResponse:
    delete_provider(actor=request.actor, name=name)
    return go_to(request, "providers", toast=_("Deleted, with its key."))


class CapForm(forms.Form):
    monthly_tokens = forms.IntegerField(
        label=gettext_lazy("Chat tokens a month"),
        required=False,
        min_value=0,
        help_text=gettext_lazy("Leave it blank for no cap."),
    )


@page(Role.ADMIN, "usage_cap.updated", methods=FORM)
def usage(request: PageRequest) -> HttpResponse:
    form = CapForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with form_errors(request, form):
            set_monthly_cap(actor=request.actor, **form.cleaned_data)
            return go_to(request, "usage", toast=_("Saved."))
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
                _("Agent"): [(spent.labels["agent"], spent) for spent in report.by("agent")],
                _("Purpose"): [(term(Purpose(spent.labels["purpose"]).label), spent) for spent in report.by("purpose")],
                _("Model"): [(spent.labels["model"], spent) for spent in report.by("model")],
            },
            "earlier": report.month - timedelta(days=1),
            "later": month_after(report.month) if report.month < this_month() else None,
        }
    return show(request, "providers/usage.html", context)


def _bars(report: UsageReport) -> list[Bar]:
    tokens = {date.fromisoformat(spent.labels["day"]): spent.tokens for spent in report.by("day")}
    return bars_by_day(tokens, report.month, (month_after(report.month) - report.month).days)
