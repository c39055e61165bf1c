"""Accounts, the mail that proves their addresses, and each tenant's default quotas."""

from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from rollbook.settings.web import BASE_URL
from rollbook_core.tenants.amounts import UNLIMITED, parse_quota
from rollbook_ops.environment import env, require_url

SIGNUP_OPEN = env.bool("ROLLBOOK_SIGNUP", False)
OWNERS_CREATE_TENANTS = env.bool("ROLLBOOK_OWNERS_CREATE_TENANTS", False)

_mail_url = env.str("ROLLBOOK_EMAIL_URL", "")
SENDS_MAIL = bool(_mail_url)
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = env.str("ROLLBOOK_EMAIL_FROM", "") or f"Rollbook <rollbook@{urlsplit(BASE_URL).hostname}>"
if SENDS_MAIL:
    require_url("ROLLBOOK_EMAIL_URL", ["smtp", "smtp+tls", "smtp+ssl"], "smtp+tls://user:password@host")
    _mail = env.email_url_config(_mail_url)
    EMAIL_HOST, EMAIL_HOST_USER = _mail["EMAIL_HOST"], _mail["EMAIL_HOST_USER"]
    EMAIL_HOST_PASSWORD = _mail["EMAIL_HOST_PASSWORD"]
    EMAIL_USE_TLS, EMAIL_USE_SSL = _mail.get("EMAIL_USE_TLS", False), _mail.get("EMAIL_USE_SSL", False)
    EMAIL_PORT = _mail["EMAIL_PORT"] or (465 if EMAIL_USE_SSL else 587 if EMAIL_USE_TLS else 25)

AUTHENTICATION_BACKENDS = ["team_app.sign_in.Backend"]
SESSION_SERIALIZER = "team_app.sign_in.SessionSerializer"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
PASSWORD_RESET_TIMEOUT = 86_400
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "account_login"
ACCOUNT_ADAPTER = "team_app.sign_in.AccountAdapter"
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
# allauth's own verification would reserve an address before it is proved. The team's services prove it first.
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_RATE_LIMITS = {"invite": "100/h/user", "mail_link": "5/15m/key"}
ACCOUNT_REAUTHENTICATION_METHODS = {"password", "mfa"}
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ALLAUTH_TRUSTED_PROXY_COUNT = env.int("ROLLBOOK_TRUSTED_PROXIES", 0)

MFA_ADAPTER = "team_app.sign_in.FactorAdapter"
# A claim reserves nothing, so a second factor on it shuts nobody out.
MFA_ALLOW_UNVERIFIED_EMAIL = True
MFA_PASSKEY_LOGIN_ENABLED = True
MFA_SUPPORTED_TYPES = ["totp", "webauthn", "recovery_codes"]
MFA_TOTP_ISSUER = "Rollbook"
MFA_TOTP_TOLERANCE = 1


def _identity_providers() -> list[dict[str, Any]]:
    url, client, secret = (
        env.str("ROLLBOOK_OIDC_URL", "").strip().rstrip("/"),
        env.str("ROLLBOOK_OIDC_CLIENT_ID", "").strip(),
        env.str("ROLLBOOK_OIDC_CLIENT_SECRET", "").strip(),
    )
    if not (url or client or secret):
        return []
    if not (url and client):
        raise ImproperlyConfigured("Set both ROLLBOOK_OIDC_URL and ROLLBOOK_OIDC_CLIENT_ID, or neither.")
    require_url("ROLLBOOK_OIDC_URL", ["https", "http"], "https://login.example.com")
    options = {"server_url": url, "oauth_pkce_enabled": True}
    return [{"provider_id": "sso", "name": "sso", "client_id": client, "secret": secret, "settings": options}]


_providers = _identity_providers()
SINGLE_SIGN_ON = (env.str("ROLLBOOK_OIDC_NAME", "") or "SSO") if _providers else ""
SINGLE_SIGN_ON_TRUSTS_EMAIL = env.bool("ROLLBOOK_OIDC_TRUST_EMAIL", False)
SOCIALACCOUNT_ADAPTER = "team_app.sign_in.SignOnAdapter"
# The content security policy lets no form lead to another host, so a link starts it.
SOCIALACCOUNT_LOGIN_ON_GET = True
SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": _providers}}


def _quota(resource: str) -> int | None:
    variable = f"ROLLBOOK_QUOTA_{resource.upper()}"
    try:
        return parse_quota(env.str(variable, "") or UNLIMITED, size=resource == "storage")
    except ValueError as error:
        raise ImproperlyConfigured(f"{variable}: {error}") from None


QUOTAS = {resource: _quota(resource) for resource in ("memories", "entities", "storage")}
