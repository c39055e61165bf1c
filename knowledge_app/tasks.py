"""Importing this module registers the app's jobs and chores."""

from collections.abc import Sequence

from knowledge_app.models import Chunk
from knowledge_app.services.ingestion import give_up, ingest
from knowledge_app.services.originals import remove_loose_files
from knowledge_app.services.removal import RETIRE, retire
from knowledge_app.services.uploads import INGEST
from rollbook_core.search.indexing import text_source
from rollbook_core.tenants.jobs.queueing import BULK_QUEUE, chore, job

job(INGEST, queue=BULK_QUEUE, on_failure=give_up)(ingest)
job(RETIRE, queue=BULK_QUEUE)(retire)
chore(remove_loose_files)


@text_source(Chunk.KIND)
def chunk_texts(items: Sequence[int]) -> dict[int, str]:
    return {chunk.id: chunk.indexed_text for chunk in Chunk.objects.filter(id__in=items)}
