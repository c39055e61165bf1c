"""The API needs nothing of what pages do before and after a view: sessions, forms, languages and messages."""

from django.core.handlers.base import BaseHandler
from django.core.handlers.exception import convert_exception_to_response
from django.http import HttpRequest, HttpResponseBase

from rollbook_core.base.ids import View

# No answer is a page. Should a browser take one for a page, it loads nothing and cannot be framed.
_HEADERS = {"Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'", "X-Frame-Options": "DENY"}


class _Views(BaseHandler):
    """Django's way from a path to its view, with no middleware."""

    _view_middleware = _template_response_middleware = _exception_middleware = ()


def api_shortcut_middleware(get_response: View) -> View:
    to_view: View = convert_exception_to_response(_Views()._get_response)  # type: ignore[attr-defined,assignment]

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if not request.path.startswith("/api/v1/") or request.path == "/api/v1/docs":
            return get_response(request)
        response = to_view(request)
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    return middleware
