"""The MCP route. It stands apart from `protocol`, so that loading the URLs does not load the library."""

from contextlib import suppress
from functools import partial
from http import HTTPStatus
from typing import cast

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.http import HttpResponse
from django.http.request import split_domain_port, validate_host
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from context_app.mcp.calling import call_tool
from context_app.oauth.connections import PREFIX, identify_assistant
from context_app.oauth.views import issuer_of
from rollbook_core.api.authentication import IDENTIFIED, Caller, KeyAuthentication, presented_key
from rollbook_core.api.fields import read_body
from rollbook_core.base.errors import Forbidden
from rollbook_core.base.ids import request_id


class KeyOrAccessToken(KeyAuthentication):
    """Only this route takes an assistant's access token."""

    def authenticate(self, request: Request) -> tuple[None, Caller]:
        if (token := presented_key(request)).startswith(PREFIX):
            return None, identify_assistant(token, request_id(request))
        return super().authenticate(request)


class McpView(APIView):
    """Stateless streamable HTTP with JSON answers, behind the API's own keys or OAuth."""

    schema = None
    authentication_classes = [KeyOrAccessToken]

    def post(self, request: Request) -> HttpResponse:
        # Importing the library takes over a second, which no command or worker should pay.
        from context_app.mcp.protocol import exchange

        _check_hosts(request)
        request.META[IDENTIFIED] = request.auth
        actor = cast(Caller, request.auth).actor
        return exchange(request, read_body(request), partial(call_tool, request, actor))

    def handle_exception(self, exc: Exception) -> Response:
        """A 401 tells an assistant where to learn how it signs in."""
        response = super().handle_exception(exc)
        if response.status_code == HTTPStatus.UNAUTHORIZED:
            with suppress(DisallowedHost):
                metadata = f"{issuer_of(self.request)}/.well-known/oauth-protected-resource/mcp"
                response["WWW-Authenticate"] = f'Bearer resource_metadata="{metadata}"'
        return response


def _check_hosts(request: Request) -> None:
    """The protocol asks for both checks, against pages that rebind their name to this server's address."""
    request.get_host()
    scheme, _, host = request.headers.get("Origin", "").partition("://")
    # Any page can have its origin sent as "null". Other schemes are those of desktop programs.
    foreign = scheme in ("http", "https") and not validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
    if foreign or (scheme and not host):
        raise Forbidden("Pages of this origin may not call MCP. The operator lists hosts in ROLLBOOK_ALLOWED_HOSTS.")
