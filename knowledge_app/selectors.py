"""What an actor may read of the knowledge. Everything here goes through `readable_collections`."""

from collections.abc import Sequence

from django.db.models import Count, Q, QuerySet

from knowledge_app.models import Chunk, Collection, Document, DocumentVersion, Site
from rollbook_core.base.errors import Forbidden, NotFound
from rollbook_core.tenants.actors import Actor

BY_NAME = ("name",)
BY_TITLE = ("title",)
READING_ORDER = ("position",)


def readable_collections(actor: Actor) -> QuerySet[Collection]:
    """The one place that decides which collections an actor may read."""
    granted = actor.grants.collections
    return (
        Collection.objects.all() if granted is None else Collection.objects.filter(Q(shared=True) | Q(name__in=granted))
    )


def access_collections(actor: Actor, names: Sequence[str]) -> list[Collection]:
    """Without a grant on its name, a collection that exists and one that does not get the same refusal."""
    found = {collection.name: collection for collection in readable_collections(actor).filter(name__in=names)}
    granted = actor.grants.collections
    for name in names:
        if name in found:
            continue
        if granted is None or name in granted:
            raise NotFound(f"There is no collection named {name}. An admin can create it.")
        raise Forbidden(f"You may read no collection named {name}. Check the name, or ask an admin for a grant.")
    return list(found.values())


def access_collection(actor: Actor, name: str) -> Collection:
    return access_collections(actor, [name])[0]


def list_collections(actor: Actor) -> QuerySet[Collection]:
    """With `document_count`."""
    return readable_collections(actor).annotate(document_count=Count("documents"))


def readable_sites(actor: Actor) -> QuerySet[Site]:
    return Site.objects.all() if actor.admin else Site.objects.none()


def list_sites(actor: Actor) -> QuerySet[Site]:
    """With `document_count`."""
    actor.require_admin()
    return readable_sites(actor).select_related("collection", "job").annotate(document_count=Count("documents"))


def access_site(actor: Actor, site_id: str) -> Site:
    site = list_sites(actor).filter(public_id=site_id).first()
    if site is None:
        raise NotFound("There is no site with this id.")
    return site


def readable_documents(actor: Actor) -> QuerySet[Document]:
    documents = Document.objects.filter(collection__in=readable_collections(actor))
    return documents.select_related("collection", "served", "latest__job", "latest__actor")


def list_documents(actor: Actor, collection: Collection, status: str | None = None) -> QuerySet[Document]:
    documents = readable_documents(actor).filter(collection=collection)
    return documents.filter(latest__status=status) if status else documents


def access_document(actor: Actor, document_id: str) -> Document:
    document = readable_documents(actor).filter(public_id=document_id).first()
    if document is None:
        raise NotFound("There is no document with this id.")
    return document


def history(document: Document) -> QuerySet[DocumentVersion]:
    return document.versions.select_related("actor", "proposer", "job")


def access_version(actor: Actor, document: Document, number: int | None = None) -> DocumentVersion:
    """The version that is served, or else the latest. What an admin has replaced, only admins read."""
    current = document.served or document.latest
    if number is None or number == current.version:
        return current
    actor.require_admin()
    version = history(document).filter(version=number).first()
    if version is None:
        raise NotFound(f"This document has no version {number}. Its latest is {document.latest.version}.")
    return version


def chunks_of(version: DocumentVersion) -> QuerySet[Chunk]:
    """None until the version is ready."""
    return version.chunks.all() if version.status == DocumentVersion.Status.READY else Chunk.objects.none()


def access_chunk(actor: Actor, document: Document, chunk_id: str) -> Chunk:
    chunk = Chunk.objects.filter(version__document=document, public_id=chunk_id).select_related("version").first()
    if chunk is None:
        raise NotFound("This document has no chunk with this id.")
    access_version(actor, document, chunk.version.version)
    return chunk


def readable_chunks(actor: Actor) -> QuerySet[Chunk]:
    """Those of replaced versions too, for whoever has their ids from a search or a receipt."""
    chunks = Chunk.objects.filter(version__document__collection__in=readable_collections(actor))
    return chunks.select_related("version__document__collection")
