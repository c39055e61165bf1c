"""Agents, their grants and their API keys."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone

from rollbook_core.audit.trail import NO_CAUSE, Change, new_version, record, require_version
from rollbook_core.base.errors import Conflict, Invalid, NotFound
from rollbook_core.base.text import clean_name
from rollbook_core.tenants.actors import Actor, own_scope
from rollbook_core.tenants.grants import ACCESSES, EVERY_TYPE, EXCEPTIONS, WRITE, Grants, ScopeGrant, TypeGrant
from rollbook_core.tenants.models import Agent, ApiKey, Identity
from rollbook_core.tenants.scopes import SHARED, clean_scope
from rollbook_core.tenants.tokens import digest, lookup_part, new_api_key
from team_app.models import AgentVersion
from team_app.selectors import access_agent

DESCRIPTION_CHARACTERS = 2_000


@dataclass(frozen=True)
class AgentSettings:
    """What None leaves out takes its default on a new agent, and stays as it is on an existing one."""

    description: str | None = None
    admin: bool | None = None
    scopes: Sequence[ScopeGrant] | None = None
    entity_types: Sequence[TypeGrant] | None = None
    collections: Sequence[str] | None = None
    disabled: bool | None = None


@dataclass(frozen=True)
class NewKey:
    key: ApiKey
    secret: str


def create_agent(*, actor: Actor, name: str, settings: AgentSettings) -> NewKey:
    """Make an agent with its first key. A name is never used twice, so history cannot be misread."""
    actor.require_admin()
    name = clean_name(name, without="/@")
    with actor.transaction():
        identity, is_new = Identity.objects.get_or_create(name=name, defaults={"kind": Identity.Kind.AGENT})
        if not is_new:
            message = f"The name {name} is taken, and names are never reused. Choose another."
            raise Conflict(message, code="name_taken", errors={"name": [message]})
        agent = Agent(
            identity=identity,
            scopes=[asdict(ScopeGrant(path, WRITE)) for path in (own_scope(name), SHARED)],
            entity_types=[asdict(TypeGrant(EVERY_TYPE, WRITE))],
        )
        apply_settings(agent, settings)
        _save(actor, agent, "agent.created", [])
        return _issue_key(actor, agent, None)


def update_agent(*, actor: Actor, name: str, settings: AgentSettings, if_match: int | None = None) -> Agent:
    with actor.transaction():
        agent = access_agent(actor, name, lock=True)
        require_version(agent.version, if_match, target=agent.public_id)
        before = _state(agent)
        apply_settings(agent, settings)
        if agent.identity == actor.identity and (agent.disabled_at or not agent.admin):
            raise Conflict(
                "An admin agent cannot disable or demote itself, since that could lock the tenant out. "
                "Do it as another admin.",
                target=agent.public_id,
            )
        if changed := [field for field, value in _state(agent).items() if value != before[field]]:
            agent.version += 1
            disabling = "disabled" in changed and agent.disabled_at
            _save(actor, agent, "agent.disabled" if disabling else "agent.updated", changed)
        return agent


def disable_agent(*, actor: Actor, name: str, if_match: int | None = None) -> Agent:
    """Its keys stop working. What it wrote stays, under its name."""
    return update_agent(actor=actor, name=name, settings=AgentSettings(disabled=True), if_match=if_match)


def create_key(*, actor: Actor, name: str, expires_at: datetime | None = None) -> NewKey:
    with actor.transaction():
        agent = access_agent(actor, name)
        if agent.disabled_at:
            raise Conflict("This agent is disabled. Enable it before you give it a key.", target=agent.public_id)
        if expires_at and expires_at <= timezone.now():
            raise Invalid.field("expires_at", "This time has passed. Give one in the future.")
        return _issue_key(actor, agent, expires_at)


def revoke_key(*, actor: Actor, name: str, key_id: str) -> None:
    with actor.transaction():
        keys = ApiKey.objects.filter(agent=access_agent(actor, name), public_id=key_id)
        if keys.filter(revoked_at=None).update(revoked_at=timezone.now()):
            record(actor, Change("key.revoked", key_id))
        elif not keys.exists():
            raise NotFound("This agent has no key with this id.")


def rotate_key(*, actor: Actor, name: str, key_id: str, overlap: timedelta = timedelta()) -> NewKey:
    """Replace a key with one that lives as long. The old one works for `overlap` more, so programs can switch."""
    with actor.transaction():
        keys = ApiKey.objects.filter(agent=access_agent(actor, name), public_id=key_id)
        old = keys.select_for_update(no_key=True).first()
        if old is None:
            raise NotFound("This agent has no key with this id.")
        if not old.works:
            raise Conflict("This key no longer works, so there is nothing to rotate. Create a key.", target=key_id)
        now = timezone.now()
        lifetime = (old.expires_at or old.created_at) - old.created_at if old.lifetime is None else old.lifetime
        new = create_key(actor=actor, name=name, expires_at=now + lifetime if lifetime else None)
        if overlap:
            keys.update(expires_at=min(now + overlap, old.expires_at or now + overlap), lifetime=lifetime)
        else:
            keys.update(revoked_at=now)
        record(actor, Change("key.rotated", key_id))
        return new


def _issue_key(actor: Actor, agent: Agent, expires_at: datetime | None) -> NewKey:
    secret = new_api_key()
    key = ApiKey.objects.create(agent=agent, lookup=lookup_part(secret), digest=digest(secret), expires_at=expires_at)
    record(actor, Change("key.created", key.public_id))
    return NewKey(key, secret)


def require_known_access(scopes: Sequence[ScopeGrant], entity_types: Sequence[TypeGrant]) -> None:
    for field, grants in (("scopes", scopes), ("entity_types", entity_types)):
        if any(grant.access not in ACCESSES for grant in grants):
            raise Invalid.field(field, f"Access is one of: {', '.join(ACCESSES)}.")


def apply_settings(agent: Agent, settings: AgentSettings) -> None:
    """Check the settings and put them on the agent, without saving it."""
    require_known_access(settings.scopes or (), settings.entity_types or ())
    if settings.description is not None:
        agent.description = settings.description
    if settings.admin is not None:
        agent.admin = settings.admin
    if settings.scopes is not None:
        agent.scopes = [{"path": clean_scope(g.path, field="scopes"), "access": g.access} for g in settings.scopes]
    if settings.entity_types is not None:
        agent.entity_types = [
            {"type": clean_name(g.type, field="entity_types"), "access": g.access} for g in settings.entity_types
        ]
    if settings.collections is not None:
        agent.collections = [clean_name(name, field="collections") for name in settings.collections]
    if settings.disabled is not None:
        agent.disabled_at = (agent.disabled_at or timezone.now()) if settings.disabled else None
    for grant in Grants.from_json(agent.scopes, agent.entity_types, ()).without_effect():
        if grant.access in EXCEPTIONS:
            field, name = ("scopes", grant.path) if isinstance(grant, ScopeGrant) else ("entity_types", grant.type)
            raise Invalid.field(field, f"The exception for {name} would take nothing away. Remove it.")


def _state(agent: Agent) -> dict[str, Any]:
    fields = ("description", "admin", "scopes", "entity_types", "collections", "disabled")
    return {field: getattr(agent, field) for field in fields}


def _save(actor: Actor, agent: Agent, action: str, changed: list[str]) -> None:
    agent.save()
    new_version(
        AgentVersion,
        actor,
        NO_CAUSE,
        agent=agent,
        version=agent.version,
        action=action,
        state=_state(agent),
        fields=changed,
    ).save()
    record(actor, Change(action, agent.public_id, agent.version, changed))
