"""The jobs of undo and erasure."""

from governance_app.services.erasure import clear_payload, drop_seal, run_after_erasure
from governance_app.services.review import run_erasure_or_review
from governance_app.services.traces import ERASE, clear_late_receipt
from governance_app.services.undo import UNDO, run_undo
from rollbook_core.audit.trail import AFTER_ERASURE, LATE_RECEIPT_LISTENERS
from rollbook_core.tenants.jobs.queueing import BULK_QUEUE, job

job(ERASE, queue=BULK_QUEUE, on_failure=clear_payload)(run_erasure_or_review)
job(AFTER_ERASURE, on_failure=drop_seal)(run_after_erasure)
LATE_RECEIPT_LISTENERS.append(clear_late_receipt)

job(UNDO, queue=BULK_QUEUE)(run_undo)
