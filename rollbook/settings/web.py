"""The web server: its address, the REST API, and the dashboard."""

import re
from pathlib import Path
from urllib.parse import urlsplit

from csp.constants import NONE, SELF
from django.core.exceptions import ImproperlyConfigured

from rollbook_ops.environment import env, home

# The address that users open, and all that follows from it. An `https` one switches on every protection of TLS.
_HOST = r"(\[[0-9a-fA-F:.]+\]|[\w.-]+)"

BASE_URL = (env.str("ROLLBOOK_BASE_URL", "").strip() or home.base_url).rstrip("/")
_parts = re.fullmatch(rf"(https?)://{_HOST}(:[0-9]{{1,5}})?", BASE_URL)
if _parts is None:
    raise ImproperlyConfigured(
        "ROLLBOOK_BASE_URL must be a scheme and a host, with no path, as in https://memory.example.com."
    )
_tls = _parts[1] == "https"

ALLOWED_HOSTS = env.list("ROLLBOOK_ALLOWED_HOSTS", default=["localhost", "127.0.0.1", "[::1]", _parts[2]])
if not all(re.fullmatch(rf"\*|{_HOST}", _host) for _host in ALLOWED_HOSTS):
    raise ImproperlyConfigured(
        "ROLLBOOK_ALLOWED_HOSTS must list host names with no scheme or port, as in memory.example.com,localhost."
    )

CSRF_TRUSTED_ORIGINS = [BASE_URL]
CSRF_COOKIE_SECURE = SESSION_COOKIE_SECURE = SECURE_SSL_REDIRECT = _tls
# Rollbook speaks plain HTTP, so TLS means a proxy. Whoever sends this header falsely exposes only their own request.
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if _tls else None
SECURE_SSL_HOST = urlsplit(BASE_URL).netloc
# Probes come past the proxy. A program has sent its key by now, and a redirect would turn its POST into a GET.
SECURE_REDIRECT_EXEMPT = [r"^(healthz|readyz|metrics|mcp)$", r"^api/(?!v1/docs$)", r"^mem0/"]
_hsts_seconds = env.int("ROLLBOOK_HSTS_SECONDS", 365 * 86_400)
SECURE_HSTS_SECONDS = _hsts_seconds if _tls else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = True


REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["rollbook_core.api.authentication.KeyAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": [],
    "DEFAULT_THROTTLE_CLASSES": ["rollbook_core.api.rate_limits.KeyThrottle"],
    "DEFAULT_PARSER_CLASSES": ["rollbook_core.api.fields.JsonParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "rollbook_core.api.fields.AlwaysAnswer",
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_SCHEMA_CLASS": "rollbook_core.api.schema.Schema",
    "EXCEPTION_HANDLER": "rollbook_core.api.problems.handle_exception",
    "UNAUTHENTICATED_USER": None,
}

SPECTACULAR_SETTINGS = {
    "TITLE": "Rollbook",
    "DESCRIPTION": "Shared memory for teams of AI agents.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "COMPONENT_SPLIT_PATCH": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
    "POSTPROCESSING_HOOKS": ["rollbook_core.api.schema.add_shared_answers"],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
}


# A wheel has templates/ and static/ inside the package, and a checkout has them beside it.
_package = Path(__file__).resolve().parent.parent
_assets = _package if (_package / "templates").is_dir() else _package.parent

MIDDLEWARE = [
    "rollbook_core.base.ids.request_id_middleware",
    "rollbook_ops.monitoring.requests.monitoring_middleware",
    "django.middleware.security.SecurityMiddleware",
    "rollbook_core.api.shortcut.api_shortcut_middleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "rollbook_core.pages.locales.locale_middleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static"]
WHITENOISE_USE_FINDERS = True

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "rollbook_core.pages.access.frame_context",
                "team_app.sign_in.account_context",
            ],
            "builtins": [
                "django.templatetags.i18n",
                "django.templatetags.static",
                "django.contrib.humanize.templatetags.humanize",
                "template_partials.templatetags.partials",
                "rollbook_core.pages.templatetags.components",
                "rollbook_core.pages.templatetags.icons",
                "rollbook_core.pages.templatetags.links",
                "rollbook_core.pages.templatetags.values",
            ],
        },
    }
]

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:"],
        "object-src": [NONE],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}
CSRF_COOKIE_HTTPONLY = True
# Browsers share cookies between the ports of a host, so the usual names would clash with other local projects.
CSRF_COOKIE_NAME = "rollbook_csrf"
SESSION_COOKIE_NAME = "rollbook_session"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
