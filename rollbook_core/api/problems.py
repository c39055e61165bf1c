"""The one place where a failed API request becomes `application/problem+json`, and a refusal is audited."""

import logging
from collections.abc import Iterator
from http import HTTPStatus
from itertools import islice
from typing import Any

from django.core.exceptions import SuspiciousOperation
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, JsonResponse, UnreadablePostError
from django.views.decorators.csrf import csrf_exempt
from psycopg.errors import LockNotAvailable
from rest_framework.exceptions import APIException, UnsupportedMediaType, ValidationError
from rest_framework.settings import api_settings

from rollbook_core.audit.trail import record_refusal
from rollbook_core.base.bodies import size_refusal
from rollbook_core.base.errors import RETRY_AFTER_SECONDS, Invalid, NotFound, Problem, RateLimited, Unavailable
from rollbook_core.base.ids import request_id

CONTENT_TYPE = "application/problem+json"
MOST_FIELDS_NAMED = 100
MESSAGE_CHARACTERS = 2_000

logger = logging.getLogger(__name__)


def handle_exception(error: Exception, context: dict[str, Any]) -> JsonResponse:
    problem = _as_problem(error, context["request"])
    refused = getattr(context["view"], "attempt", None)
    if refused is not None and problem.status < 500:
        try:
            record_refusal(refused.actor, refused.action, problem)
        except Exception as second:
            problem = _as_problem(second, context["request"])
    return problem_response(problem)


def problem_response(problem: Problem) -> JsonResponse:
    body = {
        "title": HTTPStatus(problem.status).phrase,
        "status": problem.status,
        "code": problem.code,
        "detail": _shortened(problem.detail),
        "errors": {
            _shortened(field): [_shortened(message) for message in messages]
            for field, messages in islice(problem.errors.items(), MOST_FIELDS_NAMED)
        },
        **problem.extra,
    }
    response = JsonResponse(body, status=problem.status, content_type=CONTENT_TYPE)
    if problem.status == HTTPStatus.UNAUTHORIZED:
        response["WWW-Authenticate"] = "Bearer"
    if isinstance(problem, RateLimited):
        response["Retry-After"] = str(problem.extra["retry_after"])
    if problem.status == HTTPStatus.SERVICE_UNAVAILABLE:
        response["Retry-After"] = str(RETRY_AFTER_SECONDS)
    return response


@csrf_exempt
def unknown_route(request: HttpRequest) -> JsonResponse:
    return problem_response(NotFound("There is no such route. Routes have no trailing slash; /api/v1/docs lists them."))


def _shortened(message: str) -> str:
    """A message may quote what was sent, however long. Its cause and its fix stand at its ends."""
    half = MESSAGE_CHARACTERS // 2
    return message if len(message) <= MESSAGE_CHARACTERS else f"{message[:half]}…{message[-half:]}"


def _as_problem(error: Exception, request: HttpRequest) -> Problem:
    if isinstance(error, Problem):
        return error
    if isinstance(error, ValidationError):
        errors = dict(_by_field(error.detail, ()))
        field, messages = next(iter(errors.items()))
        return Invalid(f"{field}: {messages[0]}", errors=errors)
    if isinstance(error, APIException):
        fix = " Send JSON with `Content-Type: application/json`." if isinstance(error, UnsupportedMediaType) else ""
        problem = Problem(f"{error.detail}{fix}", code=error.default_code)
        problem.status = error.status_code
        return problem
    if too_large := size_refusal(error):
        return too_large
    if isinstance(error, UnreadablePostError):
        return Invalid("The body was cut off, or its chunks are malformed. Send it again.")
    if isinstance(error, SuspiciousOperation):
        return Invalid(str(error))
    if isinstance(error.__cause__, LockNotAvailable):
        return Unavailable("Another change is holding what this one needs. Try again shortly.", code="busy")
    logger.exception("Request %s failed.", request_id(request))
    if isinstance(error, OperationalError | InterfaceError):
        return Unavailable("The database is not available at the moment. Try again shortly.")
    problem = Problem(f"The server met an error. Its log names it under {request_id(request)}.", code="server_error")
    problem.status = HTTPStatus.INTERNAL_SERVER_ERROR
    return problem


def _by_field(detail: Any, path: tuple[str, ...]) -> Iterator[tuple[str, list[str]]]:
    """Flatten DRF's nested errors to paths such as `memories.3.content`."""
    if isinstance(detail, list) and detail and all(isinstance(message, str) for message in detail):
        yield ".".join(path) or "body", [str(message) for message in detail]
        return
    for key, inner in detail.items() if isinstance(detail, dict) else enumerate(detail):
        yield from _by_field(inner, path if key == api_settings.NON_FIELD_ERRORS_KEY else (*path, str(key)))
