"""What is current about a record or in a scope, and judging a guess that one memory outdates another."""

from django import forms
from django.http import HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memory_app.selectors.changes import current_among
from memory_app.selectors.memories import list_memories
from memory_app.services.pairs import judge_change
from memory_app.views.forms import checked
from rollbook_core.pages.access import POST, PageRequest, page
from rollbook_core.pages.responses import go_to, show
from rollbook_core.tenants.models import Role
from rollbook_core.tenants.scopes import clean_scope

IN_A_PANEL = 8


class JudgementForm(forms.Form):
    by = forms.CharField(label=gettext_lazy("By"))
    outdated = forms.BooleanField(label=gettext_lazy("Outdated"), required=False)


@page(Role.VIEWER, "memory.read", transaction=False)
def current(request: PageRequest) -> HttpResponse:
    return _shown(request)


@page(Role.EDITOR, "memory.superseded", methods=POST, transaction=False)
def judge(request: PageRequest, id: str) -> HttpResponse:
    given = checked(JudgementForm(request.POST))
    judge_change(actor=request.actor, memory_id=id, later_id=given["by"], outdated=given["outdated"])
    toast = (
        _("Superseded. Its page can restore it.") if given["outdated"] else _("Both hold. This guess will not return.")
    )
    return _shown(request, toast) if request.htmx else go_to(request, "current", toast=toast, **_chosen(request))


def _chosen(request: PageRequest) -> dict[str, str]:
    return {name: value for name in ("scope", "entity") if (value := request.GET.get(name, "").strip())}


def _shown(request: PageRequest, toast: str = "") -> HttpResponse:
    """With `?panel=`, only the first few, for another page to hold."""
    chosen = _chosen(request)
    scope = clean_scope(chosen["scope"]) if "scope" in chosen else None
    with request.actor.transaction():
        active = list_memories(request.actor, scope=scope, entity=chosen.get("entity"))
    facts, panel = current_among(request.actor, active), bool(request.GET.get("panel"))
    context = {"facts": facts[:IN_A_PANEL] if panel else facts, "count": len(facts), "panel": panel, **chosen}
    return show(request, "memory/current.html", context, toast=toast)
