"""The single-writer rule."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from urllib.parse import quote

from django.db.models import Q, QuerySet

from entities_app.models import Entity, Proposal
from entities_app.selectors.owners import access_owner, owner_of, paths_by_owner
from entities_app.selectors.proposals import with_records
from entities_app.selectors.records import require_type_write
from entities_app.values.edits import Edit
from entities_app.values.fields import ATTRIBUTE
from rollbook_core.audit.trail import Cause
from rollbook_core.base.errors import Forbidden, Invalid
from rollbook_core.base.paging import by_key
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.grants import EVERY_TYPE, WRITE
from rollbook_core.tenants.models import Identity

WHOLE_RECORD = "owner"
"""A path that always answers to the record's owner."""


class NotOwner(Forbidden):
    code = "not_owner"


def require_owner(actor: Actor, entity: Entity, paths: Iterable[str], override: str = "") -> bool:
    """Refuse a write to paths that answer to someone else. Returns whether it lands only by an admin's override."""
    require_type_write(actor, entity.type.name, target=entity.public_id)
    foreign = [path for path in paths if owner_of(entity, path) != actor.name]
    if not foreign:
        return False
    if actor.admin and override.strip():
        return True
    path, owner = foreign[0], owner_of(entity, foreign[0])
    what = entity.reference if owner == entity.owner.name else f"The field {path.removeprefix(ATTRIBUTE)}"
    route = f"/api/v1/entities/{quote(entity.reference)}/proposals"
    other_way = ' As an admin, you may pass `override: "why"` instead.' if actor.admin else ""
    raise NotOwner(
        f"{what} is owned by {owner}, who alone may change it. Propose your change with POST {route}.{other_way}",
        extra={"owner": owner, "proposals": route},
        target=entity.public_id,
    )


def with_override(cause: Cause, override: str) -> Cause:
    """The reason for an override is kept with the version."""
    return replace(cause, reason="\n".join(dict.fromkeys(filter(None, (override, cause.reason)))))


def access_new_owner(name: str, type_name: str, *, field: str = "owner") -> Identity:
    """Someone who could write the record once it is theirs."""
    owner = access_owner(name, field=field)
    if hasattr(owner, "agent") and not owner.agent.admin:
        writable = {grant["type"] for grant in owner.agent.entity_types if grant["access"] == WRITE}
        if not writable & {type_name, EVERY_TYPE}:
            raise Invalid.field(field, f"{name} has no write grant on the type {type_name}. An admin can grant it.")
    return owner


def reroute_proposals(entity_ids: Sequence[int]) -> None:
    """Pending proposals follow their record to its new owner, or to its survivor's."""
    if entity_ids:
        family = Entity.objects.filter(Q(id__in=entity_ids) | Q(survivor__in=entity_ids))
        reroute(Proposal.objects.filter(entity__in=list(family.values_list("id", flat=True))))


def reroute(proposals: QuerySet[Proposal]) -> None:
    moved: dict[str | None, list[int]] = {}
    for proposal in by_key(with_records(proposals.filter(status=Proposal.Status.PENDING))):
        owner, *others = paths_by_owner(proposal.record, Edit(**proposal.change).paths)
        moved.setdefault(None if others else owner, []).append(proposal.id)
    for name, ids in moved.items():
        Proposal.objects.filter(id__in=ids).update(owner=Identity.objects.get(name=name) if name else None)
