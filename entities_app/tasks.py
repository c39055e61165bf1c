"""The app's jobs and chores."""

from functools import partial
from typing import Any

from entities_app.services.archiving import archive_idle, types_with_idle_records
from entities_app.services.importing import IMPORT
from entities_app.services.importing.running import release_upload, run_import
from entities_app.services.importing.uploads import abandoned_uploads, discard_abandoned
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.queueing import BULK_QUEUE, chore, job
from rollbook_core.tenants.jobs.runner import Run


@job(IMPORT, queue=BULK_QUEUE, on_failure=partial(release_upload, imported=False))
def import_records(run: Run) -> dict[str, Any]:
    return run_import(run)


@chore(due=abandoned_uploads)
def sweep_abandoned_uploads(actor: Actor) -> None:
    discard_abandoned(actor=actor)


@chore(due=types_with_idle_records)
def archive_idle_records(actor: Actor) -> None:
    archive_idle(actor=actor)
