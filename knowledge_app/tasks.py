"""Importing this module registers the app's jobs and chores."""

from knowledge_app.services.collections import stop_using_embedder
from knowledge_app.services.crawling import crawl, note_failure
from knowledge_app.services.ingestion import give_up, ingest
from knowledge_app.services.originals import overdue_files, remove_loose_files
from knowledge_app.services.removal import RETIRE, retire
from knowledge_app.services.revising import REREAD, reread
from knowledge_app.services.sites import CRAWL, due_sites, refresh_due_sites
from knowledge_app.services.uploads import INGEST
from rollbook_core.providers.endpoints import AFTER_A_PROVIDER_IS_DELETED
from rollbook_core.tenants.jobs.queueing import BULK_QUEUE, chore, job

job(INGEST, queue=BULK_QUEUE, on_failure=give_up)(ingest)
job(RETIRE, queue=BULK_QUEUE)(retire)
job(REREAD, queue=BULK_QUEUE)(reread)
job(CRAWL, queue=BULK_QUEUE, on_failure=note_failure)(crawl)
chore(due=overdue_files)(remove_loose_files)
chore(due=due_sites)(refresh_due_sites)
AFTER_A_PROVIDER_IS_DELETED.append(stop_using_embedder)
