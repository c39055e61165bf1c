from django.db.models import QuerySet

from rollbook_core.base.errors import NotFound
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Agent


def agents(actor: Actor) -> QuerySet[Agent]:
    actor.require_admin()
    return Agent.objects.select_related("identity").prefetch_related("keys")


def access_agent(actor: Actor, name: str, *, lock: bool = False) -> Agent:
    named = agents(actor).filter(identity__name=name)
    agent = (named.select_for_update(of=["self"], no_key=True) if lock else named).first()
    if agent is None:
        raise NotFound("There is no agent with this name.")
    return agent
