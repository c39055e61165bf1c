"""What the playground's tabs share: running as an agent, and the request written out for a shell."""

import json
import shlex
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from django.conf import settings
from django.db.models import QuerySet

from rollbook_core.audit.trail import Change, record
from rollbook_core.base.errors import Forbidden, NotFound
from rollbook_core.pages.access import PageRequest
from rollbook_core.tenants.actors import Actor, agent_actor
from rollbook_core.tenants.models import Agent


def as_curl(route: str, body: Mapping[str, Any]) -> str:
    """The POST of `body` to a route below /api/v1/. The key comes from the reader's environment."""
    return " \\\n  ".join(
        [
            "curl",
            shlex.quote(f"{settings.BASE_URL}/api/v1/{route}"),
            '-H "Authorization: Bearer $ROLLBOOK_API_KEY"',
            "-H 'Content-Type: application/json'",
            f"-d {shlex.quote(json.dumps(body, ensure_ascii=False))}",
        ]
    )


def playable_agents(request: PageRequest) -> QuerySet[Agent]:
    """An admin may run the playground as any agent, which `?agent=` names and `playground/asker.html` offers."""
    agents = Agent.objects.select_related("identity").order_by("identity__name")
    return agents if request.actor.admin else agents.none()


def asker(request: PageRequest) -> Actor:
    """Whose grants a read uses. Its receipt names the member either way, and an event of that request the agent."""
    member, name = request.actor, request.GET.get("agent")
    if not name:
        return member
    if not member.admin:
        raise Forbidden("Only an admin can run the playground as an agent.")
    with member.transaction():
        agent = playable_agents(request).filter(identity__name=name).first()
        if agent is None:
            raise NotFound("There is no agent with this name.")
        record(member, Change("agent.played", agent.public_id))
    return replace(agent_actor(member.tenant, agent, member.request_id), played_by=member.identity)
