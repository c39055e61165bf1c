"""The ways into a tenant for someone who is not yet in it: an invitation, or signing up."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from rollbook_core.base.ids import request_id
from team_app.selectors import holder_of
from team_app.services import joining as service
from team_app.services import mail
from team_app.services.joining import accept_invitation, open_invitation
from team_app.views.visitors import (
    account_for,
    enter,
    errors_on,
    password_field,
    posted,
    show_form,
    signed_in_user,
    site_page,
    throttle,
)


class SignUpForm(forms.Form):
    name = forms.CharField(
        label=_("Team name"), help_text=_("It names your tenant, and is part of its pages' addresses.")
    )


@site_page
def invitation(request: HttpRequest, tenant: str, token: str) -> HttpResponse:
    """Opening the link spends nothing, so a mail scanner or a chat's preview may."""
    invited, user = open_invitation(tenant_name=tenant, token=token), signed_in_user(request)
    form = forms.Form(posted(request))
    if user is None:
        form.fields["password"] = password_field(known=holder_of(invited.email) is not None)
    if form.is_valid():
        with errors_on(request, form):
            joiner = user or account_for(request, form, invited.email)
            accept_invitation(invitation=invited, user=joiner, request_id=request_id(request))
            return enter(request, joiner, tenant)
    return show_form(request, "account/invitation.html", form, invitation=invited)


@site_page
def sign_up(request: HttpRequest) -> HttpResponse:
    """Someone who is signed in only names another tenant."""
    user, form = signed_in_user(request), SignUpForm(posted(request))
    service.require_open(user)
    by_mail = user is None and mail.can_mail()
    if user is None:
        form.fields["email"] = forms.CharField(label=_("Email"), widget=forms.EmailInput({"autocomplete": "email"}))
        if not by_mail:
            form.fields["password"] = password_field(known=False)
    if form.is_valid():
        given = form.cleaned_data
        with errors_on(request, form):
            throttle(request, "signup")
            if by_mail:
                throttle(request, "mail_link", given["email"].lower())
                service.request_sign_up(name=given["name"], email=given["email"])
                return render(request, "account/check_mail.html", {"email": given["email"]})
            owner = user or account_for(request, form, given["email"])
            tenant = service.sign_up(user=owner, name=given["name"], proved=False, request_id=request_id(request))
            return enter(request, owner, tenant.name)
    return show_form(request, "account/signup.html", form, by_mail=by_mail)


@site_page
def finish_sign_up(request: HttpRequest, token: str) -> HttpResponse:
    application = service.application_in(token)
    form = SignUpForm(posted(request), initial={"name": application.name})
    form.fields["password"] = password_field(known=holder_of(application.email) is not None)
    if form.is_valid():
        given = form.cleaned_data
        with errors_on(request, form):
            throttle(request, "signup")
            owner = account_for(request, form, application.email)
            tenant = service.sign_up(user=owner, name=given["name"], proved=True, request_id=request_id(request))
            return enter(request, owner, tenant.name)
    return show_form(request, "account/signup.html", form, email=application.email)
