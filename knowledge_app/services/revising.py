"""New versions of a document that need no upload: trying again, reading again, and a new title."""

from typing import Any

from knowledge_app.models import Document, DocumentVersion
from knowledge_app.selectors import access_collection, access_document
from knowledge_app.services.locking import lock_document, wait_for_turn
from knowledge_app.services.originals import Original
from knowledge_app.services.uploads import add_version, clean_title, require_free_title
from rollbook_core.audit.trail import Change, record, require_version
from rollbook_core.base.errors import Conflict
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.models import Job
from rollbook_core.tenants.jobs.queueing import enqueue
from rollbook_core.tenants.jobs.runner import Run

REREAD = "knowledge.reread"
BATCH = 50


def retry_document(*, actor: Actor, document_id: str) -> Document:
    """Read a failed document again, or fetch one from its URL again, as a new version."""
    with actor.transaction():
        document = lock_document(actor, document_id)
        last = document.latest
        if last.unfinished or not (last.source or last.status == DocumentVersion.Status.FAILED):
            raise Conflict(
                f"This document is {last.status}, so there is nothing to try again.", target=document.public_id
            )
        return _repeat(actor, document, last, fetch=bool(last.source))


def reread_document(*, actor: Actor, document_id: str) -> Document:
    """Read the stored original with today's readers."""
    with actor.transaction():
        document = lock_document(actor, document_id)
        if (version := _to_reread(document)) is None:
            cause = "is being read already" if document.latest.unfinished else "has no stored file: try its URL again"
            raise Conflict(f"This document {cause}.", target=document.public_id)
        return _repeat(actor, document, version)


def reread_documents(*, actor: Actor, collection: str | None = None) -> Job:
    """Those of one collection, or all. A job queues them."""
    actor.require_admin()
    with actor.transaction():
        payload = {} if collection is None else {"collection": access_collection(actor, collection).id}
        job = enqueue(actor=actor, kind=REREAD, payload=payload, key=str(payload.get("collection", "all")))
        record(actor, Change("knowledge.reread", job.public_id))
        return job


def reread(run: Run) -> dict[str, Any]:
    done = {"after": 0, "documents": 0} | run.job.checkpoint
    while True:
        with run.transaction():
            rest = Document.objects.filter(id__gt=done["after"], **run.job.payload).order_by("id")
            if not (batch := dict(rest.values_list("id", "collection")[:BATCH])):
                return {"documents": done["documents"]}
            for collection_id in sorted(set(batch.values())):
                wait_for_turn(collection_id)
            for document in rest.filter(id__in=batch).select_related("collection", "latest", "served"):
                if version := _to_reread(document):
                    _repeat(run.system, document, version)
                    done["documents"] += 1
            done["after"] = max(batch)
            run.report(0, done)


def rename_document(*, actor: Actor, document_id: str, title: str, if_match: int | None = None) -> Document:
    """Citations change at once. Chunks are found by their title too, so the file is read again as a new version."""
    title = clean_title(title)
    with actor.transaction():
        document = lock_document(actor, document_id)
        require_version(document.latest.version, if_match, target=document.public_id)
        if title == document.title:
            return access_document(actor, document_id)
        require_free_title(document, title)
        document.title, document.title_edited = title, True
        document.save(update_fields=["title", "title_edited"])
        last = document.latest
        version = (document.served or last) if last.status == DocumentVersion.Status.FAILED else last
        return _repeat(actor, document, version, fetch=not version.stored_as)


def _to_reread(document: Document) -> DocumentVersion | None:
    if document.latest.unfinished:
        return None
    return next((version for version in (document.latest, document.served) if version and version.stored_as), None)


def _repeat(actor: Actor, document: Document, version: DocumentVersion, *, fetch: bool = False) -> Document:
    notes = {name: value for name, value in version.state.items() if name != "title"}
    original = None if fetch else Original.of(version)
    return add_version(actor, document.collection, document.title, original=original, url=version.source, notes=notes)
