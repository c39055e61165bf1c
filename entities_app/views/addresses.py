"""Where the pages of records lead."""

from django.contrib import messages
from django.http import HttpResponse
from django_htmx.http import HttpResponseClientRefresh

from entities_app.models import Entity
from rollbook_core.pages.access import PageRequest
from rollbook_core.pages.responses import go_to, page_url


def record_url(request: PageRequest, entity: Entity, name: str = "entity", /, **query: object) -> str:
    return page_url(request, name, entity.type.name, entity.key, **query)


def go_to_record(request: PageRequest, entity: Entity, toast: str) -> HttpResponse:
    return go_to(request, "entity", entity.type.name, entity.key, toast=toast)


def reload_or_go_to(request: PageRequest, name: str, *parts: object, toast: str) -> HttpResponse:
    """For a button that stands on several pages: stay on the present one, at the same place, where htmx allows."""
    if not request.htmx:
        return go_to(request, name, *parts, toast=toast)
    messages.success(request, toast)
    return HttpResponseClientRefresh()
