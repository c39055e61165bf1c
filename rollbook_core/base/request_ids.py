"""Every request gets an id of ours, which its answer, its versions and its audit events all carry."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponseBase

from rollbook_core.base.ids import new_id

View = Callable[[HttpRequest], HttpResponseBase]


def request_id(request: HttpRequest) -> str:
    """A caller's own `X-Request-Id` is never used: it would put users' text into the audit trail."""
    return str(request.META.setdefault("rollbook.request_id", new_id("req")))


def request_id_middleware(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        response["X-Request-Id"] = request_id(request)
        return response

    return middleware
