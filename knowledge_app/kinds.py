"""The app's kinds of data: collections, documents and their chunks."""

from collections.abc import Collection as Some
from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import F, QuerySet

from knowledge_app.models import Chunk, Collection, CollectionVersion, Document, DocumentVersion, LooseFile, Site
from knowledge_app.selectors import readable_chunks, readable_collections, readable_documents, readable_sites
from knowledge_app.services.locking import wait_for_turn
from knowledge_app.services.originals import release, remove_loose_files
from knowledge_app.services.removal import keep_off_sites, remove_documents
from knowledge_app.services.sites import delete_site
from knowledge_app.services.uploads import INGEST
from rollbook_core.audit.models import ReceiptItem
from rollbook_core.audit.selectors import AsServed, ServedStatus
from rollbook_core.audit.undoing.batches import Clash, Undo
from rollbook_core.base.errors import Invalid
from rollbook_core.base.paging import by_key
from rollbook_core.kinds import DataKind, Indexed, Naming, Total, register
from rollbook_core.kinds.erasing import Eraser, Review, Subject, among, ids_of, require_present
from rollbook_core.kinds.tables import IN_FLIGHT, REBUILT, VERSION, Table, in_batches
from rollbook_core.search.indexing import Record
from rollbook_core.search.vectors import text_digest
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.queueing import enqueue
from rollbook_core.tenants.quotas import Resource

COLLECTIONS = DataKind(
    name="collection",
    model=Collection,
    visible=readable_collections,
    naming=Naming("name", "collection", ("name",)),
    tables=[
        Table("collections", Collection, "public_id name shared embedder version created_at"),
        Table("collection_versions", CollectionVersion, f"collection {VERSION}"),
    ],
    undo="A collection is changed back by hand.",
    eraser="An admin deletes it.",
)


SITES = DataKind(
    name="site",
    model=Site,
    visible=readable_sites,
    naming=Naming("url", "collection-sites", ("collection__name",)),
    users_text=lambda ids: among(Site.objects.all(), ids).values_list("public_id", "url"),
    review=Review(erase=lambda actor, id: delete_site(actor=actor, site_id=id)),
    tables=[
        Table(
            "sites",
            Site,
            "public_id collection url max_pages refresh_hours left_out refreshed_at due_at created_at",
            {"job": IN_FLIGHT, "result": "The next refresh gives a new one.", "error": "Likewise."},
        )
    ],
    undo="An admin deletes it.",
    eraser="An admin deletes it. An erased page is never fetched into it again.",
)


def _stored_bytes() -> int:
    """Versions may share a file, which then counts once."""
    files = DocumentVersion.objects.exclude(stored_as="").values_list("stored_as", "size").distinct()
    return sum(size for _, size in files)


def _users_text(ids: Some[str] | None) -> Iterator[tuple[str, Any]]:
    versions = among(DocumentVersion.objects.all(), ids, "document").values_list(
        "document__public_id", "document__title", "file_name", "source", "reason"
    )
    chunks = among(Chunk.objects.all(), ids, "version__document").values_list(
        "version__document__public_id", "content", "context"
    )
    for rows in (versions, chunks):
        for id, *text in by_key(rows):
            yield id, text


def _require_own_versions() -> None:
    own = Document.objects.filter(latest__document=F("id"))
    if stray := (
        Document.objects.exclude(id__in=own).first()
        or Document.objects.filter(served__isnull=False).exclude(served__document=F("id")).first()
    ):
        raise Invalid(f"The document {stray.public_id} names a version of another document.")


def _resume_ingestion(actor: Actor) -> None:
    for version in DocumentVersion.objects.filter(status__in=DocumentVersion.UNFINISHED).order_by("id"):
        version.job = enqueue(actor=actor, kind=INGEST)
        version.save(update_fields=["job"])


def _list_uploads(undo: Undo) -> None:
    """A document cannot be set back, only deleted for good. So an undo lists uploads for a person to decide."""
    with undo.run.transaction():
        versions = DocumentVersion.objects.filter(undo.target.versions()).order_by("id")
        latest = {id: n for id, n in versions.values_list("document__public_id", "version") if undo.target.covers(id)}
    undo.report.conflicts += [Clash("document", id, "not_undoable", version=number) for id, number in latest.items()]


class DocumentEraser(Eraser):
    counted = {
        "document": "Documents",
        "document_version": "Versions of documents",
        "chunk": "Chunks",
        "file": "Original files",
    }

    @classmethod
    def checked(cls, actor: Actor, asked: Subject) -> Subject:
        require_present(Document, asked.documents, field="documents")
        return asked

    def find(self) -> None:
        self._ids = ids_of(Document.objects.filter(public_id__in=self.erasure.subject.documents))
        chunks = ids_of(Chunk.objects.filter(version__document__in=self._ids))
        self.erasure.found.update({"document": self._ids, Chunk.KIND: chunks})

    def jobs(self) -> set[int]:
        return set(self._versions().exclude(job=None).values_list("job", flat=True))

    def lock(self) -> None:
        for id in sorted(set(Document.objects.filter(id__in=self._ids).values_list("collection", flat=True))):
            wait_for_turn(id)

    def counts(self) -> dict[str, int]:
        return {
            "document": len(self._ids),
            "document_version": self._versions().count(),
            "chunk": len(self.erasure.found[Chunk.KIND]),
            "file": self._versions().exclude(stored_as="").values("stored_as").distinct().count(),
        }

    def erase(self, actor: Actor) -> None:
        keep_off_sites(documents := Document.objects.filter(id__in=self._ids))
        remove_documents(actor, documents, "document.erased")
        release(actor, self.erasure.files)

    @classmethod
    def finish(cls, actor: Actor) -> None:
        """If the storage is away this raises, so the job is done only once the files are gone too."""
        remove_loose_files(actor)

    def _versions(self) -> QuerySet[DocumentVersion]:
        return DocumentVersion.objects.filter(document__in=self._ids)


DOCUMENTS = DataKind(
    name="document",
    model=Document,
    visible=readable_documents,
    naming=Naming("title", "document"),
    quota=(Resource.STORAGE, _stored_bytes),
    total=Total("Documents", "Documents"),
    users_text=_users_text,
    review=Review(erase="documents"),
    served_through=lambda id: Chunk.objects.filter(version__document__public_id=id),
    tables=[
        Table("documents", Document, "public_id collection title title_edited site latest served created_at"),
        Table(
            "document_versions",
            DocumentVersion,
            f"document {VERSION} status file_name charset size sha256 chunk_count warnings error",
            {"job": IN_FLIGHT, "hidden": REBUILT, "stored_as": "The original is in the zip, under its `sha256`."},
            key=("document__public_id", "version"),
            originals="documents",
        ),
    ],
    left_out={LooseFile: IN_FLIGHT},
    check_import=_require_own_versions,
    resume=_resume_ingestion,
    undo=_list_uploads,
    why_left={"not_undoable": "An upload cannot be taken back. Delete the document, or upload an earlier file again."},
    eraser=DocumentEraser,
)


def _save_chunks(chunks: list[Chunk]) -> None:
    for chunk in chunks:
        chunk.digest = text_digest(chunk.indexed_text)
    Chunk.objects.bulk_create(chunks)


def _chunks_again(items: Sequence[int]) -> list[Record]:
    chunks = Chunk.objects.filter(id__in=items).select_related("version__document__collection")
    return [Record(each.id, each.indexed_text, each.version.document.collection.public_id) for each in chunks]


def _index_chunks(actor: Actor) -> Iterator[tuple[list[Record], str]]:
    with actor.transaction():
        collections = list(Collection.objects.all())
    for collection in collections:
        served = Chunk.objects.filter(version__in=Document.objects.filter(collection=collection).values("served"))
        for chunks in in_batches(actor, served):
            yield [Record(c.id, c.indexed_text, collection.public_id) for c in chunks], collection.embedder


def _chunks_served(reader: Actor, items: Sequence[ReceiptItem]) -> Iterator[AsServed]:
    chunks = Chunk.objects.filter(public_id__in=[each.item for each in items])
    for chunk in chunks.select_related("version__document__served"):
        document = chunk.version.document
        state = {"document": {"id": document.public_id, "title": document.title}}
        place = {"page": chunk.page, "locator": chunk.locator or None}
        now = document.served.version if document.served else None
        yield AsServed(
            chunk.public_id, chunk.version.version, ServedStatus.AVAILABLE, chunk.content, state | place, now
        )


CHUNKS = DataKind(
    name=Chunk.KIND,
    model=Chunk,
    visible=readable_chunks,
    naming=Naming("version__document__title", "document", ("version__document__public_id",)),
    indexed=Indexed(_chunks_again, _index_chunks),
    as_served=_chunks_served,
    tables=[
        Table(
            "chunks",
            Chunk,
            "public_id version position content page locator ocr context",
            {"digest": REBUILT},
            save=_save_chunks,
        )
    ],
    undo="With its document.",
    eraser="With its document.",
    listed=False,
)

register(COLLECTIONS, SITES, DOCUMENTS, CHUNKS, place=50)
