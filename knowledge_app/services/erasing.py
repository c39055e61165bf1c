"""Finding all that belongs to some documents, and deleting it for good."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from knowledge_app.models import Chunk, Document, DocumentVersion
from knowledge_app.services.locking import wait_for_turn
from knowledge_app.services.removal import remove_documents
from rollbook_core.tenants.actors import Actor


@dataclass(frozen=True)
class Documents:
    documents: dict[int, str]
    chunks: dict[int, str]

    def counts(self) -> dict[str, int]:
        return {
            "document": len(self.documents),
            "document_version": self._versions().count(),
            "chunk": len(self.chunks),
            "file": self._versions().exclude(stored_as="").values("stored_as").distinct().count(),
        }

    def jobs(self) -> set[int]:
        """Those that read them. An error may quote a title or a URL."""
        return set(self._versions().exclude(job=None).values_list("job", flat=True))

    def lock(self) -> None:
        for id in sorted(set(Document.objects.filter(id__in=self.documents).values_list("collection", flat=True))):
            wait_for_turn(id)

    def erase(self, actor: Actor) -> None:
        remove_documents(actor, Document.objects.filter(id__in=self.documents), "document.erased")

    def _versions(self) -> QuerySet[DocumentVersion]:
        return DocumentVersion.objects.filter(document__in=self.documents)


def find_documents(named: Collection[str]) -> Documents:
    documents = dict(Document.objects.filter(public_id__in=named).values_list("id", "public_id"))
    return Documents(
        documents, dict(Chunk.objects.filter(version__document__in=documents).values_list("id", "public_id"))
    )


def users_text() -> Iterator[tuple[str, str, Any]]:
    """Kind, id and text of every version of every document."""
    versions = DocumentVersion.objects.values_list("document__public_id", "document__title", "file_name", "source")
    chunks = Chunk.objects.values_list("version__document__public_id", "content", "context")
    for rows in (versions, chunks):
        for id, *text in rows.iterator():
            yield "document", id, text
