"""Probes for a load balancer or an orchestrator, and what a page answers when it fails."""

import sys
from http import HTTPStatus

from django.db import Error, InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views.defaults import server_error

from rollbook_core.api.problems import problem_response
from rollbook_core.base.errors import RETRY_AFTER_SECONDS, Unavailable
from rollbook_core.tenants.models import Tenant


def alive(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"status": "ok"})


def ready(request: HttpRequest) -> JsonResponse:
    """Only PostgreSQL decides: without Valkey or a worker, reads and writes still succeed."""
    try:
        Tenant.objects.exists()
    except Error:
        return problem_response(Unavailable("The database does not answer, or is not migrated."))
    return JsonResponse({"status": "ok"})


def failed(request: HttpRequest) -> HttpResponse:
    """Django calls this while it handles the exception. The page gets no request, whose session is in the database."""
    if not isinstance(sys.exception(), OperationalError | InterfaceError | Unavailable):
        return server_error(request)
    headers = {"Retry-After": str(RETRY_AFTER_SECONDS)}
    return HttpResponse(render_to_string("503.html"), status=HTTPStatus.SERVICE_UNAVAILABLE, headers=headers)
