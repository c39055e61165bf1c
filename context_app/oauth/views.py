"""The routes that an assistant calls, and the pages on which an admin lets it in and sends it away."""

from urllib.parse import urlsplit

from authlib.oauth2 import OAuth2Error
from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRedirect

from context_app.oauth import clients, connections
from context_app.oauth.server import Consent, Server
from rollbook_core.base.errors import Invalid
from rollbook_core.pages.access import FORM, POST, PageRequest, page, tenants_of
from rollbook_core.pages.responses import go_to, show
from rollbook_core.tenants.models import Role
from team_app.selectors import list_agents

GRANT_TYPES = ["authorization_code", "refresh_token"]


def issuer_of(request: HttpRequest) -> str:
    """The address by which the client knows this server, which is one of the allowed hosts."""
    return request.build_absolute_uri("/").rstrip("/").lower()


@require_safe
def resource_metadata(request: HttpRequest) -> HttpResponse:
    issuer = issuer_of(request)
    return JsonResponse(
        {
            "resource": f"{issuer}/mcp",
            "resource_name": "Rollbook",
            "authorization_servers": [issuer],
            "bearer_methods_supported": ["header"],
        }
    )


@require_safe
def server_metadata(request: HttpRequest) -> HttpResponse:
    issuer = issuer_of(request)
    return JsonResponse(
        {
            "issuer": issuer,
            "authorization_endpoint": f"{issuer}/oauth/authorize",
            "token_endpoint": f"{issuer}/oauth/token",
            "registration_endpoint": f"{issuer}/oauth/register",
            "response_types_supported": ["code"],
            "grant_types_supported": GRANT_TYPES,
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": ["none"],
            "client_id_metadata_document_supported": True,
            "authorization_response_iss_parameter_supported": True,
        }
    )


@csrf_exempt
@require_POST
def register(request: HttpRequest) -> HttpResponse:
    try:
        client_id, metadata = clients.register(request.body)
    except Invalid as problem:
        return JsonResponse({"error": problem.code, "error_description": problem.detail}, status=problem.status)
    fixed = {"token_endpoint_auth_method": "none", "grant_types": GRANT_TYPES, "response_types": ["code"]}
    return JsonResponse({"client_id": client_id, **metadata.model_dump(), **fixed}, status=201)


@csrf_exempt
@require_POST
@sensitive_post_parameters()
def token(request: HttpRequest) -> HttpResponse:
    response: HttpResponse = Server(issuer_of(request)).create_token_response(request)
    return response


@require_safe
@login_required
def choose_tenant(request: HttpRequest) -> HttpResponse:
    query = request.GET.urlencode()
    choices = [(each.name, f"{reverse('assistant-consent', args=[each.name])}?{query}") for each in tenants_of(request)]
    if len(choices) == 1:
        return redirect(choices[0][1])
    return render(request, "assistants/tenants.html", {"choices": choices})


@page(Role.ADMIN, "assistant.connected", methods=FORM, transaction=False)
def consent(request: PageRequest) -> HttpResponse:
    """A faulty request is shown here and not sent back: anyone can register an address to be sent to."""
    metadata = clients.metadata_of(request.GET.get("client_id", ""))
    server = Server(issuer_of(request), metadata)
    try:
        grant = server.get_consent_grant(request, end_user=request.actor)
    except OAuth2Error as error:
        raise Invalid(f"The assistant's request is faulty: {error.description or error.error}") from None
    if request.method == "POST":
        given = Consent(request.actor, request.POST.get("agent", "")) if "allow" in request.POST else None
        back: HttpResponse = server.create_authorization_response(request, grant_user=given, grant=grant)
        # The content security policy lets no form lead to another site, but a script may go there.
        return HttpResponseClientRedirect(back["Location"]) if request.htmx else back
    host = urlsplit(grant.redirect_uri).hostname
    with request.actor.transaction():
        agents = list(list_agents(request.actor).filter(disabled_at=None).order_by("admin", "identity__name"))
    context = {"name": metadata.client_name, "host": host, "local": host in clients.LOOPBACK, "agents": agents}
    return show(request, "assistants/consent.html", context)


@page(Role.ADMIN, "assistant.read")
def assistant_list(request: PageRequest) -> HttpResponse:
    rows = [(each, urlsplit(each.redirect_uri).hostname) for each in connections.list_connections(request.actor)]
    return show(request, "assistants/list.html", {"rows": rows, "address": f"{settings.BASE_URL}/mcp"})


@page(Role.ADMIN, "key.revoked", methods=POST)
def revoke(request: PageRequest, id: str) -> HttpResponse:
    connections.revoke(actor=request.actor, connection_id=id)
    return go_to(request, "assistants", toast=_("Revoked."))
