"""The job of undo."""

from rollbook.governance.undo.services import UNDO, run_undo
from rollbook_core.tenants.jobs.registry import BULK_QUEUE, job

job(UNDO, queue=BULK_QUEUE)(run_undo)
