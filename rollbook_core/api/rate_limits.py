"""How many requests a key may make. Only the first refusal of a flood reaches the audit trail."""

import math
from typing import cast

from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from rollbook_core.api.authentication import KEY_USED, Caller
from rollbook_core.audit.trail import record_refusal
from rollbook_core.base.counting import count
from rollbook_core.base.errors import RateLimited
from rollbook_core.base.limits import limits

COUNTED = "rollbook.counted"


class KeyThrottle(BaseThrottle):
    """A narrowed key counts against the key that it stems from, or minting keys would lift the limit."""

    def allow_request(self, request: Request, view: object) -> bool:
        caller, most = cast(Caller | None, request.auth), limits().requests_per_minute
        # An MCP call passes through a second view, with a copy of the first request's META.
        if caller is None or not most or COUNTED in request.META:
            return True
        request.META[COUNTED] = True
        window = count(f"requests:{caller.api_key.id}", most)
        if window.count <= most:
            return True
        seconds = max(1, math.ceil(window.seconds_left))
        problem = RateLimited(
            f"A key makes at most {most:,} requests a minute, with those narrowed from it. "
            f"Try again in {seconds} s, or send memories in batches.",
            extra={"retry_after": seconds},
            target=caller.api_key.public_id,
        )
        if window.count - window.added <= most:
            record_refusal(caller.actor, KEY_USED, problem)
        raise problem
