"""The apps, the secrets and the limits."""

from dataclasses import fields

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

ALLOWED_PRIVATE_HOSTS = env.list("ROLLBOOK_ALLOWED_PRIVATE_HOSTS", default=[])

# 0 lifts the rate limit. As any other limit, it would refuse everything.
_read = {f.name: env.positive for f in fields(Limits)} | {"requests_per_minute": env.int}
LIMITS = Limits(**{f.name: _read[f.name](f"ROLLBOOK_LIMIT_{f.name.upper()}", f.default) for f in fields(Limits)})
DATA_UPLOAD_MAX_MEMORY_SIZE = LIMITS.body_bytes
# The form of the largest entity type has nine inputs for each of 300 fields.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000
RECEIPT_RETENTION_DAYS = env.int("ROLLBOOK_RECEIPT_RETENTION_DAYS", 90)

INSTALLED_APPS = [
    "rollbook.team",
    "rollbook.providers",
    "rollbook.governance",
    "rollbook.doctor",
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

SILENCED_SYSTEM_CHECKS = [
    "auth.W004",  # Email addresses are not unique, and the sign-in backend expects it.
    "security.W021",  # Only a domain's owner can ask browsers to preload HSTS for it, and it is hard to take back.
]
