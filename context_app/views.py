"""The playground's tab for context: a real call, made as the member or an agent."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from context_app.services import MOST_TOKENS, ContextRequest, build_context, set_tokenizer
from context_app.tokenizers import tokenizer_names
from rollbook_core.base.errors import Invalid
from rollbook_core.pages.access import POST, PageRequest, page
from rollbook_core.pages.forms import CommaList, form_errors
from rollbook_core.pages.playground import as_curl, asker, playable_agents
from rollbook_core.pages.responses import go_to, show
from rollbook_core.pages.sentences import said
from rollbook_core.tenants.models import Role
from rollbook_core.tenants.scopes import SHARED


class ContextForm(forms.Form):
    query = forms.CharField(
        label=gettext_lazy("Query"),
        widget=forms.SearchInput(
            {"aria-label": gettext_lazy("Query"), "placeholder": gettext_lazy("Type what a user would")}
        ),
    )
    max_tokens = forms.IntegerField(
        label=gettext_lazy("Most tokens"),
        required=False,
        min_value=1,
        max_value=MOST_TOKENS,
        widget=forms.NumberInput({"placeholder": ContextRequest.max_tokens}),
    )
    tokenizer = forms.ChoiceField(
        label=gettext_lazy("Tokenizer"),
        required=False,
        choices=lambda: [("", _("The tenant's")), *((name, name) for name in tokenizer_names())],
        help_text=gettext_lazy(
            "The safe count is never too low, but leaves much of the budget unused in Vietnamese or Chinese."
        ),
    )
    min_relevance = forms.FloatField(
        label=gettext_lazy("Least relevance"),
        required=False,
        min_value=0,
        max_value=1,
        widget=forms.NumberInput({"step": "any"}),
        help_text=gettext_lazy("From 0 to 1, for memories, earlier turns and knowledge."),
    )
    entities = CommaList(
        label=gettext_lazy("Entities"),
        required=False,
        help_text=gettext_lazy("Such as customer/acme. A session brings its own."),
    )
    session = forms.CharField(label=gettext_lazy("Session"), required=False, strip=False)
    session_scope = forms.CharField(
        label=gettext_lazy("Session scope"), required=False, widget=forms.TextInput({"placeholder": SHARED})
    )
    scopes = CommaList(
        label=gettext_lazy("Scopes"),
        required=False,
        help_text=gettext_lazy("For memories, with commas between them. Blank means all."),
    )
    collections = CommaList(
        label=gettext_lazy("Collections"), required=False, help_text=gettext_lazy("For knowledge. Blank means all.")
    )


@page(Role.VIEWER, "context.built", transaction=False)
def playground(request: PageRequest) -> HttpResponse:
    asked = bool(request.GET.get("query", "").strip())
    form = ContextForm(request.GET if asked else None, initial=request.GET.dict())
    context: dict[str, Any] = {"form": form, "agents": playable_agents(request)}
    if form.is_valid():
        given = {name: value for name, value in form.cleaned_data.items() if value or value == 0}
        if "session" in given:
            # A viewer has no home scope, and the agent that runs the curl has another.
            given.setdefault("session_scope", SHARED)
        wanted = ContextRequest(**given)
        with form_errors(request, form):
            context |= {
                "built": build_context(actor=asker(request), request=wanted),
                "budget": _("of %(number)s") % {"number": f"{wanted.max_tokens:,}"},
                "curl": as_curl("context", given),
            }
    return show(request, "context/playground.html", context)


@page(Role.ADMIN, "tenant.updated", methods=POST)
def choose_tokenizer(request: PageRequest) -> HttpResponse:
    name = request.POST.get("tokenizer", "")
    if not name:
        raise Invalid("Choose a tokenizer from the list first.")
    notices = set_tokenizer(actor=request.actor, name=name)
    toast = said(notices[0].detail) if notices else _("Contexts now count tokens with %(name)s.") % {"name": name}
    return go_to(request, "playground-context", toast=toast)
