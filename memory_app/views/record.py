"""One memory with its history, and adding or editing one."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, cast

from django.db.models import F, Func, Max, QuerySet, TextField
from django.http import HttpResponse, QueryDict
from django.utils.translation import gettext as _

from memory_app.models import DEFAULT_IMPORTANCE, Memory, MemoryVersion
from memory_app.selectors.about import with_entities
from memory_app.selectors.conversations import origin_of
from memory_app.selectors.memories import access_memory, history
from memory_app.services.edit import restore_memory, update_memory
from memory_app.services.fields import FIXED_IN_ITEMS, Fields
from memory_app.services.forget import forget_memory
from memory_app.services.remember import Draft, remember
from memory_app.views.forms import (
    ChangeForm,
    EditForm,
    MemoryForm,
    RestoreForm,
    checked,
    differences,
    label,
    states,
    timeline,
)
from rollbook_core.audit.trail import Cause
from rollbook_core.base.errors import Invalid, StaleVersion
from rollbook_core.pages.access import FORM, POST, PageRequest, page
from rollbook_core.pages.forms import form_errors
from rollbook_core.pages.responses import go_to, show
from rollbook_core.pages.tables import table_page
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Role

# Adding a memory, and editing one: whole, or a single field in place.


VERSION = re.compile("[0-9]{1,9}")


def editable_fields(actor: Actor, memory: Memory) -> list[str]:
    if not actor.grants.can_write(memory.scope):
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
            toast = _("Remembered.") if stored.created else _("This was already remembered, so you confirmed it.")
            return go_to(request, "memory", stored.memory.public_id, toast=toast)
    return show(request, "memory/form.html", {"form": form})


@page(Role.EDITOR, "memory.updated", methods=FORM)
def edit_memory(request: PageRequest, id: str) -> HttpResponse:
    """With `?field=`, only that field."""
    with request.actor.transaction():
        memory = access_memory(request.actor, id, forgotten=request.method == "POST")
        form = _edit_form(request, memory)
    context: dict[str, Any] = {"memory": memory, "form": form, "only": request.GET.get("field")}
    if form.is_valid() and memory.status == Memory.Status.FORGOTTEN and "restore" not in request.POST:
        form.add_error(None, _("This memory was forgotten meanwhile. Saving again restores it, with your changes."))
        cast(QueryDict, form.data)["version"], context["restoring"] = str(memory.version), True
    elif form.is_valid():
        given = form.cleaned_data
        changed = cast(Fields, {name: given[name] for name in form.changed_data if name in MemoryForm.base_fields})
        with form_errors(request, form):
            cause, version = Cause(reason=given.get("reason", "")), given["version"]
            if memory.status == Memory.Status.FORGOTTEN:
                version = restore_memory(actor=request.actor, memory_id=id, if_match=version, cause=cause).version
            update_memory(actor=request.actor, memory_id=id, fields=changed, if_match=version, cause=cause)
            return go_to(request, "memory", id, toast=_("Saved.") if changed else _("Nothing was changed."))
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


VERSIONS_SHOWN = 20
ITEM_FACTS = ("key", "ttl")


@dataclass(frozen=True)
class Fact:
    name: str
    label: str
    value: Any
    editable: bool
    changed_in: MemoryVersion | None
    """None while it is as the author first wrote it."""


@page(Role.VIEWER, "memory.read")
def memory_detail(request: PageRequest, id: str) -> HttpResponse:
    [memory] = with_entities(request.actor, [access_memory(request.actor, id, forgotten=True)])
    versions = history(request.actor, memory)
    table = table_page(request, versions, {"version": ["version"]}, "-version", limit=VERSIONS_SHOWN)
    oldest = min((version.version for version in table.rows), default=0)
    earlier = versions.filter(version__lt=oldest).order_by("-version")[:1]
    changers = _last_changes(versions)
    editable = [] if memory.status == Memory.Status.FORGOTTEN else editable_fields(request.actor, memory)
    facts = [
        Fact(name, label(name), getattr(memory, name), name in editable, changers.get(name))
        for name in (ITEM_FACTS if memory.is_item else ()) + tuple(MemoryForm.base_fields)
        if name != "content"
    ]
    context = {
        "memory": memory,
        "origin": origin_of(request.actor, memory),
        "facts": facts,
        "value": json.dumps(memory.value, ensure_ascii=False, indent=2) if memory.is_item else "",
        "table": table,
        "steps": timeline(request.actor, [*table.rows, *earlier])[: len(table.rows)],
        "forgotten": memory.status == Memory.Status.FORGOTTEN,
    }
    return show(request, "memory/detail.html", context)


def _last_changes(versions: QuerySet[MemoryVersion]) -> dict[str, MemoryVersion]:
    by_field = versions.annotate(name=Func(F("fields"), function="unnest", output_field=TextField()))
    numbers = dict(by_field.values_list("name").annotate(Max("version")))
    found = {version.version: version for version in versions.filter(version__in=numbers.values())}
    return {name: found[number] for name, number in numbers.items()}


@page(Role.EDITOR, "memory.forgotten", methods=POST)
def forget(request: PageRequest, id: str) -> HttpResponse:
    given = checked(ChangeForm(request.POST))
    with _as_last_seen():
        forget_memory(actor=request.actor, memory_id=id, if_match=given["version"], cause=Cause(reason=given["reason"]))
    return go_to(request, "memory", id, toast=_("Forgotten. Agents no longer recall it."))


@page(Role.EDITOR, "memory.restored", methods=POST)
def restore(request: PageRequest, id: str) -> HttpResponse:
    given = checked(RestoreForm(request.POST))
    cause = Cause(reason=given["reason"])
    with _as_last_seen():
        restore_memory(actor=request.actor, memory_id=id, version=given["to"], if_match=given["version"], cause=cause)
    return go_to(request, "memory", id, toast=_("Restored."))


@contextmanager
def _as_last_seen() -> Iterator[None]:
    """Word a stale version for a person. The service words it for a program."""
    try:
        yield
    except StaleVersion as stale:
        detail = _("This memory has changed since you opened it, so nothing was done. Reload the page to see how.")
        raise StaleVersion(detail, target=stale.target) from None
