"""The jobs of undo and erasure."""

from governance_app.services.erasure import clear_payload, run_erasure
from governance_app.services.traces import ERASE
from governance_app.services.undo import UNDO, run_undo
from rollbook_core.tenants.jobs.queueing import BULK_QUEUE, job

job(ERASE, queue=BULK_QUEUE, on_failure=clear_payload)(run_erasure)


job(UNDO, queue=BULK_QUEUE)(run_undo)
