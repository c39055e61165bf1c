from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from entities_app.models import Proposal
from entities_app.selectors.history import Difference
from entities_app.selectors.records import access_entity, family_ids, readable_records
from entities_app.selectors.showing import Links, load_links
from entities_app.values.edits import Edit, edited_values
from rollbook_core.base.errors import NotFound
from rollbook_core.tenants.actors import Actor, identity_name


@dataclass(frozen=True)
class ShownProposal:
    proposal: Proposal
    change: dict[str, Any]
    differences: list[Difference]
    """While it waits, against the record as it is now. Afterwards, against the record that its proposer saw."""
    stale: list[str]


def with_records(proposals: QuerySet[Proposal]) -> QuerySet[Proposal]:
    joined = proposals.select_related("entity__owner", "entity__survivor__owner", "proposer", "owner", "decided_by")
    return joined.prefetch_related("entity__type", "entity__survivor__type")


def list_proposals(
    actor: Actor,
    *,
    status: str | None = None,
    owner: str | None = None,
    proposer: str | None = None,
    entity: str | None = None,
) -> QuerySet[Proposal]:
    """Whoever may read a record may read what was proposed for it."""
    proposals = with_records(Proposal.objects.filter(entity__in=readable_records(actor)))
    if status:
        proposals = proposals.filter(status=status)
    for role, name in (("owner", owner), ("proposer", proposer)):
        if name:
            proposals = proposals.filter(**{f"{role}__name": identity_name(name)})
    if entity:
        proposals = proposals.filter(entity__in=list(family_ids([access_entity(actor, entity).id])))
    return proposals


def access_proposal(actor: Actor, proposal_id: str) -> Proposal:
    found = list_proposals(actor).filter(public_id=proposal_id).first()
    if found is None:
        raise NotFound("There is no proposal with this id.")
    return found


def may_decide(actor: Actor, proposal: Proposal) -> bool:
    owns = proposal.owner_id == actor.identity.id and actor.grants.can_write_type(proposal.entity.type.name)
    return owns or actor.admin


def stale_paths(proposal: Proposal) -> list[str]:
    """What it sets that has been written since it was made. After a merge, what the survivor holds otherwise."""
    record, paths = proposal.record, Edit(**proposal.change).replaced
    if proposal.entity.survivor_id:
        return [path for path in paths if record.value_at(path) != proposal.before[path]]
    return [path for path in paths if record.written_in.get(path, 0) > proposal.base_version]


def show_proposals(actor: Actor, proposals: Sequence[Proposal]) -> list[ShownProposal]:
    values = [
        value
        for each in proposals
        for value in (*Edit(**each.change).values, *each.before.values(), *each.record.attributes.values())
    ]
    links = load_links(actor, values)
    return [_shown(proposal, links) for proposal in proposals]


def _shown(proposal: Proposal, links: Links) -> ShownProposal:
    edit, pending = Edit(**proposal.change), proposal.status == Proposal.Status.PENDING
    before = {path: proposal.record.value_at(path) for path in edit.paths} if pending else proposal.before
    after = edited_values(edit, before, links)
    change = {
        part: _shown_fields(given, links) if isinstance(given, dict) else given
        for part, given in proposal.change.items()
    }
    differences = [Difference(path, links.shown(before[path]), links.shown(after[path])) for path in edit.paths]
    return ShownProposal(proposal, change, differences, stale_paths(proposal) if pending else [])


def _shown_fields(given: dict[str, Any], links: Links) -> dict[str, Any]:
    """A hidden reference is left out, since null would read as clearing the field."""
    return {
        name: links.shown(value) for name, value in given.items() if value is None or links.shown(value) is not None
    }
