"""The pages of second factors and single sign-on. django-allauth has their forms; these guard and connect them."""

from functools import wraps
from typing import Any, cast
from urllib.parse import urlencode

from allauth.account.adapter import get_adapter
from allauth.mfa import urls as factor_urls
from allauth.mfa.utils import is_mfa_enabled
from allauth.socialaccount.providers.openid_connect import views as openid
from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import URLPattern, URLResolver, reverse
from django.utils.translation import gettext as _
from requests import RequestException

from rollbook_core.base.errors import Invalid, Unavailable
from rollbook_core.pages.access import POST, PageRequest, page, tenants_of
from rollbook_core.pages.requirements import met_by, unmet
from rollbook_core.pages.responses import go_to
from rollbook_core.tenants.models import Requirement, Role
from team_app.services.protection import require_of_members
from team_app.views.visitors import View, site_page

_WAYS_TO_PASS = ("mfa_authenticate", "mfa_reauthenticate", "mfa_reauthenticate_webauthn", "mfa_login_webauthn")


def fully_signed_in(view: View) -> View:
    """For what would let a stolen password get round a second factor, or round a tenant's single sign-on."""

    @wraps(view)
    def respond(request: HttpRequest, **parts: Any) -> HttpResponse:
        if request.user.is_authenticated and _lacking(request):
            return HttpResponseRedirect(reverse("sign-in-required", query={"next": request.get_full_path()}))
        return view(request, **parts)

    return respond


def _lacking(request: HttpRequest) -> list[Requirement]:
    required = {each for tenant in tenants_of(request) for each in tenant.requirements} - {Requirement.SECOND_FACTOR}
    return unmet(request, required | ({Requirement.SECOND_FACTOR} if is_mfa_enabled(request.user) else set()))


def factor_routes(routes: list[URLPattern | URLResolver] = factor_urls.urlpatterns) -> list[URLPattern | URLResolver]:
    """django-allauth's, with those that change a factor guarded."""
    return [
        URLResolver(route.pattern, factor_routes(route.url_patterns))
        if isinstance(route, URLResolver)
        else route
        if route.name in _WAYS_TO_PASS
        else URLPattern(route.pattern, fully_signed_in(route.callback), name=route.name)
        for route in routes
    ]


@login_required
@site_page
def sign_in_required(request: HttpRequest) -> HttpResponse:
    """Says what is still needed, and leads back to `next` once nothing is."""
    adapter, after = get_adapter(request), request.GET.get("next", "")
    after = after if after and adapter.is_safe_url(after) else reverse("home")
    tenant = next((each for each in tenants_of(request) if each.name == request.GET.get("tenant")), None)
    lacking = unmet(request, tenant.requirements) if tenant else _lacking(request)
    if not lacking:
        return HttpResponseRedirect(after)
    context = {
        "requirer": tenant,
        "lacking": lacking[0],
        "back": urlencode({"next": after}),
        "ways": [way for way in adapter.get_reauthentication_methods(request.user) if way["id"].startswith("mfa")],
    }
    return render(request, "account/required.html", context)


@site_page
def single_sign_on(request: HttpRequest, provider_id: str, step: str) -> HttpResponse:
    if not settings.SINGLE_SIGN_ON:
        raise Http404
    try:
        return cast(HttpResponse, (openid.login if step == "start" else openid.callback)(request, provider_id))
    except RequestException as error:
        detail = _("The identity provider does not answer. Try again, or tell whoever runs this server.")
        raise Unavailable(detail, code="sign_on_failed") from error


@page(Role.OWNER, "tenant.sign_in_changed", methods=POST)
def set_requirements(request: PageRequest) -> HttpResponse:
    chosen = request.POST.getlist("require")
    if not set(chosen) <= set(Requirement):
        raise Invalid.field("require", f"Choose one of: {', '.join(Requirement)}.")
    require_of_members(actor=request.actor, required=[*map(Requirement, chosen)], met=met_by(request))
    return go_to(request, "tenant-settings", toast=_("Saved. It applies from each member's next page."))
