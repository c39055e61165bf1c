"""What a page's view answers with."""

import re
from collections.abc import Mapping
from http import HTTPStatus
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template import engines
from django.template.loader import render_to_string
from django.template.response import TemplateResponse
from django.urls import reverse
from django.views import defaults
from django_htmx.http import HttpResponseClientRedirect, trigger_client_event

from rollbook_core.base.bodies import size_refusal
from rollbook_core.pages.access import PageRequest

PARTIAL_NAME = re.compile(r"[\w-]+")


def page_url(request: PageRequest, name: str, /, *parts: object, **query: object) -> str:
    """The path of a page in the request's tenant."""
    return reverse(name, args=[request.actor.tenant.name, *parts], query=query)


def show(
    request: PageRequest, template: str, context: Mapping[str, Any] | None = None, *, toast: str = ""
) -> TemplateResponse:
    """The page, or for htmx only the partial that has the id of the request's target as its name.

    The status tells of a refusal, or of a form in the context that has errors.
    """
    context = dict(context or {})
    names = [template]
    if "#" not in template and PARTIAL_NAME.fullmatch(request.htmx.target or ""):
        names.insert(0, f"{template}#{request.htmx.target}")
    invalid = any(isinstance(value, BaseForm) and value.errors for value in context.values())
    status = request.refusal.status if request.refusal else HTTPStatus.BAD_REQUEST if invalid else HTTPStatus.OK
    response = TemplateResponse(request, names, context, status=status)
    if toast and request.htmx:
        trigger_client_event(response, "toast", {"text": toast, "target": "body"})
    elif toast:
        messages.success(request, toast)
    return response


def go_to(request: PageRequest, name: str, /, *parts: object, toast: str = "", **query: object) -> HttpResponse:
    """Send the browser to another of the tenant's pages, whether or not htmx made the request."""
    if toast:
        messages.success(request, toast)
    url = page_url(request, name, *parts, **query)
    return HttpResponseClientRedirect(url) if request.htmx else HttpResponseRedirect(url)


def snippet(file: str) -> str:
    """Code that connects to this server. The files are programs that the tests run, not templates."""
    folder = Path(engines["django"].template_dirs[0], "connect", "snippets")
    return (folder / file).read_text(encoding="utf-8").replace("YOUR_ROLLBOOK_URL", settings.BASE_URL).rstrip()


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """The page for a form that is refused while it is read, before any view."""
    if problem := size_refusal(exception):
        page = render_to_string("413.html", {"problem": problem})
        return HttpResponse(page, status=HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
    return defaults.bad_request(request, exception)
