"""Taking documents away for good, and taking versions that are no longer served out of the index."""

from datetime import timedelta

from django.db.models import QuerySet

from knowledge_app.models import Chunk, Document, DocumentVersion, Site, url_digest
from knowledge_app.services.locking import lock_document, wait_for_turn
from knowledge_app.services.originals import release
from rollbook_core.audit.trail import Change, record, require_version
from rollbook_core.search.indexing import update_index
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.queueing import enqueue
from rollbook_core.tenants.jobs.runner import Run

RETIRE = "knowledge.retire"
BATCH = 500
# A search that began just before a swap still needs the old version's entries to finish.
SEARCHES_END = timedelta(seconds=2)


def delete_document(*, actor: Actor, document_id: str, if_match: int | None = None) -> None:
    with actor.transaction():
        document = lock_document(actor, document_id)
        require_version(document.latest.version, if_match, target=document.public_id)
        keep_off_sites(documents := Document.objects.filter(id=document.id))
        remove_documents(actor, documents, "document.deleted")


def keep_off_sites(documents: QuerySet[Document]) -> None:
    """Call before a person's removal of these, so that no refresh of their site brings them back."""
    for site_id, url in documents.exclude(site=None).values_list("site", "latest__source"):
        site = Site.objects.get(id=site_id)
        site.left_out.append(url_digest(url))
        site.save(update_fields=["left_out"])


def remove_documents(actor: Actor, documents: QuerySet[Document], action: str) -> int:
    """Delete documents with every version, chunk and original. The caller has locked their collections."""
    gone = dict(documents.values_list("id", "public_id"))
    versions = DocumentVersion.objects.filter(document__in=gone)
    for items in _in_batches(Chunk.objects.filter(version__in=versions)):
        update_index(actor, Chunk.KIND, remove=items)
    release(actor, versions.values_list("stored_as", flat=True))
    Document.objects.filter(id__in=gone).delete()
    record(actor, *(Change(action, public_id) for public_id in gone.values()))
    return len(gone)


def retire_later(actor: Actor, version: DocumentVersion) -> None:
    """Have a job take a hidden version, which will never be served again, out of the index."""
    enqueue(actor=actor, kind=RETIRE, payload={"version": version.id}, delay=SEARCHES_END)


def retire(run: Run) -> None:
    """The chunks of a version that was served stay, for receipts. Those of any other go."""
    versions = DocumentVersion.objects.filter(id=run.job.payload["version"])
    with run.transaction():
        version = versions.select_related("document").first()
        if version is None:
            return
        batches = _in_batches(version.chunks.all())
    for items in batches:
        with run.transaction():
            wait_for_turn(version.document.collection_id)
            update_index(run.system, Chunk.KIND, remove=items)
            if version.status != DocumentVersion.Status.READY:
                Chunk.objects.filter(id__in=items).delete()
    with run.transaction():
        versions.update(hidden=False)


def _in_batches(chunks: QuerySet[Chunk]) -> list[list[int]]:
    items = list(chunks.values_list("id", flat=True))
    return [items[start : start + BATCH] for start in range(0, len(items), BATCH)]
