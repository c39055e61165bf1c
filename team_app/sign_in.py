"""Where django-allauth and Django's sessions meet the account services."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from django.conf import settings
from django.contrib.auth import BACKEND_SESSION_KEY
from django.contrib.auth.backends import ModelBackend
from django.core.signing import JSONSerializer
from django.http import HttpRequest
from django.urls import reverse

from rollbook_core.base.ids import new_id, request_id
from rollbook_core.tenants.models import User
from team_app.services import accounts, mail

RESET_PAGE = "account_reset_password_from_key"
BACKEND_IN_0_1 = "rollbook.team.sign_in.Backend"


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

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return reverse("home")

    def send_password_reset_mail(self, user: User, email: str, context: dict[str, Any]) -> None:
        # From the base URL, never from the request: its Host header is the sender's to choose.
        path = reverse(RESET_PAGE, kwargs={"uidb36": context["uid"], "key": context["key"]})
        mail.send("password_reset", user.email, url=settings.BASE_URL + path)


def account_context(request: HttpRequest) -> dict[str, Any]:
    return {"signup_open": settings.SIGNUP_OPEN}
