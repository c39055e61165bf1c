"""Importing this module registers the app's jobs and chores."""

from knowledge_app.services.ingestion import give_up, ingest
from knowledge_app.services.originals import overdue_files, remove_loose_files
from knowledge_app.services.removal import RETIRE, retire
from knowledge_app.services.uploads import INGEST
from rollbook_core.tenants.jobs.queueing import BULK_QUEUE, chore, job

job(INGEST, queue=BULK_QUEUE, on_failure=give_up)(ingest)
job(RETIRE, queue=BULK_QUEUE)(retire)
chore(due=overdue_files)(remove_loose_files)
