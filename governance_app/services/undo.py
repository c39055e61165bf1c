"""Starting an undo, and its job. Each app knows its own rows; this only passes on what one derives from another's."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from entities_app.selectors.owners import identity_name
from entities_app.services.undoing import RecordUndoer, undo_proposals
from knowledge_app.services.undoing import list_uploads
from memory_app.services.undoing import MemoryUndoer, MessageUndoer, VariableUndoer
from rollbook_core.audit.trail import Change, record
from rollbook_core.audit.undoing.batches import Target, Undo
from rollbook_core.base.errors import Invalid
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.models import Job
from rollbook_core.tenants.jobs.queueing import enqueue
from rollbook_core.tenants.jobs.runner import Run
from rollbook_core.tenants.models import Identity

UNDO = "governance.undo"
_TIMES = ("since", "until")


@dataclass(frozen=True)
class UndoRequest:
    agent: str | None = None
    """An agent's name, a member's email address, or `system`."""
    source: str | None = None
    request_id: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    reason: str = ""
    dry_run: bool = False

    @classmethod
    def of(cls, job: Job) -> "UndoRequest":
        times = {name: datetime.fromisoformat(job.payload[name]) for name in _TIMES if job.payload[name]}
        return cls(**(job.payload | times))

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {name: moment.isoformat() for name in _TIMES if (moment := getattr(self, name))}


def start_undo(*, actor: Actor, request: UndoRequest) -> Job:
    actor.require_admin()
    with actor.transaction():
        _target(request)
        job = enqueue(actor=actor, kind=UNDO, payload=request.as_json())
        record(actor, Change("undo.previewed" if request.dry_run else "undo.started", job.public_id))
    return job


def run_undo(run: Run) -> dict[str, Any]:
    run.starter.require_admin()
    request = UndoRequest.of(run.job)
    with run.transaction():
        undo = Undo(run, run.starter, _target(request), request.reason, request.dry_run)
    messages, variables = MessageUndoer(undo), VariableUndoer(undo)
    memories, records = MemoryUndoer(undo), RecordUndoer(undo)
    # Messages go first, so that a promotion which is under way takes no more from them.
    origins = messages.trace()
    messages.carry_out((0, 0.1))
    variables.note(variables.named())
    variables.carry_out((0.1, 0.15))
    origins = memories.trace(origins)
    memories.carry_out((0.2, 0.6))
    records.trace(accepted=undo_proposals(undo, origins))
    records.carry_out((0.65, 1))
    list_uploads(undo)
    return undo.report.as_json() | {"request_id": run.job.request_id, "dry_run": request.dry_run}


def _target(request: UndoRequest) -> Target:
    given = {name: value for name in ("agent", "source", "request_id") if (value := getattr(request, name)) is not None}
    if not given:
        raise Invalid("Say what to undo: give an agent, a source or a request id. Times only narrow these down.")
    for name, value in given.items():
        if not value.strip():
            raise Invalid.field(name, "An empty criterion could match everything. Fill it in or leave it out.")
    if request.since and request.until and request.since > request.until:
        raise Invalid.field("until", "The window ends before it begins.")
    author = None
    if request.agent and not (author := Identity.objects.filter(name=identity_name(request.agent)).first()):
        raise Invalid.field("agent", f"There is no agent or member named {request.agent}.")
    return Target(author, request.source, request.request_id, request.since, request.until)
