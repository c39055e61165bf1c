"""The apps, the secrets, and the limits on requests and on reading documents."""

from dataclasses import fields
from pathlib import Path

import django_stubs_ext

import rollbook_core
from rollbook_core.base.keys import Purpose
from rollbook_core.base.limits import MB, Limits
from rollbook_ops.environment import env, home
from rollbook_ops.keys import keys_for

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
    "rollbook_ops.doctor",
    "dashboard_app",
    "context_app",
    "governance_app",
    "notify_app",
    "team_app",
    "memory_app",
    "entities_app",
    "knowledge_app",
    "rollbook_core.providers.admin",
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
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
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
LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("vi", "Tiếng Việt"), ("zh-hans", "简体中文")]
LANGUAGE_COOKIE_NAME = "rollbook_language"
LOCALE_PATHS = [Path(rollbook_core.__path__[0], "pages", "locale")]
FORMAT_MODULE_PATH = "rollbook_core.pages.formats"

SILENCED_SYSTEM_CHECKS = [
    "auth.W004",  # Email addresses are not unique, and the sign-in backend expects it.
    "security.W021",  # Only a domain's owner can ask browsers to preload HSTS for it, and it is hard to take back.
]


PARSE_SECONDS = env.positive("ROLLBOOK_PARSE_SECONDS", 900)
PARSE_MEMORY_BYTES = env.positive("ROLLBOOK_PARSE_MEMORY_MB", 1_000) * MB
OCR = env.bool("ROLLBOOK_OCR", True)
# Installing programs lies above the core, which reads the files.
FIND_OCR = "rollbook_ops.embedded.tesseract.find_ocr"
FETCH_SECONDS = env.positive("ROLLBOOK_FETCH_SECONDS", 60)
CHUNK_TOKENS = env.positive("ROLLBOOK_CHUNK_TOKENS", 256)

FILE_UPLOAD_HANDLERS = [
    "django.core.files.uploadhandler.MemoryFileUploadHandler",
    "knowledge_app.files.CappedUploadHandler",
]

TOKENIZERS = env.dict("ROLLBOOK_TOKENIZERS", default={})
