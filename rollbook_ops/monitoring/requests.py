"""A line and a count for each request. Both name its route, since a path holds scopes, keys and tokens."""

import json
import logging
import time
from http import HTTPMethod
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from structlog.contextvars import bind_contextvars, reset_contextvars

from rollbook_core.api.problems import CONTENT_TYPE
from rollbook_core.base.ids import View, request_id
from rollbook_ops.monitoring.lines import log_directly
from rollbook_ops.monitoring.metrics import count_request

METHODS = frozenset(method.value for method in HTTPMethod)
STATIC = "static"
ROUTINE = frozenset({"/healthz", "/readyz", "/metrics", STATIC})

# Operators filter by this name, which the manual shows.
logger = logging.getLogger("rollbook.monitoring.requests")


def monitoring_middleware(get_response: View) -> View:
    counting = bool(settings.METRICS_TOKEN)

    def middleware(request: HttpRequest) -> HttpResponseBase:
        started = time.perf_counter()
        name = request_id(request)
        bound = bind_contextvars(request_id=name)
        try:
            response = get_response(request)
            seconds, status = time.perf_counter() - started, response.status_code
            method, route = request.method if request.method in METHODS else "other", _route(request)
            if counting:
                count_request(method, route, status, seconds)
            level = logging.ERROR if status >= 500 else logging.DEBUG if route in ROUTINE else logging.INFO
            if logger.isEnabledFor(level):
                fields = {
                    "request_id": name,
                    "method": method,
                    "route": route,
                    "status": status,
                    "ms": round(seconds * 1000, 1),
                }
                log_directly(logger, level, "request", fields | _who(request) | _refusal(response))
            return response
        finally:
            reset_contextvars(**bound)

    return middleware


def _route(request: HttpRequest) -> str:
    if request.resolver_match:
        return "/" + request.resolver_match.route.removeprefix("^")
    return STATIC if request.path.startswith(settings.STATIC_URL) else "unmatched"


def _who(request: HttpRequest) -> dict[str, Any]:
    """Numbers, since tenants and agents are named by users. A route leaves its caller in `auth`; a page, its actor."""
    actor = getattr(getattr(request, "auth", request), "actor", None)
    return {"tenant": actor.tenant.id, "actor": actor.identity.id} if actor else {}


def _refusal(response: HttpResponseBase) -> dict[str, Any]:
    if (
        response.status_code >= 400
        and isinstance(response, HttpResponse)
        and response.get("Content-Type") == CONTENT_TYPE
    ):
        return {"code": json.loads(response.content)["code"]}
    return {}
