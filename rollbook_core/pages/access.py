"""`@page` is the one way into a tenant's pages: it signs in, checks the role, and shows and audits refusals."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import wraps
from http import HTTPStatus
from typing import Any, cast

from django.contrib.auth.views import redirect_to_login
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, HttpResponseNotAllowed
from django.template.response import SimpleTemplateResponse, TemplateResponse
from django.urls import reverse
from django.utils.cache import add_never_cache_headers
from django.utils.translation import gettext_lazy as _
from django_htmx.http import HttpResponseClientRedirect, reswap, retarget
from django_htmx.middleware import HtmxDetails

from rollbook_core.audit.trail import record_refusal
from rollbook_core.base.errors import RETRY_AFTER_SECONDS, Forbidden, Invalid, Problem
from rollbook_core.base.ids import request_id
from rollbook_core.base.text import fault_in, storable
from rollbook_core.pages.masking import mask_form
from rollbook_core.pages.requirements import unmet
from rollbook_core.pages.sentences import said
from rollbook_core.pages.terms import term
from rollbook_core.tenants.actors import Actor, member_actor
from rollbook_core.tenants.models import Member, Role, Tenant, User
from rollbook_core.tenants.shares import tenants_turn
from rollbook_core.tenants.transactions import tenant_transaction

View = Callable[..., HttpResponseBase]

GET = ("GET", "HEAD")
POST = ("POST",)
FORM = GET + POST
# Tells the page's script that an error's body is meant to be shown, unlike a proxy's or a crash's.
SWAP_HEADER = "Rollbook-Swap"
TITLES = {400: _("Bad request"), 403: _("Forbidden"), 404: _("Not found"), 409: _("Conflict"), 410: _("Gone")}
WORTH_KEEPING = 12
_ID = re.compile("[a-z]{3}_[0-9a-z]+")
_NOT_SHOWN = re.compile("token|password|key|secret|^next$|_at$")


@dataclass(frozen=True)
class Rule:
    """Who may use a view. `@page` leaves it on the view as `rule`, so that a test can walk every route."""

    role: Role
    action: str
    methods: Sequence[str]


class PageRequest(HttpRequest):
    """A request as a page's view sees it."""

    actor: Actor
    rule: Rule
    htmx: HtmxDetails
    refusal: Problem | None
    """What a service refused, where the view shows that in a form."""


def page(role: Role, action: str, *, methods: Sequence[str] = GET, transaction: bool = True) -> Callable[[View], View]:
    """Declare a view below /t/<tenant>/. It takes a `PageRequest` and the URL's other parts.

    `role` is the least that may use it, and `action` names the attempt in the audit trail if it is refused.
    A GET runs in one tenant transaction, unless it may call an embedder and so sets `transaction=False`. A POST calls
    services, which open their own. Templates are always rendered inside one.
    """
    rule = Rule(role, action, methods)

    def decorate(view: View) -> View:
        @wraps(view)
        def respond(plain: HttpRequest, tenant: str, **parts: Any) -> HttpResponseBase:
            request = cast(PageRequest, plain)
            request.htmx, request.rule, request.refusal = HtmxDetails(request), rule, None
            if not request.user.is_authenticated:
                return _away(request)
            request.actor = _actor(request, tenant)
            if unmet(request, request.actor.tenant.requirements):
                return _away(request, reverse("sign-in-required", query={"tenant": request.actor.tenant.name}))
            if request.method not in methods:
                return HttpResponseNotAllowed(methods)
            try:
                _admit(request, parts)
                if request.actor.tenant.masking:
                    mask_form(request, request.actor.tenant.masking, only_reason=role.includes(Role.ADMIN))
                with (
                    tenants_turn(request.actor.tenant.id, request),
                    request.actor.transaction() if transaction and request.method in GET else nullcontext(),
                ):
                    response = _rendered(request, view(request, **{name: _nfc(part) for name, part in parts.items()}))
            except Problem as problem:
                request.refusal = problem
                response = _rendered(request, _refusal_response(request, problem))
            if request.refusal and request.refusal.status < HTTPStatus.INTERNAL_SERVER_ERROR:
                record_refusal(request.actor, action, request.refusal)
            if response.status_code == HTTPStatus.SERVICE_UNAVAILABLE:
                response["Retry-After"] = str(RETRY_AFTER_SECONDS)
            # One URL gives a page or a part of it, and neither may outlive signing out.
            add_never_cache_headers(response)
            response[SWAP_HEADER] = "yes"
            return response

        vars(respond)["rule"] = rule
        return respond

    return decorate


def tenants_of(request: HttpRequest) -> list[Tenant]:
    """The tenants of whoever is signed in, in the order joined."""
    return [member.tenant for member in _memberships(request).order_by("id")]


def frame_context(request: HttpRequest) -> dict[str, Any]:
    """What every template can use."""
    theme = request.COOKIES.get("rollbook_theme")
    context: dict[str, Any] = {"theme": theme if theme in ("light", "dark") else "auto"}
    if actor := getattr(request, "actor", None):
        context |= {"actor": actor, "tenant": actor.tenant, "my_tenants": lambda: tenants_of(request)}
        context |= {f"is_{role.value}": actor.role.includes(role) for role in Role}
    return context


def _memberships(request: HttpRequest) -> QuerySet[Member]:
    return Member.objects.filter(user=cast(User, request.user)).select_related("tenant")


def _actor(request: PageRequest, name: str) -> Actor:
    member = _memberships(request).filter(tenant__name=_nfc(name)).first() if storable(name) else None
    if member is None:
        raise Http404
    with tenant_transaction(member.tenant.id):
        return member_actor(member.tenant, member, request_id(request))


def _admit(request: PageRequest, parts: dict[str, Any]) -> None:
    held, needed = request.actor.role, request.rule.role
    if held is None or not held.includes(needed):
        raise Forbidden(
            _("This needs the role %(needed)s, and yours is %(held)s. Ask an admin of this tenant.")
            % {"needed": term(needed), "held": term(held)}
        )
    texts = [part for part in parts.values() if isinstance(part, str)]
    for name, values in (*request.GET.lists(), *request.POST.lists()):
        texts += [name, *values]
    if fault := next(filter(None, map(fault_in, texts)), None):
        raise Invalid(fault)


def _nfc(part: Any) -> Any:
    return unicodedata.normalize("NFC", part) if isinstance(part, str) else part


def _rendered(request: PageRequest, response: HttpResponseBase) -> HttpResponseBase:
    if isinstance(response, SimpleTemplateResponse):
        with request.actor.transaction():
            response.render()
    return response


def _away(request: PageRequest, to: str | None = None) -> HttpResponse:
    """To sign in. People come back to the page that they were on, never to a fragment or a form's action."""
    if request.htmx:
        return HttpResponseClientRedirect(redirect_to_login(request.htmx.current_url_abs_path or "/", to).url)
    back = request.get_full_path() if request.method in GET else request.headers.get("Referer", "/")
    return redirect_to_login(back, to)


def _typed(request: PageRequest) -> list[str]:
    """The longer texts of a form that has no page to come back to, so that they can be copied."""
    texts = (text for name, values in request.POST.lists() if not _NOT_SHOWN.search(name) for text in values)
    return [text for text in texts if len(text) >= WORTH_KEEPING and not (fault_in(text) or _ID.fullmatch(text))]


def _refusal_response(request: PageRequest, problem: Problem) -> HttpResponse:
    if not request.htmx:
        context = {
            "problem": problem,
            "title": TITLES.get(problem.status, _("This did not work")),
            "typed": _typed(request),
        }
        return TemplateResponse(request, "frame/problem.html", context, status=problem.status)
    context = {"text": said(problem.detail), "level": "error"}
    toast = TemplateResponse(request, "components/toast.html", context, status=problem.status)
    toast["HX-Push-Url"] = "false"
    return reswap(retarget(toast, "#toasts"), "beforeend")
