"""Adding a document, or a new version of one. A job reads it afterwards: see `ingestion`."""

import hashlib
import unicodedata
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from django.conf import settings
from django.core.files import File
from django.core.files.base import ContentFile

from knowledge_app.models import Collection, Document, DocumentVersion
from knowledge_app.selectors import access_collection, access_document
from knowledge_app.services.locking import lock_collection, lock_document
from knowledge_app.services.originals import Original, claim, release, stored
from rollbook_core.audit.trail import Cause, Change, new_version, record
from rollbook_core.base.bodies import require_upload_size
from rollbook_core.base.errors import Conflict, Invalid
from rollbook_core.base.outbound import check_url
from rollbook_core.base.text import CONTROL, UNSTORABLE_MESSAGE, storable
from rollbook_core.reading.source import clean_encoding
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.queueing import enqueue

INGEST = "knowledge.ingest"
TITLE_CHARACTERS = 500


def add_file(
    *, actor: Actor, collection: str, file: "File[Any]", title: str | None = None, encoding: str | None = None
) -> Document:
    """The title is the file's name unless one is given."""
    file_name = clean_title(file.name or "", field="file")
    title = file_name if title is None else clean_title(title)
    return _add(actor, collection, title, file, file_name, clean_encoding(encoding))


def add_text(*, actor: Actor, collection: str, title: str, text: str) -> Document:
    title = clean_title(title)
    if not text.strip():
        raise Invalid.field("text", "The text cannot be blank.")
    if not storable(text):
        raise Invalid.field("text", UNSTORABLE_MESSAGE)
    file_name = title.replace("/", "-") + ("" if title.lower().endswith((".txt", ".md")) else ".txt")
    return _add(actor, collection, title, ContentFile(text.encode()), file_name, "utf-8")


def add_url(
    *, actor: Actor, collection: str, url: str, title: str | None = None, encoding: str | None = None
) -> Document:
    """Without a title, the same URL again makes a new version, and the page's own title is taken once it is read."""
    actor.require_admin()
    url = check_url(url, allowed_hosts=settings.ALLOWED_PRIVATE_HOSTS)
    with actor.transaction():
        locked = lock_collection(actor, collection)
        if title is None:
            earlier = locked.documents.filter(latest__source=url).order_by("id").first()
            title = earlier.title if earlier else title_of_url(url)
        return add_version(actor, locked, clean_title(title), url=url, notes={"encoding": clean_encoding(encoding)})


def replace_file(*, actor: Actor, document_id: str, file: "File[Any]", encoding: str | None = None) -> Document:
    """A title that came from a file's name follows the new name, once the new version is served."""
    actor.require_admin()
    require_upload_size(file.size)
    file_name, encoding = clean_title(file.name or "", field="file"), clean_encoding(encoding)
    with actor.transaction():
        access_document(actor, document_id)
    with stored(actor, file, file_name) as original, actor.transaction():
        document, notes = lock_document(actor, document_id), {}
        folder, slash, name = document.title.rpartition("/")
        if not document.title_edited and document.versions.filter(file_name=name, source="").exists():
            notes["next_title"] = clean_title(folder + slash + file_name)
            require_free_title(document, notes["next_title"])
        return _add_upload(actor, document.collection, document.title, original, encoding, notes)


def title_after(version: DocumentVersion) -> str:
    """The document's title once this version is served. It may have been edited or taken since the upload."""
    document, title = version.document, version.state.get("next_title")
    is_free = title and not document.title_edited and not document.collection.documents.filter(title=title).exists()
    return str(title) if is_free else document.title


def require_free_title(document: Document, title: str) -> None:
    if document.collection.documents.filter(title=title).exclude(id=document.id).exists():
        raise Conflict(
            f"Another document in this collection has the title {title}. Rename or delete that one first.",
            code="name_taken",
            target=document.public_id,
        )


def clean_title(title: str, *, field: str = "title") -> str:
    if CONTROL.search(title) or not storable(title):
        raise Invalid.field(field, "A title cannot hold control characters, line breaks or invalid Unicode.")
    title = " ".join(unicodedata.normalize("NFC", title).split())
    if not 0 < len(title) <= TITLE_CHARACTERS:
        raise Invalid.field(field, f"A title has 1 to {TITLE_CHARACTERS} characters; this one has {len(title)}.")
    return title


def title_of_url(url: str) -> str:
    """Two long URLs that begin alike keep different titles."""
    if len(url) <= TITLE_CHARACTERS:
        return url
    return f"{url[: TITLE_CHARACTERS - 13]}…{hashlib.sha256(url.encode()).hexdigest()[:12]}"


def _add(
    actor: Actor, collection: str, title: str, file: "File[Any]", file_name: str, encoding: str | None
) -> Document:
    actor.require_admin()
    require_upload_size(file.size)
    with actor.transaction():
        access_collection(actor, collection)
    with stored(actor, file, file_name) as original, actor.transaction():
        return _add_upload(actor, lock_collection(actor, collection), title, original, encoding, {})


def _add_upload(
    actor: Actor, collection: Collection, title: str, original: Original, encoding: str | None, notes: dict[str, str]
) -> Document:
    same = collection.documents.filter(
        title=title, latest__sha256=original.sha256, latest__file_name=original.file_name
    )
    unchanged = same.exclude(latest__status=DocumentVersion.Status.FAILED).first()
    if unchanged and encoding in (None, unchanged.latest.encoding or unchanged.latest.charset):
        release(actor, [original.stored_as])
        return access_document(actor, unchanged.public_id)
    claim(actor, original)
    return add_version(actor, collection, title, original=original, notes={**notes, "encoding": encoding})


def add_version(
    actor: Actor,
    collection: Collection,
    title: str,
    *,
    original: Original | None = None,
    url: str = "",
    notes: Mapping[str, str | None],
) -> Document:
    """The caller has locked the collection. `notes` go into the version's state, beside its title."""
    document = collection.documents.filter(title=title).select_related("latest").first()
    action, number = ("document.updated", document.latest.version + 1) if document else ("document.created", 1)
    # A document and its version name each other. Keys are checked at the commit, by when `latest` is set.
    document = document or Document.objects.create(collection=collection, title=title, latest_id=0)
    state = {"title": title} | {name: note for name, note in notes.items() if note}
    facts = {"version": number, "action": action, "state": state, **(asdict(original) if original else {})}
    version = new_version(DocumentVersion, actor, Cause(source=url), document=document, **facts)
    version.job = enqueue(actor=actor, kind=INGEST)
    version.save()
    document.latest = version
    # An upload takes a page out of its site's hands.
    document.site_id = document.site_id if url else None
    document.save(update_fields=["latest", "site"])
    record(actor, Change(action, document.public_id, number))
    return access_document(actor, document.public_id)
