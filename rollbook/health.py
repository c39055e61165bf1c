"""Probes for a load balancer or an orchestrator."""

from django.db import Error
from django.http import HttpRequest, JsonResponse

from rollbook_core.api.problems import problem_response
from rollbook_core.base.errors import Unavailable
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
