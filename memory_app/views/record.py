"""One memory, with its history."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django.db.models import F, Func, Max, QuerySet, TextField
from django.http import HttpResponse

from memory_app.models import Memory, MemoryVersion
from memory_app.selectors.about import with_entities
from memory_app.selectors.memories import access_memory, history
from memory_app.services.edit import restore_memory
from memory_app.services.forget import forget_memory
from memory_app.views.changes import label, timeline
from memory_app.views.editing import editable_fields
from memory_app.views.forms import ChangeForm, MemoryForm, RestoreForm, checked
from rollbook_core.audit.trail import Cause
from rollbook_core.base.errors import StaleVersion
from rollbook_core.pages.access import POST, PageRequest, page
from rollbook_core.pages.responses import go_to, show
from rollbook_core.pages.tables import table_page
from rollbook_core.tenants.models import Role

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
    editable = editable_fields(request.actor, memory)
    facts = [
        Fact(name, label(name), getattr(memory, name), name in editable, changers.get(name))
        for name in (ITEM_FACTS if memory.is_item else ()) + tuple(MemoryForm.base_fields)
        if name != "content"
    ]
    context = {
        "memory": memory,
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
    return go_to(request, "memory", id, toast="Forgotten. Agents no longer recall it.")


@page(Role.EDITOR, "memory.restored", methods=POST)
def restore(request: PageRequest, id: str) -> HttpResponse:
    given = checked(RestoreForm(request.POST))
    cause = Cause(reason=given["reason"])
    with _as_last_seen():
        restore_memory(actor=request.actor, memory_id=id, version=given["to"], if_match=given["version"], cause=cause)
    return go_to(request, "memory", id, toast="Restored.")


@contextmanager
def _as_last_seen() -> Iterator[None]:
    """Word a stale version for a person. The service words it for a program."""
    try:
        yield
    except StaleVersion as stale:
        detail = "This memory has changed since you opened it, so nothing was done. Reload the page to see how."
        raise StaleVersion(detail, target=stale.target) from None
