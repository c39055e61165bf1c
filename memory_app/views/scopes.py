"""The scope tree."""

from django.http import HttpResponse

from memory_app.selectors.tree import scope_tree
from memory_app.services.forget import Selection, forget_memories
from memory_app.views.forms import ForgetScopeForm, checked
from rollbook_core.audit.trail import Cause
from rollbook_core.pages.access import FORM, PageRequest, page
from rollbook_core.pages.responses import go_to, show
from rollbook_core.tenants.models import Role
from rollbook_core.tenants.scopes import ROOT, clean_scope, lineage

LEVELS = 3
# A scope for each customer makes thousands of siblings. Opening their parent shows them all.
SIBLINGS = 25


@page(Role.VIEWER, "scope.read")
def tree(request: PageRequest) -> HttpResponse:
    path = clean_scope(request.GET.get("path") or ROOT, field="path")
    top = scope_tree(request.actor, path=path, depth=LEVELS + 1)
    context = {"top": top, "above": lineage(path)[:-1], "levels": LEVELS, "siblings": SIBLINGS}
    return show(request, "memory/scopes.html", context)


@page(Role.EDITOR, "memory.forgotten", methods=FORM)
def forget_scope(request: PageRequest) -> HttpResponse:
    selection = Selection(scope=clean_scope(request.GET.get("scope", "")))
    if request.method != "POST":
        count = forget_memories(actor=request.actor, selection=selection, dry_run=True)
        return show(request, "memory/forget_scope.html", {"scope": selection.scope, "count": count})
    reason = checked(ForgetScopeForm(request.POST))["reason"]
    count = forget_memories(actor=request.actor, selection=selection, cause=Cause(reason=reason))
    return go_to(request, "scopes", toast=f"Forgot {count:,} {'memory' if count == 1 else 'memories'}.")
