"""The apps, the secrets, and the address that the server answers at."""

from dataclasses import fields
from urllib.parse import urlsplit

import django_stubs_ext

from rollbook.keys import keys_for
from rollbook.settings.environment import env, home
from rollbook_core.base.keys import Purpose
from rollbook_core.base.limits import Limits

django_stubs_ext.monkeypatch()

DEBUG = env.bool("ROLLBOOK_DEBUG", False)
SECRET_KEY, *SECRET_KEY_FALLBACKS = keys_for(Purpose.SECRET, home)
ENCRYPTION_KEYS = keys_for(Purpose.ENCRYPTION, home)
AUDIT_KEYS = keys_for(Purpose.AUDIT, home)

BASE_URL = (env.str("ROLLBOOK_BASE_URL", "") or home.base_url).rstrip("/")
_host = urlsplit(BASE_URL).hostname or "localhost"
ALLOWED_HOSTS = env.list(
    "ROLLBOOK_ALLOWED_HOSTS", default=["localhost", "127.0.0.1", "[::1]", f"[{_host}]" if ":" in _host else _host]
)
ALLOWED_PRIVATE_HOSTS = env.list("ROLLBOOK_ALLOWED_PRIVATE_HOSTS", default=[])

LIMITS = Limits(**{f.name: env.int(f"ROLLBOOK_LIMIT_{f.name.upper()}", f.default) for f in fields(Limits)})
RECEIPT_RETENTION_DAYS = env.int("ROLLBOOK_RECEIPT_RETENTION_DAYS", 90)

INSTALLED_APPS = [
    "rollbook.team",
    "rollbook.providers",
    "rollbook.governance",
    "memory_app",
    "entities_app",
    "knowledge_app",
    "rollbook_core.pages",
    "rollbook_core.api",
    "rollbook_core.search",
    "rollbook_core.providers",
    "rollbook_core.audit",
    "rollbook_core.tenants.jobs",
    "rollbook_core.tenants",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.staticfiles",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.humanize",
    "allauth",
    "allauth.account",
    "csp",
    "django_htmx",
    "template_partials",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
ROOT_URLCONF = "rollbook.urls"
WSGI_APPLICATION = "rollbook.wsgi.application"
AUTH_USER_MODEL = "tenants.User"
TIME_ZONE = "UTC"
USE_I18N = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": env.str("ROLLBOOK_LOG_LEVEL", "WARNING")},
    # Refusals are in the audit trail, and their paths can hold users' text.
    "loggers": {"django": {"handlers": [], "level": "ERROR"}},
}
