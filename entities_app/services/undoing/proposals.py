"""Proposals have no versions, so their audit events say who last decided on them."""

from collections.abc import Sequence

from django.utils import timezone

from entities_app.models import EntityType, Proposal
from entities_app.services.ownership import reroute
from entities_app.services.saving import lock_type
from rollbook_core.audit.models import Event
from rollbook_core.audit.trail import Change, record
from rollbook_core.audit.undoing.batches import BATCH, Undo
from rollbook_core.audit.undoing.report import Reversal
from rollbook_core.audit.undoing.target import Origins, derives

Status = Proposal.Status
REOPENED = "reopened"
_DECISIONS = [f"proposal.{each}" for each in (Status.REJECTED, Status.WITHDRAWN, REOPENED)]


def undo_proposals(undo: Undo, origins: Origins) -> set[str]:
    """Withdraw those that the target made, and reopen those that it turned down. Returns the accepted among its own."""
    with undo.run.transaction():
        made = set(Proposal.objects.filter(undo.target.proposals()).values_list("public_id", flat=True))
        derived = Proposal.objects.exclude(derived_from=[]).values_list("public_id", "derived_from", "created_at")
        made |= {id for id, sources, at in derived.iterator() if derives(sources, at, origins)}
        decisions = dict(undo.target.events().filter(action__in=_DECISIONS).values_list("id", "target"))
    ids, accepted = sorted(made | set(decisions.values())), set()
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
        accepted |= {id for id, status in statuses.items() if status == Status.ACCEPTED and id in made}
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
