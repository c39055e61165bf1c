"""One change to many records. Each follows the rule that it would alone, and one that is refused stops no other."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from entities_app.models import Entity, Proposal
from entities_app.selectors.owners import owner_of
from entities_app.selectors.records import access_type, current_records, loaded, require_type_write
from entities_app.services.editing import differing, links_for, prepare_edit, set_values
from entities_app.services.ownership import WHOLE_RECORD, access_new_owner, require_owner, with_override
from entities_app.services.proposals import draft_proposals, not_yet_proposed, save_proposals
from entities_app.services.saving import BATCH, Write, lock_type, save
from entities_app.services.transfer import TRANSFERRED
from entities_app.values.cleaning import field_error
from entities_app.values.edits import Edit
from rollbook_core.audit.trail import NO_CAUSE, Cause
from rollbook_core.base.errors import Forbidden, Invalid
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Identity

MOST_RECORDS = 5_000


@dataclass
class Outcome:
    changed: int = 0
    proposed: int = 0
    refused: list[str] = field(default_factory=list)
    """Why, for each record that was."""


def edit_records(
    *, actor: Actor, type_name: str, ids: Sequence[int], edit: Edit, override: str = "", cause: Cause = NO_CAUSE
) -> Outcome:
    """What someone else owns is proposed to them, unless an admin gives a reason in `override`."""
    outcome, identities = Outcome(), dict[str, Identity]()

    def edit_some(records: list[Entity]) -> None:
        entity_type = access_type(actor, type_name)
        prepared = prepare_edit(actor, entity_type, edit)
        for name, value in (prepared.attributes | prepared.append).items():
            if value is not None and name in entity_type.fields and entity_type.fields[name].unique:
                raise field_error(name, "This field is unique, so set it on each record's own page.")
        links = links_for(actor, [(entity, prepared) for entity in records])
        writes, drafts = list[Write](), list[Proposal]()
        for entity in records:
            try:
                values = differing(entity, prepared, links)
            except Invalid as problem:
                outcome.refused.append(problem.detail)
                continue
            is_own = all(owner_of(entity, path) == actor.name for path in values)
            if is_own or (actor.admin and override):
                writes.append(
                    Write(entity, "entity.updated", cause if is_own else with_override(cause, override), not is_own)
                )
                set_values(entity, values)
                outcome.changed += bool(values)
            else:
                drafts += draft_proposals(actor, entity, prepared.only(values), cause, identities)
        save(actor, writes)
        save_proposals(actor, proposals := not_yet_proposed(drafts))
        outcome.proposed += len(proposals)

    _in_batches(actor, type_name, ids, edit_some)
    return outcome


def transfer_records(
    *, actor: Actor, type_name: str, ids: Sequence[int], owner: str, cause: Cause = NO_CAUSE
) -> Outcome:
    outcome = Outcome()

    def transfer_some(records: list[Entity]) -> None:
        taker, writes = access_new_owner(owner, type_name), []
        for entity in (each for each in records if each.owner != taker):
            try:
                require_owner(actor, entity, [] if actor.admin else [WHOLE_RECORD])
            except Forbidden:
                outcome.refused.append("Only its owner or an admin hands a record over.")
                continue
            writes.append(Write(entity, TRANSFERRED, cause))
            entity.owner = taker
        save(actor, writes)
        outcome.changed += len(writes)

    _in_batches(actor, type_name, ids, transfer_some)
    return outcome


def _in_batches(actor: Actor, type_name: str, ids: Sequence[int], change: Callable[[list[Entity]], None]) -> None:
    require_type_write(actor, type_name)
    if len(ids) > MOST_RECORDS:
        raise Invalid(f"At most {MOST_RECORDS:,} records are changed at once. Narrow the list with a filter.")
    for start in range(0, len(ids), BATCH):
        with actor.transaction():
            lock_type(type_name)
            change(list(loaded(current_records(actor).filter(type__name=type_name, id__in=ids[start : start + BATCH]))))
