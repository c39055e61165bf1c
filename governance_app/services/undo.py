"""Starting an undo, and its job. Each kind of data takes back its own items."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from rollbook_core.audit.trail import Change, record
from rollbook_core.audit.undoing.batches import Target, Undo
from rollbook_core.base.errors import Invalid
from rollbook_core.kinds import dependants_first
from rollbook_core.tenants.actors import Actor, identity_name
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
    items: list[str] | None = None
    force: bool = False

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
        undo = Undo(run, run.starter, _target(request), request.reason, request.dry_run, request.force)
    steps = [kind.undo for kind in dependants_first() if callable(kind.undo)]
    for done, step in enumerate(steps):
        undo.progress = done / len(steps), (done + 1) / len(steps)
        step(undo)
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
    if request.items == []:
        raise Invalid.field("items", "This is empty. Fill it in or leave it out.")
    author = None
    if request.agent and not (author := Identity.objects.filter(name=identity_name(request.agent)).first()):
        raise Invalid.field("agent", f"There is no agent or member named {request.agent}.")
    return Target(author, request.source, request.request_id, request.since, request.until, request.items)
