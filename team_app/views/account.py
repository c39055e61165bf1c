"""A person's own pages: their tenants, their address, and the operator's sign-in link."""

from typing import cast

from allauth.account import views as allauth
from allauth.account.adapter import get_adapter
from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_safe

from rollbook_core.base.errors import Invalid, Problem
from rollbook_core.base.ids import request_id
from rollbook_core.pages.access import tenants_of
from rollbook_core.pages.locales import time_zones
from rollbook_core.tenants.models import User
from team_app.selectors import PLACEHOLDER_DOMAIN, holder_of, namesakes
from team_app.services import addresses, mail, use_login_link
from team_app.services.accounts import set_locale, unite_accounts
from team_app.views.protection import fully_signed_in
from team_app.views.visitors import (
    enter,
    errors_on,
    opened_account,
    password_field,
    posted,
    show_form,
    site_page,
    throttle,
)

FIRST_PAGE = "tenant"
EARLIER_ACCOUNT = "earlier_account"


class AddressForm(forms.Form):
    email = forms.CharField(label=_("Email address"), widget=forms.EmailInput({"autocomplete": "email"}))


class LocaleForm(forms.Form):
    language = forms.ChoiceField(
        label=_("Language"), required=False, choices=lambda: [("", _("As in the browser")), *settings.LANGUAGES]
    )
    time_zone = forms.ChoiceField(
        label=_("Time zone"),
        required=False,
        choices=lambda: [("", _("As in the browser")), *((name, name) for name in sorted(time_zones()))],
        help_text=_("Times are shown and typed in it."),
    )


@login_required
@site_page
def choose_locale(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    form = LocaleForm(posted(request), initial={"language": user.language, "time_zone": user.time_zone})
    if not form.is_valid():
        return show_form(request, "account/locale.html", form)
    set_locale(user=user, request_id=request_id(request), **form.cleaned_data)
    return redirect("home")


@require_safe
@login_required
def home(request: HttpRequest, listing: bool = False) -> HttpResponse:
    tenants = tenants_of(request)
    if len(tenants) == 1 and not listing:
        return redirect(FIRST_PAGE, tenants[0].name)
    return render(request, "account/tenants.html", {"tenants": tenants})


# Not HEAD: a program that only checks the link must not spend it.
@require_GET
@never_cache
def sign_in_by_link(request: HttpRequest, token: str) -> HttpResponse:
    try:
        member = use_login_link(token=token, request_id=request_id(request))
    except Problem as problem:
        return render(request, "account/spent_link.html", status=problem.status)
    others = namesakes(member.user)
    earlier = next((each.id for each in others if each == request.user), None)
    response = enter(request, member.user, None if others else member.tenant.name)
    request.session[EARLIER_ACCOUNT] = earlier
    return redirect("account-unite") if others else response


@login_required
@site_page
def unite(request: HttpRequest) -> HttpResponse:
    """It takes both proofs: this session for the proved address, and a password or a session for the claim."""
    user = cast(User, request.user)
    others, form = namesakes(user), forms.Form(posted(request))
    if not others:
        return redirect("home")
    kept = next((each for each in others if each.id == request.session.get(EARLIER_ACCOUNT)), None)
    if kept is None:
        form.fields["password"] = password_field(known=True)
    if form.is_valid():
        with errors_on(request, form):
            kept = kept or opened_account(request, user.email, form.cleaned_data["password"])
            if kept is None:
                raise Invalid.field("password", "This is not the other account's password.")
            get_adapter().logout(request)
            unite_accounts(kept=kept, other=user, request_id=request_id(request))
            return enter(request, kept)
    return show_form(request, "account/unite.html", form)


@login_required
@fully_signed_in
@site_page
def account(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    placeholder = user.email.endswith(PLACEHOLDER_DOMAIN)
    form = AddressForm(posted(request), initial={} if placeholder else {"email": user.email})
    if user.has_usable_password():
        form.fields["password"] = password_field(known=True)
    if form.is_valid():
        email, password = form.cleaned_data["email"], form.cleaned_data.get("password", "")
        with errors_on(request, form):
            throttle(request, "manage_email")
            if mail.can_mail():
                throttle(request, "mail_link", email.lower())
            if addresses.request_address(user=user, email=email, password=password, request_id=request_id(request)):
                return render(request, "account/check_mail.html", {"email": email})
            return _address_saved(request, user)
    unconfirmed = mail.can_mail() and holder_of(user.email) != user
    context = {"placeholder": placeholder, "unconfirmed": unconfirmed, "namesakes": namesakes(user)}
    return show_form(request, "account/account.html", form, **context)


@login_required
@site_page
def confirm_address(request: HttpRequest, token: str) -> HttpResponse:
    """The link needs the account's session too, so that its reader cannot lend their address to a stranger."""
    user = cast(User, request.user)
    if request.method == "POST":
        addresses.confirm_address(user=user, token=token, request_id=request_id(request))
        return _address_saved(request, user)
    return render(request, "account/confirm_address.html", {"email": addresses.address_in(user=user, token=token)})


@site_page
def reset_password(request: HttpRequest) -> HttpResponse:
    if not mail.can_mail():
        return render(request, "account/no_reset.html")
    return cast(HttpResponse, allauth.password_reset(request))


def _address_saved(request: HttpRequest, user: User) -> HttpResponse:
    messages.success(request, gettext("You now sign in as %(email)s.") % {"email": user.email})
    return redirect("account" if user.has_usable_password() else "account_set_password")
