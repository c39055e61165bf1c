"""The memory list, and the scope tree."""

from django.db.models import F, QuerySet, Value
from django.db.models.lookups import Contains
from django.http import HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from memory_app.models import Memory
from memory_app.selectors.about import with_entities
from memory_app.selectors.memories import Plain, list_memories
from memory_app.selectors.scope_tree import scope_tree
from memory_app.services.forget import Selection, forget_memories
from memory_app.views.forms import ForgetScopeForm, checked
from rollbook_core.audit.trail import Cause
from rollbook_core.base.errors import Invalid
from rollbook_core.base.paging import DEFAULT_LIMIT
from rollbook_core.pages.access import FORM, PageRequest, page
from rollbook_core.pages.playground import as_curl
from rollbook_core.pages.responses import go_to, show
from rollbook_core.pages.tables import table_page
from rollbook_core.tenants.models import Identity, Role
from rollbook_core.tenants.scopes import ROOT, clean_scope, lineage

FILTERS = ("scope", "category", "entity", "author", "status")
SORTS = {"observed": ["observed_at", "id"], "scope": ["scope", "id"], "importance": ["importance", "id"]}
MOST_WORDS = 20


@page(Role.VIEWER, "memory.read")
def memory_list(request: PageRequest) -> HttpResponse:
    given = {name: value for name in FILTERS if (value := request.GET.get(name, "")).strip()}
    if "scope" in given:
        given["scope"] = clean_scope(given["scope"])
    if given.get("status", Memory.Status.ACTIVE) not in Memory.Status.values:
        raise Invalid.field("status", f"Choose one of {', '.join(Memory.Status.values)}.")
    words = request.GET.get("q", "").split()
    try:
        memories, unknown = list_memories(request.actor, **given), None
    except Invalid as problem:
        # A record's name is unknown until its last letter is typed, so this is an answer and no refusal.
        memories, unknown = Memory.objects.none(), problem.errors["entity"][0]
    table = table_page(request, _containing(memories, words), SORTS, "-observed")
    with_entities(request.actor, table.rows)
    context = {
        "table": table,
        "unknown": unknown,
        "filtered": bool(words or given),
        "authors": Identity.objects.order_by("name").values_list("name", flat=True),
        "statuses": [s for s in Memory.Status if s != Memory.Status.FORGOTTEN or request.actor.grants.writable],
        "curl": as_curl("memories", {"content": _("We deploy on Tuesdays.")}),
    }
    return show(request, "memory/list.html", context)


def _containing(memories: QuerySet[Memory], words: list[str]) -> QuerySet[Memory]:
    """Unlike a recall, this finds half a word, covers every status, and leaves no receipt for each key pressed."""
    if len(words) > MOST_WORDS:
        raise Invalid(f"Search for at most {MOST_WORDS} words here. The playground takes whole questions.")
    return memories.filter(*(Contains(Plain(F("content")), Plain(Value(word))) for word in words))


LEVELS = 3


@page(Role.VIEWER, "scope.read")
def tree(request: PageRequest) -> HttpResponse:
    path = clean_scope(request.GET.get("path") or ROOT, field="path")
    q, cursor = request.GET.get("q", "").strip(), request.GET.get("cursor", "")
    top = scope_tree(request.actor, path=path, depth=LEVELS, q=q, limit=DEFAULT_LIMIT, cursor=cursor)
    context = {"top": top, "above": lineage(path)[:-1], "q": q}
    return show(request, "memory/scopes.html", context)


@page(Role.EDITOR, "memory.forgotten", methods=FORM)
def forget_scope(request: PageRequest) -> HttpResponse:
    selection = Selection(scope=clean_scope(request.GET.get("scope", "")))
    if request.method != "POST":
        count = forget_memories(actor=request.actor, selection=selection, dry_run=True)
        return show(request, "memory/forget_scope.html", {"scope": selection.scope, "count": count})
    reason = checked(ForgetScopeForm(request.POST))["reason"]
    count = forget_memories(actor=request.actor, selection=selection, cause=Cause(reason=reason))
    toast = ngettext("Forgot %(number)s memory.", "Forgot %(number)s memories.", count)
    return go_to(request, "scopes", toast=toast % {"number": f"{count:,}"})
