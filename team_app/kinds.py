"""The team's kinds of data: who acts in a tenant, and with what keys."""

from collections.abc import Collection, Iterator
from typing import Any

from rollbook_core.base.errors import Invalid
from rollbook_core.base.text import clean_name
from rollbook_core.kinds import DataKind, Naming, register
from rollbook_core.kinds.erasing import Review, among, strike_rows
from rollbook_core.kinds.marks import Marks
from rollbook_core.kinds.tables import SECRET, VERSION, Table, require_clean
from rollbook_core.tenants.actors import Actor, agent_actor
from rollbook_core.tenants.models import Agent, ApiKey, Identity, Member
from rollbook_core.tenants.scopes import clean_scope
from team_app.models import AgentVersion, Invitation, LoginLink
from team_app.selectors import list_agents, list_members
from team_app.services.accounts import vouched_account

_BY_HAND = "Access is changed back by hand."


def _save_identities(identities: list[Identity]) -> None:
    """The tenant has its system identity already."""
    system = (Identity.SYSTEM_NAME, Identity.Kind.SYSTEM)
    for identity in identities:
        if identity.kind == Identity.Kind.AGENT:
            require_clean(identity.name, clean_name(identity.name, without="/@"))
    Identity.objects.bulk_create(each for each in identities if (each.name, each.kind) != system)


def _save_members(members: list[Member]) -> None:
    for member in members:
        _require_kind(member.identity, Identity.Kind.MEMBER)
        member.user = vouched_account(member.identity.name)
    Member.objects.bulk_create(members)


def _save_agents(agents: list[Agent]) -> None:
    for agent in agents:
        _require_kind(agent.identity, Identity.Kind.AGENT)
        for path in agent_actor(agent.tenant, agent, "").grants.readable:
            require_clean(path, clean_scope(path))
    Agent.objects.bulk_create(agents)


def _require_kind(identity: Identity, kind: Identity.Kind) -> None:
    if identity.kind != kind:
        raise Invalid(f"The identity {identity.name} is not of the kind {kind}.")


def _agents_text(ids: Collection[str] | None) -> Iterator[tuple[str, Any]]:
    for id, scopes, description in among(Agent.objects.all(), ids).values_list("public_id", "scopes", "description"):
        yield id, [[grant["path"] for grant in scopes], description]


def _strike_agent(actor: Actor, id: str, marks: Marks) -> None:
    """Its present grants stay, since only an admin decides what it may reach."""
    strike_rows(Agent.objects.filter(public_id=id), marks, "description")
    strike_rows(AgentVersion.objects.filter(agent__public_id=id), marks, "reason", state=("description", "scopes"))


register(
    DataKind(
        name="identity",
        model=Identity,
        tables=[Table("identities", Identity, "name kind", save=_save_identities, key=("name",))],
        undo=_BY_HAND,
        eraser="The trail names it.",
    ),
    DataKind(
        name="member",
        model=Member,
        visible=list_members,
        naming=Naming("identity__name", "members", ()),
        tables=[
            Table(
                "members",
                Member,
                "public_id identity role created_at",
                {"user": "Found by the address."},
                save=_save_members,
            )
        ],
        left_out={LoginLink: SECRET, Invitation: SECRET},
        undo=_BY_HAND,
        eraser="An admin removes a member.",
    ),
    DataKind(
        name="agent",
        model=Agent,
        visible=list_agents,
        naming=Naming("identity__name", "agent"),
        users_text=_agents_text,
        review=Review(strike=_strike_agent),
        tables=[
            Table(
                "agents",
                Agent,
                "public_id identity description admin scopes entity_types collections disabled_at version created_at",
                save=_save_agents,
            ),
            Table("agent_versions", AgentVersion, f"agent {VERSION}"),
        ],
        undo=_BY_HAND,
        eraser="One that names the subject is reported, for an admin to change.",
    ),
    DataKind(
        name="api_key",
        model=ApiKey,
        visible=lambda actor: ApiKey.objects.filter(agent__in=list_agents(actor)),
        naming=Naming("agent__identity__name", "agent-keys", ("agent__public_id",)),
        left_out={ApiKey: SECRET},
        undo=_BY_HAND,
        eraser="It is a hash.",
    ),
    place=10,
)
