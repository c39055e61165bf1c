"""The opaque ids that leave the server. Rows link to each other by bigint keys, which never do.

Every request gets one too, which its answer, its versions and its audit events all carry.
"""

import secrets
import time
from collections.abc import Callable
from itertools import product

from django.http import HttpRequest, HttpResponseBase

# Each ten bits in base 32, which takes a third of the time that `base64.b32hexencode` does.
_PAIRS = ["".join(pair) for pair in product("0123456789abcdefghijklmnopqrstuv", repeat=2)]


def new_id(prefix: str) -> str:
    """An id such as `mem_06fm2k…`. It begins with the time, so that new ids land on the same index pages."""
    bits = time.time_ns() // 1_000_000 << 72 | int.from_bytes(secrets.token_bytes(9))
    return f"{prefix}_{''.join([_PAIRS[bits >> shift & 1023] for shift in range(110, -1, -10)])}"


View = Callable[[HttpRequest], HttpResponseBase]


def request_id(request: HttpRequest) -> str:
    """A caller's own `X-Request-Id` is never used: it would put users' text into the audit trail."""
    return str(request.META.get("rollbook.request_id") or request.META.setdefault("rollbook.request_id", new_id("req")))


def request_id_middleware(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        response["X-Request-Id"] = request_id(request)
        return response

    return middleware
