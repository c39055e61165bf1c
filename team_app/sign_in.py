"""Where django-allauth and Django's sessions meet the account services."""

import logging
import time
from functools import cache, partial
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.mfa import signals as factor_signals
from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.mfa.models import Authenticator
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialLogin
from django.conf import settings
from django.contrib.auth import BACKEND_SESSION_KEY
from django.contrib.auth.backends import ModelBackend
from django.core.signing import JSONSerializer
from django.dispatch import receiver
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import get_language_from_request

from rollbook_core.base import encryption
from rollbook_core.base.errors import Forbidden
from rollbook_core.base.ids import new_id, request_id
from rollbook_core.pages.requirements import FIRST_FACTOR_SET_UP
from rollbook_core.tenants.models import User
from team_app.selectors import may_create_tenants, namesakes, no_way_back
from team_app.services import accounts, mail, protection

RESET_PAGE = "account_reset_password_from_key"
BACKEND_IN_0_1 = "rollbook.team.sign_in.Backend"
JUST_NOW_SECONDS = 300

logger = logging.getLogger(__name__)


class Backend(ModelBackend):
    def authenticate(
        self, request: HttpRequest | None, username: str | None = None, password: str | None = None, **given: Any
    ) -> User | None:
        """An account that is switched off is returned too: allauth tells its holder so, and starts no session."""
        if not password or not given.get("email"):
            return None
        request_name = request_id(request) if request else new_id("req")
        return accounts.find_account(email=given["email"].lower(), password=password, request_id=request_name)


class SessionSerializer(JSONSerializer):
    """A session names its backend by import path, and Django signs out one whose path is not in the settings."""

    def loads(self, data: bytes) -> Any:
        session = super().loads(data)
        if session.get(BACKEND_SESSION_KEY) == BACKEND_IN_0_1:
            session[BACKEND_SESSION_KEY] = settings.AUTHENTICATION_BACKENDS[0]
        return session


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return bool(settings.SIGNUP_OPEN)

    def login(self, request: HttpRequest, user: User) -> None:
        accounts.record_everywhere(user=user, action=accounts.SIGNED_IN, request_id=request_id(request))
        User.objects.filter(id=user.id).update(last_language=get_language_from_request(request))
        super().login(request, user)

    def logout(self, request: HttpRequest) -> None:
        if isinstance(request.user, User):
            accounts.record_everywhere(user=request.user, action="member.signed_out", request_id=request_id(request))
        super().logout(request)

    def authentication_failed(self, request: HttpRequest, **credentials: Any) -> None:
        accounts.record_failed_sign_in(email=credentials.get("email", "").lower(), request_id=request_id(request))

    def set_password(self, user: User, password: str) -> None:
        by_mail = self.request.resolver_match.url_name == RESET_PAGE
        accounts.set_password(user=user, password=password, request_id=request_id(self.request), by_mail=by_mail)

    def get_login_redirect_url(self, request: HttpRequest) -> str:
        return reverse("account-unite" if isinstance(request.user, User) and namesakes(request.user) else "home")

    def is_reauthentication_required(self, *, app: str, **details: Any) -> bool:
        """An account without a password or a second factor has nothing to confirm with."""
        # The recovery codes come straight after the first factor, whose code cannot be used twice.
        just_set_up = time.time() - self.request.session.get(FIRST_FACTOR_SET_UP, 0) < JUST_NOW_SECONDS
        required = super().is_reauthentication_required(app=app, **details) and not just_set_up
        return bool(required and self.get_reauthentication_methods(self.request.user))

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return reverse("home")

    def send_password_reset_mail(self, user: User, email: str, context: dict[str, Any]) -> None:
        # From the base URL, never from the request: its Host header is the sender's to choose.
        path = reverse(RESET_PAGE, kwargs={"uidb36": context["uid"], "key": context["key"]})
        mail.send("password_reset", user.email, url=settings.BASE_URL + path)


class FactorAdapter(DefaultMFAAdapter):  # type: ignore[misc]
    def encrypt(self, text: str) -> str:
        return encryption.encrypt(text)

    def decrypt(self, encrypted_text: str) -> str:
        return encryption.decrypt(encrypted_text)


@receiver(factor_signals.authenticator_added)
def _factor_added(request: HttpRequest, user: User, authenticator: Authenticator, **_: Any) -> None:
    if authenticator.type != Authenticator.Type.RECOVERY_CODES:
        # Only the first can be added without passing one: see `views.protection`.
        request.session[FIRST_FACTOR_SET_UP] = time.time()
        accounts.record_everywhere(user=user, action="member.second_factor_added", request_id=request_id(request))


@receiver(factor_signals.authenticator_removed)
def _factor_removed(request: HttpRequest, user: User, authenticator: Authenticator, **_: Any) -> None:
    if authenticator.type != Authenticator.Type.RECOVERY_CODES:
        accounts.record_everywhere(user=user, action=protection.FACTOR_REMOVED, request_id=request_id(request))


@receiver(factor_signals.authentication_failed)
def _wrong_code(request: HttpRequest, user: User, **_: Any) -> None:
    accounts.record_wrong_secret(user=user, code="wrong_code", request_id=request_id(request))


class SignOnAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        """An address that the provider has proved leads to an account. From then on, its id for the person does."""
        sociallogin.state["process"] = "login"
        if sociallogin.is_existing:
            return
        proved = (each for each in sociallogin.email_addresses if each.verified or settings.SINGLE_SIGN_ON_TRUSTS_EMAIL)
        visitor = request.user if isinstance(request.user, User) else None
        user = protection.account_signed_on(email=next((each.email for each in proved), ""), visitor=visitor)
        sociallogin.user = sociallogin.account.user = user
        sociallogin.account.save()

    def on_authentication_error(self, request: HttpRequest, provider: Any, **details: Any) -> None:
        logger.warning("Single sign-on failed: %s %r", details.get("error"), type(details.get("exception")))
        raise Forbidden(
            "Single sign-on was cancelled, refused, or took too long. Go back and try again.", code="sign_on_failed"
        )


def account_context(request: HttpRequest) -> dict[str, Any]:
    """Templates call what is callable, so a page asks the database only for what it shows."""
    context = {"signup_open": settings.SIGNUP_OPEN, "sign_on": settings.SINGLE_SIGN_ON}
    if isinstance(user := getattr(request, "user", None), User):
        context |= {check.__name__: cache(partial(check, user)) for check in (may_create_tenants, no_way_back)}
    return context
