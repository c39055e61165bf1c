"""Undoing writes to records and proposals."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from django.utils import timezone

from entities_app.models import Entity, EntityType, EntityVersion, Proposal
from entities_app.selectors.history import state_value
from entities_app.selectors.past import HOUSEKEEPING, UNDONE
from entities_app.selectors.records import loaded
from entities_app.services.editing import check_values, fit_at, set_values
from entities_app.services.merging import give_up_accepted, repoint_family, take_accepted
from entities_app.services.ownership import access_new_owner, require_owner, reroute
from entities_app.services.saving import Write, embed_ahead, lock_type, save
from entities_app.values.fields import ATTRIBUTE
from rollbook_core.audit.models import Event, Version
from rollbook_core.audit.trail import Cause, Change, record
from rollbook_core.audit.undoing.batches import BATCH, Item, Reversal, Undo, Undoer, derives
from rollbook_core.base.errors import Conflict, Invalid, Problem
from rollbook_core.base.paging import by_key
from rollbook_core.search.vectors import NO_EMBEDDINGS

# Proposals have no versions, so their audit events say who last decided on them.


Status = Proposal.Status
REOPENED = "reopened"
_DECISIONS = [f"proposal.{each}" for each in (Status.REJECTED, Status.WITHDRAWN, REOPENED)]


def _undo_proposals(undo: Undo) -> dict[str, bool]:
    """Withdraw those that the target made, and reopen those that it turned down.

    Returns the accepted among its own, each with whether it was read from what is taken back.
    """
    with undo.run.transaction():
        made = set(Proposal.objects.filter(undo.target.proposals()).values_list("public_id", flat=True))
        derived = Proposal.objects.exclude(derived_from=[]).values_list("public_id", "derived_from", "created_at")
        following = {id for id, sources, at in by_key(derived) if derives(sources, at, undo.origins)}
        made |= following
        decisions = dict(undo.target.events().filter(action__in=_DECISIONS).values_list("id", "target"))
    ids, accepted = sorted(made | set(decisions.values())), dict[str, bool]()
    for start in range(0, len(ids), BATCH):
        batch = Proposal.objects.filter(public_id__in=ids[start : start + BATCH])
        with undo.step():
            for name in sorted(set(EntityType.objects.filter(records__proposals__in=batch).values_list("name"))):
                lock_type(*name)
            statuses = dict(batch.order_by("id").values_list("public_id", "status"))
            events = Event.objects.filter(target__in=statuses, action__in=_DECISIONS, outcome=Event.Outcome.OK)
            last = {event.target: event for event in events.order_by("id")}
            due: dict[str, list[str]] = {Status.WITHDRAWN: [], REOPENED: []}
            for id, status in statuses.items():
                if id not in following and not undo.target.covers(id):
                    continue
                event = last.get(id)
                decided = event is not None and event.id in decisions
                if event and event.request_id == undo.actor.request_id:
                    outcome = event.action.removeprefix("proposal.")
                elif outcome := _outcome(status, made=id in made, decided=decided):
                    due[outcome].append(id)
                if outcome:
                    undo.report.add(Reversal("proposal", id, outcome))
            _withdraw(undo, due[Status.WITHDRAWN])
            _reopen(undo, due[REOPENED])
        accepted |= {id: id in following for id, status in statuses.items() if status == Status.ACCEPTED and id in made}
    return accepted


def _outcome(status: str, *, made: bool, decided: bool) -> str:
    if status == Status.PENDING:
        return Status.WITHDRAWN.value if made or decided else ""
    return REOPENED if decided and not made and status != Status.ACCEPTED else ""


def _withdraw(undo: Undo, ids: Sequence[str]) -> None:
    Proposal.objects.filter(public_id__in=ids).update(
        status=Status.WITHDRAWN, decided_by=undo.actor.identity, decided_at=timezone.now(), decision_reason=undo.reason
    )
    record(undo.actor, *(Change("proposal.withdrawn", id) for id in ids))


def _reopen(undo: Undo, ids: Sequence[str]) -> None:
    proposals = Proposal.objects.filter(public_id__in=ids)
    proposals.update(status=Status.PENDING, decided_by=None, decided_at=None, decision_reason="")
    reroute(proposals)
    record(undo.actor, *(Change(f"proposal.{REOPENED}", id) for id in ids))


# A record goes back field by field. An undo is an admin's, so it needs no owner's leave.


def undo_records(undo: Undo) -> None:
    records = RecordUndoer(undo)
    records.trace(accepted=_undo_proposals(undo))
    records.carry_out()


class RecordUndoer(Undoer):
    kind, model = Entity.KIND, EntityVersion
    life, gone = "archived", True
    _embeddings = NO_EMBEDDINGS

    def value(self, state: dict[str, Any], path: str) -> Any:
        return state_value(state, path)

    def routine(self, version: Version) -> bool:
        return version.action in HOUSEKEEPING

    def keeps(self, later: set[str], path: str, creation: bool, version: Version) -> bool:
        """A merge has passed the values on. A mere change of owner does not vouch for a record."""
        return path in later or "merged_into" in later or (creation and later != {"owner"})

    def has_entries(self, path: str, value: Any) -> bool:
        return isinstance(value, list)

    def emptied(self, path: str, empty: Any) -> Any:
        return None if path.startswith(ATTRIBUTE) else empty

    def group(self, item: Item) -> Hashable:
        survivors = (version.state["merged_into"] for version in reversed(item.decision.history))
        return next(filter(None, survivors), item.public_id)

    def trace(self, accepted: Mapping[str, bool]) -> None:
        """Note the target's own writes, and those made by accepting these proposals."""
        ids = self.named()
        with self.undo.run.transaction():
            written = EntityVersion.objects.exclude(proposer=None).filter(derived_from__0__in=list(accepted))
            for id, entity_id, name, sources in written.values_list(
                "id", "entity", "entity__public_id", "derived_from"
            ):
                if accepted[sources[0]] or self.undo.target.covers(name):
                    self.derived.add(id)
                    ids.add(entity_id)
        self.note(ids)

    def prepare(self, items: Sequence[Item]) -> None:
        try:
            self._embeddings = embed_ahead(self.undo.actor, lambda: self._plan(items))
        except Problem:
            self._embeddings = NO_EMBEDDINGS

    def lock(self, ids: Sequence[int]) -> None:
        for name in sorted(set(EntityType.objects.filter(records__in=ids).values_list("name", flat=True))):
            lock_type(name)

    def write(self, items: Sequence[Item]) -> None:
        writes = self._plan(items)
        save(self.undo.actor, writes, self._embeddings)
        moved = [write.entity for write in writes if "merged_into" in write.changed()]
        for end in {_end_of(entity.id) for entity in moved}:
            repoint_family(end)

    def _plan(self, items: Sequence[Item]) -> list[Write]:
        entities = loaded(Entity.objects.all()).in_bulk([item.id for item in items])
        writes = []
        survivors = {id: entity.survivor_id for id, entity in entities.items() if entity.survivor_id}
        for item in items:
            if entity := entities.get(item.id):
                write = Write(entity, UNDONE, item.cause)
                write.override = require_owner(self.undo.actor, entity, item.decision.values, override="Undo")
                _go_back(entity, dict(item.decision.values))
                writes.append(write)
        by_id = {write.entity.id: write for write in writes}
        for id, survivor_id in survivors.items():
            if not entities[id].merged_into_id:
                if survivor_id not in by_id:
                    survivor = loaded(Entity.objects.all()).get(id=survivor_id)
                    by_id[survivor_id] = Write(survivor, "entity.parted", Cause(reason=self.undo.reason))
                give_up_accepted(entities[id], by_id[survivor_id].entity)
                take_accepted(self.undo.actor, entities[id], by_id[survivor_id].entity)
        return list(by_id.values())


def _go_back(entity: Entity, values: dict[str, Any]) -> None:
    if "owner" in values:
        try:
            entity.owner = access_new_owner(values.pop("owner"), entity.type.name)
        except Invalid:
            raise Conflict("Its earlier owner can no longer own it.", code="owner_gone") from None
    if "merged_into" in values:
        _merge_into(entity, values.pop("merged_into"))
        # The type may have changed while the record was merged.
        values = {ATTRIBUTE + name: value for name, value in entity.attributes.items()} | values
    try:
        fitted = {path: fit_at(entity, path, value) for path, value in values.items()}
        check_values(entity, fitted)
    except Invalid:
        raise Conflict("The type no longer allows the earlier value.", code="no_longer_fits") from None
    set_values(entity, fitted)


def _merge_into(entity: Entity, public_id: str | None) -> None:
    into = Entity.objects.filter(public_id=public_id).first() if public_id else None
    if public_id and into is None:
        raise Conflict("The record that it was merged into is gone.", code="survivor_gone")
    entity.merged_into, entity.survivor = into, into and (into.survivor or into)


def _end_of(id: int) -> Entity:
    """Where a record's merges now lead. Undoing several at once can leave any `survivor` on the way out of date."""
    entity, seen = Entity.objects.get(id=id), {id}
    while entity.merged_into:
        entity = entity.merged_into
        if entity.id in seen:
            raise Conflict("The other record has since been merged into this one.", code="survivor_gone")
        seen.add(entity.id)
    return entity
