"""The MCP route. It stands apart from `protocol`, so that loading the URLs does not load the library."""

from functools import partial
from typing import cast

from django.conf import settings
from django.http import HttpResponse
from django.http.request import split_domain_port, validate_host
from rest_framework.request import Request
from rest_framework.views import APIView

from context_app.mcp.calling import call_tool
from rollbook_core.api.authentication import Caller
from rollbook_core.api.fields import read_body
from rollbook_core.base.errors import Forbidden


class McpView(APIView):
    """Stateless streamable HTTP with JSON answers, behind the API's own keys."""

    schema = None

    def post(self, request: Request) -> HttpResponse:
        # Importing the library takes over a second, which no command or worker should pay.
        from context_app.mcp.protocol import exchange

        _check_hosts(request)
        actor = cast(Caller, request.auth).actor
        return exchange(request, read_body(request), partial(call_tool, request, actor))


def _check_hosts(request: Request) -> None:
    """The protocol asks for both checks, against pages that rebind their name to this server's address."""
    request.get_host()
    scheme, _, host = request.headers.get("Origin", "").partition("://")
    if scheme in ("http", "https") and not validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS):
        raise Forbidden("Pages of this origin may not call MCP. The operator lists hosts in ROLLBOOK_ALLOWED_HOSTS.")
