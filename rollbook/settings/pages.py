"""The dashboard: templates, static files and browser security."""

from pathlib import Path

from csp.constants import NONE, SELF

# A wheel has templates/ and static/ inside the package, and a checkout has them beside it.
_package = Path(__file__).resolve().parent.parent
_assets = _package if (_package / "templates").is_dir() else _package.parent

MIDDLEWARE = [
    "rollbook_core.base.request_ids.request_id_middleware",
    "rollbook.monitoring.requests.monitoring_middleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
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
                "rollbook.team.sign_in.account_context",
            ],
            "builtins": [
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
