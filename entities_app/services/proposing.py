"""Asking an owner for a change."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from entities_app.models import Entity, Proposal
from entities_app.selectors.owners import paths_by_owner
from entities_app.selectors.records import access_entity, require_type_write
from entities_app.services.editing import differing, links_for, prepare_edit
from entities_app.services.saving import lock_type
from entities_app.values.edits import Edit
from entities_app.values.fields import ATTRIBUTE
from rollbook_core.audit.trail import NO_CAUSE, Cause, Change, record, require_version
from rollbook_core.base.errors import Invalid
from rollbook_core.search.words import stable_hash
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Identity


@dataclass(frozen=True)
class Proposed:
    proposal: Proposal
    created: bool


def propose_change(
    *, actor: Actor, reference: str, edit: Edit, if_match: int | None = None, cause: Cause = NO_CAUSE
) -> Proposed:
    """Repeating a proposal of one's own that still waits gives that one back."""
    with actor.transaction():
        entity, edit, _ = _checked(actor, reference, edit)
        require_version(entity.version, if_match, target=entity.public_id)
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

    What the record holds already is left out, and so is what waits or was turned down before.
    """
    with actor.transaction():
        entity, edit, changing = _checked(actor, reference, edit)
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


def _checked(actor: Actor, reference: str, edit: Edit) -> tuple[Entity, Edit, list[str]]:
    """The record under its lock, the prepared edit, and the paths that it would change."""
    lock_type(reference.partition("/")[0])
    entity = access_entity(actor, reference)
    require_type_write(actor, entity.type.name, target=entity.public_id)
    edit = prepare_edit(actor, entity.type, edit)
    return entity, edit, list(differing(entity, edit, links_for(actor, [(entity, edit)])))
