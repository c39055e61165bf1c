"""The playground's tab for knowledge: a real search, made as the member or an agent."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.utils.translation import gettext_lazy as _

from knowledge_app.services.search import DEFAULT_LIMIT, DEFAULT_MIN_RELEVANCE, search_knowledge
from rollbook_core.pages.access import PageRequest, page
from rollbook_core.pages.forms import CommaList, form_errors
from rollbook_core.pages.playground import as_curl, asker, playable_agents
from rollbook_core.pages.responses import show
from rollbook_core.tenants.models import Role


class SearchForm(forms.Form):
    query = forms.CharField(
        label=_("Query"),
        widget=forms.SearchInput({"aria-label": _("Question"), "placeholder": _("Ask your documents")}),
    )
    collections = CommaList(
        label=_("Collections"), required=False, help_text=_("With commas between them. Blank means all.")
    )
    limit = forms.IntegerField(
        label=_("Limit"),
        required=False,
        min_value=1,
        max_value=50,
        widget=forms.NumberInput({"placeholder": DEFAULT_LIMIT}),
    )
    min_relevance = forms.FloatField(
        label=_("Least relevance"),
        required=False,
        min_value=0,
        max_value=1,
        widget=forms.NumberInput({"placeholder": DEFAULT_MIN_RELEVANCE}),
    )


@page(Role.VIEWER, "knowledge.searched", transaction=False)
def playground(request: PageRequest) -> HttpResponse:
    form = SearchForm(request.GET if request.GET.get("query", "").strip() else None, initial=request.GET.dict())
    context: dict[str, Any] = {"form": form, "agents": playable_agents(request)}
    if form.is_valid():
        given = {name: value for name, value in form.cleaned_data.items() if value not in (None, [])}
        with form_errors(request, form):
            context["answer"] = search_knowledge(actor=asker(request), **given)
            context["curl"] = as_curl("knowledge/search", given)
    return show(request, "knowledge/playground.html", context)
