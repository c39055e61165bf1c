"""How many requests a key may make, and how many of a flood's refusals reach the audit trail."""

import math
from typing import TYPE_CHECKING, cast

from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from rollbook_core.audit.trail import record_refusal
from rollbook_core.base.counting import count
from rollbook_core.base.errors import Problem, RateLimited
from rollbook_core.base.limits import limits
from rollbook_core.tenants.actors import Actor

if TYPE_CHECKING:
    from rollbook_core.api.authentication import Caller

ACTION = "key.used"
AUDITED_USES_OF_A_DEAD_KEY = 10
COUNTED = "rollbook.counted"


class KeyThrottle(BaseThrottle):
    """A narrowed key counts against the key that it stems from, or minting keys would lift the limit."""

    def allow_request(self, request: Request, view: object) -> bool:
        caller, most = cast("Caller | None", request.auth), limits().requests_per_minute
        # An MCP call passes through a second view, with a copy of the first request's META.
        if caller is None or not most or COUNTED in request.META:
            return True
        request.META[COUNTED] = True
        tally = count(f"requests:{caller.api_key.id}")
        if tally.count <= most:
            return True
        seconds = max(1, math.ceil(tally.seconds_left))
        problem = RateLimited(
            f"A key makes at most {most:,} requests a minute, with those narrowed from it. "
            f"Try again in {seconds} s, or send memories in batches.",
            extra={"retry_after": seconds},
            target=caller.api_key.public_id,
        )
        if tally.count == most + 1:
            record_refusal(caller.actor, ACTION, problem)
        raise problem


def record_dead_key(actor: Actor, problem: Problem) -> None:
    """A revoked or expired key never reaches the throttle, and an agent that holds one may retry without end."""
    if count(f"dead:{actor.tenant.id}:{problem.target}").count <= AUDITED_USES_OF_A_DEAD_KEY:
        record_refusal(actor, ACTION, problem)
