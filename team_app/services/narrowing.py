"""Short-lived keys that an agent mints for itself, to pin one conversation to one customer."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import timedelta

from django.utils import timezone

from entities_app.selectors.records import find_records, no_such_record, records_by_public_id
from knowledge_app.selectors import access_collections
from rollbook_core.api.models import NarrowedKey, live_narrowed_keys
from rollbook_core.audit.trail import Change, record
from rollbook_core.base.errors import Forbidden, Invalid, NotFound
from rollbook_core.base.limits import limits
from rollbook_core.base.text import clean_name
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.grants import NONE, READ, WRITE, Grants, ScopeGrant, TypeGrant
from rollbook_core.tenants.models import ApiKey
from rollbook_core.tenants.scopes import clean_scope
from rollbook_core.tenants.tokens import digest, new_narrowed_key

LONGEST_LIFE = timedelta(days=7)
MOST_GRANTS = 100
MOST_GENERATIONS = 5
ONLY_NARROWER = "A key can be narrowed, never widened."


@dataclass(frozen=True)
class NarrowedKeyRequest:
    scopes: Sequence[ScopeGrant | str]
    """A bare path takes the access that the actor has there."""
    ttl_seconds: int
    entities: Sequence[str] = ()
    entity_types: Sequence[TypeGrant] | None = None
    """None keeps the actor's own."""
    collections: Sequence[str] = ()


@dataclass(frozen=True)
class Minted:
    key: NarrowedKey
    secret: str


def mint_key(*, actor: Actor, api_key: ApiKey, narrowing: NarrowedKeyRequest) -> Minted:
    """`api_key` is the agent's own key, from which the actor's stems."""
    if not 0 < narrowing.ttl_seconds <= LONGEST_LIFE.total_seconds():
        raise Invalid.field("ttl_seconds", f"Give 1 to {LONGEST_LIFE.total_seconds():,.0f} seconds.")
    for field in ("scopes", "entity_types", "collections"):
        if len(getattr(narrowing, field) or ()) > MOST_GRANTS:
            raise Invalid.field(field, f"Give at most {MOST_GRANTS}.")
    secret = new_narrowed_key(api_key.lookup)
    with actor.transaction():
        key = NarrowedKey(
            api_key=api_key,
            digest=digest(secret),
            scopes=[asdict(_scope(actor.grants, each)) for each in narrowing.scopes],
            entity_types=[asdict(each) for each in _types(actor.grants, narrowing.entity_types)],
            collections=_collections(actor, narrowing.collections),
            records=_records(actor, narrowing.entities),
            expires_at=timezone.now() + timedelta(seconds=narrowing.ttl_seconds),
        )
        if actor.narrowed_key:
            _descend(key, actor.narrowed_key)
        key.save()
        record(actor, Change("key.narrowed", key.public_id))
    return Minted(key, secret)


def revoke_narrowed_key(*, actor: Actor, key_id: str) -> None:
    """End it, and those minted with it. A narrowed key may end only itself and those."""
    with actor.transaction():
        keys = live_narrowed_keys().filter(public_id=key_id)
        key = (keys if actor.admin else keys.filter(api_key__agent__identity=actor.identity)).first()
        if key is None or (actor.narrowed and actor.narrowed_key not in [key_id, *key.ancestors]):
            raise NotFound("You have no narrowed key with this id. It may have expired.")
        # An update waits for a minting that has locked one of these, so the second pass sees the key that it made.
        for _ in range(2):
            (keys | live_narrowed_keys().filter(ancestors__contains=[key_id])).update(expires_at=timezone.now())
        record(actor, Change("key.revoked", key_id))


def _descend(key: NarrowedKey, parent_id: str) -> None:
    parent = live_narrowed_keys().select_for_update(of=["self"]).filter(public_id=parent_id).first()
    if parent is None or key.expires_at > parent.expires_at:
        left = max(0, int((parent.expires_at - timezone.now()).total_seconds())) if parent else 0
        raise Forbidden(f"Your key has {left:,} seconds left, and cannot mint one that outlives it.")
    key.ancestors = [*parent.ancestors, parent.public_id]
    if len(key.ancestors) >= MOST_GENERATIONS:
        raise Forbidden(f"A key is narrowed at most {MOST_GENERATIONS} times over. Mint from an earlier one.")


def _scope(held: Grants, asked: ScopeGrant | str) -> ScopeGrant:
    path = clean_scope(asked if isinstance(asked, str) else asked.path, field="scopes")
    access = (WRITE if held.can_write(path) else READ) if isinstance(asked, str) else asked.access
    if access != NONE and not (held.can_write(path) if access == WRITE else held.can_read(path)):
        raise Forbidden(f"You have no {access} grant on all of {path}. {ONLY_NARROWER}")
    return ScopeGrant(path, access)


def _types(held: Grants, asked: Sequence[TypeGrant] | None) -> Sequence[TypeGrant]:
    if asked is None:
        return held.entity_types
    grants = [TypeGrant(clean_name(each.type, field="entity_types"), each.access) for each in asked]
    for grant in grants:
        allowed = held.can_write_type(grant.type) if grant.access == WRITE else held.can_read_type(grant.type)
        if grant.access != NONE and not allowed:
            raise Forbidden(f"You have no {grant.access} grant on the type {grant.type}. {ONLY_NARROWER}")
    return grants


def _collections(actor: Actor, asked: Sequence[str]) -> list[str]:
    """One that the actor reads only because it is shared is not kept: it may stop being shared."""
    held = actor.grants.collections
    return [each.name for each in access_collections(actor, asked) if held is None or each.name in held]


def _records(actor: Actor, references: Sequence[str]) -> list[str]:
    """The very records that are named, not their survivors, so that undoing a merge takes back what it gave."""
    if len(references) > limits().links:
        raise Invalid.field("entities", f"A key reaches at most {limits().links} records.")
    found = find_records(actor, references, follow=False)
    for reference in references:
        if reference in found:
            continue
        if actor.narrowed or ("/" in reference and not actor.grants.can_read_type(reference.partition("/")[0])):
            raise Forbidden(f"You may read no record {reference}. {ONLY_NARROWER}")
        raise Invalid.field("entities", no_such_record(reference))
    if actor.grants.records is None:
        return list(dict.fromkeys(entity.public_id for entity in found.values()))
    wanted = {entity.survivor_id or entity.id for entity in found.values()}
    return [id for id, survivor in records_by_public_id(actor, actor.grants.records).items() if survivor.id in wanted]
