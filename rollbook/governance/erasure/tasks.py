"""The job of erasure."""

from rollbook.governance.erasure.services import clear_payload, run_erasure
from rollbook.governance.erasure.traces import ERASE
from rollbook_core.tenants.jobs.registry import BULK_QUEUE, job

job(ERASE, queue=BULK_QUEUE, on_failure=clear_payload)(run_erasure)
