"""An agent's keys. A new one is in the answer that made it, and nowhere else: a redirect would have to store it."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.http import HttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django_htmx.http import reswap, retarget
from django_stubs_ext import StrOrPromise

from rollbook_core.base.errors import Invalid
from rollbook_core.pages.access import POST, PageRequest, page
from rollbook_core.pages.responses import go_to, show, snippet
from rollbook_core.tenants.actors import agent_actor
from rollbook_core.tenants.models import Agent, Role
from team_app.selectors import agent_with_id
from team_app.services.agents import NewKey, create_key, revoke_key, rotate_key

LIFETIMES: dict[str, StrOrPromise] = {
    "0": gettext_lazy("Never expires"),
    "168": gettext_lazy("Expires in 7 days"),
    "720": gettext_lazy("Expires in 30 days"),
    "2160": gettext_lazy("Expires in 90 days"),
    "8760": gettext_lazy("Expires in a year"),
}
OVERLAPS: dict[str, StrOrPromise] = {
    "0": gettext_lazy("At once"),
    "1": gettext_lazy("In an hour"),
    "24": gettext_lazy("In a day"),
    "168": gettext_lazy("In a week"),
}
DEAD_KEYS_SHOWN = 20


@page(Role.ADMIN, "agent.read")
def key_list(request: PageRequest, id: str) -> HttpResponse:
    return _show_keys(request, id, None)


@page(Role.ADMIN, "key.created", methods=POST)
def create(request: PageRequest, id: str) -> HttpResponse:
    lifetime = _hours(request, LIFETIMES)
    expires_at = timezone.now() + lifetime if lifetime else None
    new = create_key(actor=request.actor, name=named_agent(request, id).name, expires_at=expires_at)
    return _show_keys(request, id, new)


@page(Role.ADMIN, "key.rotated", methods=POST)
def rotate(request: PageRequest, id: str, key: str) -> HttpResponse:
    name = named_agent(request, id).name
    new = rotate_key(actor=request.actor, name=name, key_id=key, overlap=_hours(request, OVERLAPS))
    return _show_keys(request, id, new)


@page(Role.ADMIN, "key.revoked", methods=POST)
def revoke(request: PageRequest, id: str, key: str) -> HttpResponse:
    revoke_key(actor=request.actor, name=named_agent(request, id).name, key_id=key)
    return go_to(request, "agent-keys", id, toast=_("The key no longer works."))


def named_agent(request: PageRequest, agent_id: str) -> Agent:
    with request.actor.transaction():
        return agent_with_id(request.actor, agent_id)


def shown_once(new: NewKey) -> dict[str, Any]:
    check = f"curl {settings.BASE_URL}/api/v1/me -H 'Authorization: Bearer {new.secret}'"
    if agent_actor(new.key.agent.tenant, new.key.agent, "").home_scope:
        check = snippet("with_curl.sh").replace("YOUR_API_KEY", new.secret)
    return {"secret": new.secret, "check": check}


def _hours(request: PageRequest, choices: dict[str, StrOrPromise]) -> timedelta:
    hours = request.POST.get("hours", "0")
    if hours not in choices:
        raise Invalid("Choose one of the times in the list.")
    return timedelta(hours=int(hours))


def _show_keys(request: PageRequest, agent_id: str, new: NewKey | None) -> HttpResponse:
    agent = named_agent(request, agent_id)
    keys = sorted(agent.keys.all(), key=lambda key: -key.id)
    context = {
        "agent": agent,
        "keys": [key for key in keys if key.works] + [key for key in keys if not key.works][:DEAD_KEYS_SHOWN],
        "lifetimes": LIFETIMES.items(),
        "overlaps": OVERLAPS.items(),
        **(shown_once(new) if new else {}),
    }
    if new and request.htmx:
        return reswap(retarget(show(request, "team/agent_keys.html#keys", context), "#keys"), "outerHTML")
    return show(request, "team/agent_keys.html", context)
