"""What the pages outside any tenant share: their forms' fields, their refusals, and finding the visitor's account."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from allauth.account.adapter import get_adapter
from allauth.account.utils import perform_login
from allauth.core import ratelimit
from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods
from django_htmx.http import HttpResponseClientRedirect

from rollbook_core.base.errors import Forbidden, Problem
from rollbook_core.pages.access import FORM, PageRequest
from rollbook_core.pages.forms import form_errors
from rollbook_core.tenants.models import User
from team_app.selectors import claimants, holder_of
from team_app.services.accounts import clean_email, draft_account

View = Callable[..., HttpResponse]
TITLES = {"link_expired": gettext_lazy("This link no longer works"), "signup_closed": gettext_lazy("Sign-up is closed")}


class TooOften(Problem):
    status = 429
    code = "rate_limited"


def site_page(view: View) -> View:
    """A form outside any tenant. A `Problem` becomes a page that says why."""

    @wraps(view)
    def respond(request: HttpRequest, **parts: Any) -> HttpResponse:
        try:
            return view(request, **parts)
        except Problem as problem:
            return refusal_page(request, problem)

    return never_cache(require_http_methods(list(FORM))(respond))


def refusal_page(request: HttpRequest, problem: Problem) -> HttpResponse:
    context = {"title": TITLES.get(problem.code, _("This did not work")), "problem": problem}
    return render(request, "account/problem.html", context, status=problem.status)


def errors_on(request: HttpRequest, form: forms.BaseForm) -> form_errors:
    return form_errors(cast(PageRequest, request), form)


def show_form(request: HttpRequest, template: str, form: forms.BaseForm, **context: Any) -> HttpResponse:
    return render(request, template, {"form": form, **context}, status=400 if form.errors else 200)


def posted(request: HttpRequest) -> Any:
    return request.POST if request.method == "POST" else None


def signed_in_user(request: HttpRequest) -> User | None:
    return request.user if isinstance(request.user, User) else None


def password_field(*, known: bool) -> forms.CharField:
    """For the password of an account that is `known` to exist, or else of one that may be new."""
    return forms.CharField(
        label=_("Your password") if known else _("Choose a password"),
        help_text="" if known else _("At least 10 characters. If you have an account here, give its password."),
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password" if known else "new-password"}),
    )


def throttle(request: HttpRequest, action: str, key: str | None = None) -> None:
    if not ratelimit.consume(request, action=action, key=key):
        raise TooOften("This was tried too often. Wait a few minutes, then try again.")


def opened_account(request: HttpRequest, email: str, password: str) -> User | None:
    """It is throttled like any sign-in."""
    try:
        found = get_adapter().authenticate(request, email=email, password=password)
    except forms.ValidationError as error:
        raise TooOften(error.messages[0]) from None
    if found and not found.is_active:
        raise Forbidden("This account is switched off. Ask whoever runs this server to switch it on again.")
    return cast(User | None, found)


def account_for(request: HttpRequest, form: forms.Form, email: str) -> User:
    """The account that the form's password opens, or else the draft of a new one."""
    email, password = clean_email(email), form.cleaned_data["password"]
    if claimants(email).exists():
        if found := opened_account(request, email, password):
            return found
        if not holder_of(email):
            form.fields["another"] = forms.BooleanField(
                required=False, label=_("That account is not mine: make a new one")
            )
    return draft_account(email=email, password=password, another="another" in form.data)


def enter(request: HttpRequest, user: User, tenant_name: str | None = None) -> HttpResponse:
    """Sign in, by way of the account's second factor if it has one."""
    url = reverse("tenant", args=[tenant_name]) if tenant_name else None
    if user == signed_in_user(request):
        return HttpResponseRedirect(url or reverse("home"))
    if signed_in_user(request):
        get_adapter().logout(request)
    return cast(HttpResponse, perform_login(request, user, redirect_url=url))


def go_home(request: PageRequest, toast: str) -> HttpResponse:
    """Out of a tenant that is no longer the visitor's."""
    messages.success(request, toast)
    return HttpResponseClientRedirect(reverse("home")) if request.htmx else HttpResponseRedirect(reverse("home"))
