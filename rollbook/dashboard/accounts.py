"""The ways in: a password, through django-allauth, or a link that the server's operator made."""

from allauth.account.adapter import DefaultAccountAdapter
from django.contrib.auth import login
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_safe

from rollbook.team.services import use_login_link
from rollbook_core.base.errors import Problem
from rollbook_core.base.request_ids import request_id
from rollbook_core.pages.access import tenants_of

FIRST_PAGE = "tenant"


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return reverse("home")


@require_safe
@login_required
def home(request: HttpRequest) -> HttpResponse:
    tenants = tenants_of(request)
    if len(tenants) == 1:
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
    login(request, member.user)
    return redirect(FIRST_PAGE, member.tenant.name)
