from django import forms
from django.db.models.functions import Collate
from django.http import FileResponse, HttpResponse
from django_htmx.http import HttpResponseClientRefresh

from knowledge_app.downloads import download
from knowledge_app.models import DocumentVersion
from knowledge_app.selectors import (
    BY_TITLE,
    READING_ORDER,
    access_collection,
    access_document,
    access_version,
    chunks_of,
    history,
    list_documents,
)
from knowledge_app.services.removal import delete_document
from knowledge_app.services.uploads import retry_document
from rollbook_core.base.errors import Invalid
from rollbook_core.base.limits import limits
from rollbook_core.pages.access import POST, PageRequest, page
from rollbook_core.pages.responses import go_to, show
from rollbook_core.pages.tables import table_page
from rollbook_core.tenants.models import Role

SORTS = {"title": BY_TITLE, "updated": ("latest_id",)}
VERSIONS_SHOWN = 20


@page(Role.VIEWER, "document.read")
def documents(request: PageRequest, name: str) -> HttpResponse:
    collection = access_collection(request.actor, name)
    rows = list_documents(request.actor, collection, request.GET.get("status"))
    if words := request.GET.get("q", "").strip():
        # In the titles' own collation, only ASCII letters have a case.
        rows = rows.alias(spelled=Collate("title", "default")).filter(spelled__icontains=words)
    context = {
        "collection": collection,
        "table": table_page(request, rows, SORTS, "-updated"),
        "unfinished": collection.documents.filter(latest__status__in=DocumentVersion.UNFINISHED).count(),
        "statuses": DocumentVersion.OF_LATEST,
        "limits": limits(),
    }
    return show(request, "knowledge/documents.html", context)


@page(Role.VIEWER, "document.read")
def document(request: PageRequest, id: str) -> HttpResponse:
    found = access_document(request.actor, id)
    if request.htmx.target == "state" and not found.latest.unfinished:
        return HttpResponseClientRefresh()
    version = access_version(request.actor, found, _version_number(request))
    context = {
        "document": found,
        "collection": found.collection,
        "shown": version,
        "sought": chunks_of(version).filter(public_id=request.GET.get("chunk", "")).first(),
        "table": table_page(request, chunks_of(version), {"position": READING_ORDER}, "position"),
        "versions": history(found).order_by("-version")[:VERSIONS_SHOWN],
        "limits": limits(),
    }
    return show(request, "knowledge/document.html", context)


@page(Role.VIEWER, "document.read", transaction=False)
def original(request: PageRequest, id: str) -> FileResponse:
    return download(request.actor, id, _version_number(request))


@page(Role.ADMIN, "document.updated", methods=POST)
def retry(request: PageRequest, id: str) -> HttpResponse:
    retry_document(actor=request.actor, document_id=id)
    return go_to(request, "document", id)


@page(Role.ADMIN, "document.deleted", methods=POST)
def remove_document(request: PageRequest, id: str) -> HttpResponse:
    with request.actor.transaction():
        collection = access_document(request.actor, id).collection
    delete_document(actor=request.actor, document_id=id, if_match=_version_number(request))
    return go_to(request, "collection", collection.name, toast="The document is deleted.")


def _version_number(request: PageRequest) -> int | None:
    try:
        number: int | None = forms.IntegerField(required=False).clean(request.GET.get("version"))
    except forms.ValidationError:
        raise Invalid.field("version", "A version is a whole number.") from None
    return number
