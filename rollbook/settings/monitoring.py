"""Logs and metrics."""

import logging
import os

from django.core.exceptions import ImproperlyConfigured

from rollbook.settings.core import DEBUG
from rollbook_ops.environment import env

OWN_PACKAGES = (
    "rollbook",
    "rollbook_ops",
    "dashboard_app",
    "context_app",
    "governance_app",
    "team_app",
    "memory_app",
    "entities_app",
    "knowledge_app",
    "rollbook_core",
)

_name = env.choice("ROLLBOOK_LOG_LEVEL", ["debug", "info", "warning", "error", "critical"], "warning")
_level = logging.getLevelNamesMapping()[_name.upper()]
_form = env.choice("ROLLBOOK_LOG_FORMAT", ["json", "text"], "text" if os.isatty(2) else "json")

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "filters": {"crashes": {"()": "django.utils.log.CallbackFilter", "callback": lambda record: record.exc_info}},
    "handlers": {"console": {"()": "rollbook_ops.monitoring.lines.LineHandler", "form": _form, "reveal": DEBUG}},
    "root": {"handlers": ["console"], "level": max(_level, logging.WARNING)},
    "loggers": {
        **{package: {"level": _level} for package in OWN_PACKAGES},
        "django": {"handlers": [], "level": "NOTSET"},
        # Each request has a line of ours, with its status.
        "django.request": {"level": max(_level, logging.ERROR), "filters": ["crashes"]},
        # That line also tells of a 400 for a wrong host name, which is no fault of the server's: the doctor sends one.
        "django.security.DisallowedHost": {"level": logging.CRITICAL},
    },
}

METRICS_TOKEN = env.str("ROLLBOOK_METRICS_TOKEN", "").strip()
if METRICS_TOKEN and not (len(METRICS_TOKEN) >= 16 and METRICS_TOKEN.isascii() and METRICS_TOKEN.isprintable()):
    raise ImproperlyConfigured(
        "ROLLBOOK_METRICS_TOKEN must have 16 or more ASCII characters: make one with `openssl rand -hex 32`."
    )
