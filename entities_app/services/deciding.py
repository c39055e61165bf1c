"""Accepting, rejecting and withdrawing proposals."""

from dataclasses import replace
from typing import Any

from django.utils import timezone

from entities_app.models import EntityType, Proposal
from entities_app.selectors.proposals import access_proposal, may_decide, stale_paths
from entities_app.selectors.records import require_type_write
from entities_app.services.editing import differing, fit_stored, links_for, set_values
from entities_app.services.ownership import NotOwner
from entities_app.services.saving import Write, lock_type, rehearse, save
from entities_app.values.cleaning import field_error
from entities_app.values.edits import Edit
from entities_app.values.fields import ATTRIBUTE
from rollbook_core.audit.trail import Cause, Change, record
from rollbook_core.base.errors import Conflict, Forbidden
from rollbook_core.tenants.actors import Actor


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

    embeddings = rehearse(actor, lambda: write_for(access_proposal(actor, proposal_id)))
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
