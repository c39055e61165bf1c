"""The opaque ids that leave the server. Rows link to each other by bigint keys, which never do.

Every request gets one too, which its answer, its versions and its audit events all carry.
"""

import base64
import secrets
import time
from collections.abc import Callable

from django.http import HttpRequest, HttpResponseBase


def new_id(prefix: str) -> str:
    """An id such as `mem_06fm2k…`. It begins with the time, so that new ids land on the same index pages."""
    moment = (time.time_ns() // 1_000_000).to_bytes(6, "big")
    return f"{prefix}_{base64.b32hexencode(moment + secrets.token_bytes(9)).decode().lower()}"


View = Callable[[HttpRequest], HttpResponseBase]


def request_id(request: HttpRequest) -> str:
    """A caller's own `X-Request-Id` is never used: it would put users' text into the audit trail."""
    return str(request.META.setdefault("rollbook.request_id", new_id("req")))


def request_id_middleware(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        response["X-Request-Id"] = request_id(request)
        return response

    return middleware
