"""The page for a form that is refused while it is read, before any view."""

from http import HTTPStatus

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.views import defaults

from rollbook_core.base.bodies import size_refusal


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if problem := size_refusal(exception):
        page = render_to_string("413.html", {"problem": problem})
        return HttpResponse(page, status=HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
    return defaults.bad_request(request, exception)
