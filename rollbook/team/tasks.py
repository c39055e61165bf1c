"""What the apps below need done to agents."""

from collections.abc import Sequence

from knowledge_app.services.grants import grant_writer
from rollbook.team.services.agents import AgentSettings, update_agent
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Agent


@grant_writer
def write_collection_grants(actor: Actor, agent: Agent, collections: Sequence[str]) -> None:
    update_agent(actor=actor, name=agent.name, settings=AgentSettings(collections=collections))
