"""Adding a memory, and editing one: whole, or a single field in place."""

import re
from typing import Any, cast

from django.http import HttpResponse, QueryDict

from memory_app.models import Memory
from memory_app.models.memories import DEFAULT_IMPORTANCE
from memory_app.selectors.memories import access_memory, history
from memory_app.services.edit import update_memory
from memory_app.services.fields import FIXED_IN_ITEMS, Fields
from memory_app.services.remember import Draft, remember
from memory_app.views.changes import differences, states
from memory_app.views.forms import EditForm, MemoryForm
from rollbook_core.audit.trail import Cause
from rollbook_core.base.errors import Invalid, StaleVersion
from rollbook_core.pages.access import FORM, PageRequest, page
from rollbook_core.pages.forms import form_errors
from rollbook_core.pages.responses import go_to, show
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Role

VERSION = re.compile("[0-9]{1,9}")


def editable_fields(actor: Actor, memory: Memory) -> list[str]:
    if memory.status == Memory.Status.FORGOTTEN or not actor.grants.can_write(memory.scope):
        return []
    fixed = FIXED_IN_ITEMS if memory.is_item else () if memory.author_id == actor.identity.id else ("private",)
    return [name for name in MemoryForm.base_fields if name not in fixed]


@page(Role.EDITOR, "memory.created", methods=FORM)
def add_memory(request: PageRequest) -> HttpResponse:
    initial = {
        "scope": request.GET.get("scope") or request.actor.home_scope,
        "entities": request.GET.getlist("entity"),
        "importance": DEFAULT_IMPORTANCE,
    }
    form = MemoryForm(request.POST if request.method == "POST" else None, initial=initial)
    form.fields["content"].widget.attrs["autofocus"] = True
    if form.is_valid():
        with form_errors(request, form):
            stored = remember(actor=request.actor, draft=Draft(cast(Fields, form.cleaned_data)))
            toast = "Remembered." if stored.created else "This was already remembered, so you confirmed it."
            return go_to(request, "memory", stored.memory.public_id, toast=toast)
    return show(request, "memory/form.html", {"form": form})


@page(Role.EDITOR, "memory.updated", methods=FORM)
def edit_memory(request: PageRequest, id: str) -> HttpResponse:
    """With `?field=`, only that field."""
    with request.actor.transaction():
        memory = access_memory(request.actor, id)
        form = _edit_form(request, memory)
    context: dict[str, Any] = {"memory": memory, "form": form, "only": request.GET.get("field")}
    if form.is_valid():
        given = form.cleaned_data
        changed = cast(Fields, {name: given[name] for name in form.changed_data if name in MemoryForm.base_fields})
        with form_errors(request, form):
            cause = Cause(reason=given.get("reason", ""))
            update_memory(actor=request.actor, memory_id=id, fields=changed, if_match=given["version"], cause=cause)
            return go_to(request, "memory", id, toast="Saved." if changed else "Nothing was changed.")
        if isinstance(request.refusal, StaleVersion):
            context |= _conflict(request.actor, memory, form)
    in_place = context["only"] and request.htmx
    return show(request, "memory/form.html#in-place" if in_place else "memory/form.html", context)


def _edit_form(request: PageRequest, memory: Memory) -> EditForm:
    form = EditForm(request.POST.copy() if request.method == "POST" else None)
    number = request.POST.get("opened", str(memory.version))
    opened = history(request.actor, memory).filter(version=number).first() if VERSION.fullmatch(number) else None
    if opened is None:
        raise Invalid("This form does not belong to a version of this memory. Open it again.")
    form.initial = {**states(request.actor, [opened])[0], "opened": opened.version, "version": opened.version}
    kept = [*editable_fields(request.actor, memory), "reason"]
    if only := request.GET.get("field"):
        if only not in kept:
            raise Invalid.field("field", "This is not a field that you can edit.")
        kept = [only]
    form.fields = {name: form.fields[name] for name in [*kept, "opened", "version"]}
    form.fields[kept[0]].widget.attrs["autofocus"] = True
    return form


def _conflict(actor: Actor, memory: Memory, form: EditForm) -> dict[str, Any]:
    """What others changed meanwhile. Having been shown that, the person may save again."""
    with actor.transaction():
        versions = history(actor, memory).order_by("version")
        opened, latest = versions.get(version=form.cleaned_data["opened"]), versions.latest("version")
    cast(QueryDict, form.data)["version"] = str(latest.version)
    return {"latest": latest, "meanwhile": differences(*states(actor, [opened, latest]))}
