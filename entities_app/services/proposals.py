"""Asking an owner for a change, and accepting, rejecting or withdrawing the proposal."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.utils import timezone

from entities_app.models import Entity, EntityType, Proposal
from entities_app.selectors.owners import paths_by_owner
from entities_app.selectors.proposals import access_proposal, may_decide, stale_paths
from entities_app.selectors.records import access_entity, require_type_write
from entities_app.services.editing import differing, fit_stored, links_for, prepare_edit, set_values
from entities_app.services.ownership import NotOwner
from entities_app.services.saving import Write, embed_ahead, lock_type, save, taken_values, value_taken
from entities_app.values.cleaning import field_error
from entities_app.values.edits import Edit
from entities_app.values.fields import ATTRIBUTE
from rollbook_core.audit.trail import NO_CAUSE, Cause, Change, record, require_version
from rollbook_core.base.errors import Conflict, Forbidden, Invalid
from rollbook_core.search.words import stable_hash
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Identity


def accept_proposal(*, actor: Actor, proposal_id: str, force: bool = False, reason: str = "") -> Proposal:
    """Write the change for its proposer. `force` accepts it although a field that it sets has changed since."""

    def write_for(proposal: Proposal) -> list[Write]:
        _require_decider(actor, proposal)
        if not force:
            _require_fresh(proposal)
        entity, edit = proposal.record, _fitted(proposal.record.type, Edit(**proposal.change))
        cause = Cause(proposal.source, proposal.reason, proposal.proposer, (proposal.public_id, *proposal.derived_from))
        write = Write(entity, "entity.updated", cause)
        set_values(entity, differing(entity, edit, links_for(actor, [(entity, edit)])))
        return [write]

    embeddings = embed_ahead(actor, lambda: write_for(access_proposal(actor, proposal_id)))
    with actor.transaction():
        proposal = _locked(actor, proposal_id)
        writes = write_for(proposal)
        _close(actor, proposal, Proposal.Status.ACCEPTED, reason)
        save(actor, writes, embeddings)
    return proposal


def reject_proposal(*, actor: Actor, proposal_id: str, reason: str = "") -> Proposal:
    with actor.transaction():
        proposal = _locked(actor, proposal_id)
        _require_decider(actor, proposal)
        _close(actor, proposal, Proposal.Status.REJECTED, reason)
    return proposal


def withdraw_proposal(*, actor: Actor, proposal_id: str, reason: str = "") -> Proposal:
    with actor.transaction():
        proposal = _locked(actor, proposal_id)
        if proposal.proposer != actor.identity and not actor.admin:
            raise Forbidden("Only its proposer or an admin withdraws a proposal.", target=proposal.public_id)
        _require_pending(proposal)
        _close(actor, proposal, Proposal.Status.WITHDRAWN, reason)
    return proposal


def _locked(actor: Actor, proposal_id: str) -> Proposal:
    lock_type(access_proposal(actor, proposal_id).entity.type.name)
    return access_proposal(actor, proposal_id)


def _require_decider(actor: Actor, proposal: Proposal) -> None:
    require_type_write(actor, proposal.entity.type.name, target=proposal.public_id)
    if not may_decide(actor, proposal):
        owner = proposal.owner.name if proposal.owner else None
        raise NotOwner(
            f"Only {f'{owner} or ' if owner else ''}an admin decides on this proposal.",
            extra={"owner": owner},
            target=proposal.public_id,
        )
    _require_pending(proposal)


def _require_pending(proposal: Proposal) -> None:
    if proposal.status != Proposal.Status.PENDING:
        detail = f"This proposal was {proposal.status} already."
        raise Conflict(detail, code="already_decided", target=proposal.public_id)


def _require_fresh(proposal: Proposal) -> None:
    if stale := stale_paths(proposal):
        names = ", ".join(path.removeprefix(ATTRIBUTE) for path in stale)
        raise Conflict(
            f"Since this was proposed, the record has changed in: {names}. Reject it, or accept with `force: true`.",
            code="stale_proposal",
            extra={"stale": stale},
            target=proposal.public_id,
        )


def _fitted(entity_type: EntityType, edit: Edit) -> Edit:
    """The type may have changed while the proposal waited."""

    def fit(part: str, name: str, value: Any) -> Any:
        if name == "aliases":
            return value
        field = entity_type.field(name, part=part)
        if part != "attributes" and not field.many:
            raise field_error(name, "This field now holds one value. Reject the proposal.", part=part)
        return fit_stored(field, value)

    parts: dict[str, Any] = {
        part: {name: fit(part, name, value) for name, value in getattr(edit, part).items()}
        for part in ("attributes", "append", "remove")
    }
    return replace(edit, **parts)


def _close(actor: Actor, proposal: Proposal, status: Proposal.Status, reason: str) -> None:
    proposal.status, proposal.decision_reason = status, reason
    proposal.decided_by, proposal.decided_at = actor.identity, timezone.now()
    proposal.save(update_fields=["status", "decision_reason", "decided_by", "decided_at"])
    record(actor, Change(f"proposal.{status}", proposal.public_id))


@dataclass(frozen=True)
class Proposed:
    proposal: Proposal
    created: bool


def propose_change(
    *, actor: Actor, reference: str, edit: Edit, if_match: int | None = None, cause: Cause = NO_CAUSE
) -> Proposed:
    """Repeating a proposal of one's own that still waits gives that one back."""
    with actor.transaction():
        entity, edit, values = _checked(actor, reference, edit)
        require_version(entity.version, if_match, target=entity.public_id)
        for field, holder in taken_values(entity, values).items():
            raise value_taken(actor, field, holder, target=entity.public_id)
        owners = paths_by_owner(entity, edit.paths)
        if not owners:
            raise Invalid(
                "A proposal must change something. Give name, aliases, attributes, append, remove or archived."
            )
        if len(owners) > 1:
            shares = "; ".join(
                f"{', '.join(p.removeprefix(ATTRIBUTE) for p in paths)}: {o}" for o, paths in owners.items()
            )
            raise Invalid(
                f"These fields have several owners ({shares}). Make one proposal for each.", code="many_owners"
            )
        (draft,) = draft_proposals(actor, entity, edit, cause, {})
        waiting = entity.proposals.filter(status=Proposal.Status.PENDING, proposer=actor.identity)
        if twin := waiting.filter(fingerprint=draft.fingerprint).first():
            return Proposed(twin, False)
        save_proposals(actor, [draft])
        return Proposed(draft, True)


def suggest_change(*, actor: Actor, reference: str, edit: Edit, cause: Cause = NO_CAUSE) -> list[Proposal]:
    """For work that may run again, such as analysis: propose only what is news, in one proposal for each owner.

    What the record holds already is left out, and so is what waits, was turned down, or is another's unique value.
    """
    with actor.transaction():
        entity, edit, values = _checked(actor, reference, edit)
        changing = values.keys() - {field.path for field in taken_values(entity, values)}
        proposals = not_yet_proposed(draft_proposals(actor, entity, edit.only(changing), cause, {}))
        save_proposals(actor, proposals)
        return proposals


def draft_proposals(
    actor: Actor, entity: Entity, edit: Edit, cause: Cause, identities: dict[str, Identity]
) -> list[Proposal]:
    """Unsaved proposals for a prepared edit, one for each owner. `identities` caches the owners, by name."""
    drafts = []
    for owner, paths in paths_by_owner(entity, edit.paths).items():
        if owner not in identities:
            identities[owner] = Identity.objects.get(name=owner)
        share = edit.only(paths)
        # Once a field has been written, the same change to it is a new proposal.
        basis = [entity.written_in.get(path) for path in sorted(share.replaced)]
        drafts.append(
            Proposal(
                entity=entity,
                change=share.as_json(),
                before={path: entity.value_at(path) for path in paths},
                base_version=entity.version,
                fingerprint=stable_hash(json.dumps([entity.public_id, share.as_json(), basis], sort_keys=True)),
                proposer=actor.identity,
                owner=identities[owner],
                source=cause.source,
                reason=cause.reason,
                derived_from=list(cause.derived_from),
                request_id=actor.request_id,
            )
        )
    return drafts


def not_yet_proposed(drafts: Sequence[Proposal]) -> list[Proposal]:
    earlier = Proposal.objects.filter(
        entity__in=[draft.entity for draft in drafts], status__in=[Proposal.Status.PENDING, Proposal.Status.REJECTED]
    )
    known = set(earlier.values_list("fingerprint", flat=True))
    return [draft for draft in drafts if draft.fingerprint not in known]


def save_proposals(actor: Actor, proposals: Sequence[Proposal]) -> None:
    if proposals:
        Proposal.objects.bulk_create(proposals)
        record(actor, *(Change("proposal.created", proposal.public_id) for proposal in proposals))


def _checked(actor: Actor, reference: str, edit: Edit) -> tuple[Entity, Edit, dict[str, Any]]:
    """The record under its lock, the prepared edit, and the values that it would change."""
    lock_type(reference.partition("/")[0])
    entity = access_entity(actor, reference)
    require_type_write(actor, entity.type.name, target=entity.public_id)
    edit = prepare_edit(actor, entity.type, edit)
    return entity, edit, differing(entity, edit, links_for(actor, [(entity, edit)]))
