"""Adding documents, and the pages of one."""

from collections.abc import Callable

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.db.models.functions import Collate
from django.http import FileResponse, HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django_htmx.http import HttpResponseClientRefresh

from knowledge_app.files import download, marked_page
from knowledge_app.models import Document, DocumentVersion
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
from knowledge_app.services.revising import rename_document, reread_document, retry_document
from knowledge_app.services.uploads import add_file, add_text, add_url, replace_file
from rollbook_core.base.errors import Invalid
from rollbook_core.base.limits import limits
from rollbook_core.pages.access import FORM, POST, PageRequest, page
from rollbook_core.pages.forms import LongText, encoding_choices, form_errors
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
        "encodings": encoding_choices,
    }
    return show(request, "knowledge/documents.html", context)


@page(Role.VIEWER, "document.read")
def document(request: PageRequest, id: str) -> HttpResponse:
    found = access_document(request.actor, id)
    if request.htmx.target == "state" and not found.latest.unfinished:
        return HttpResponseClientRefresh()
    version = access_version(request.actor, found, _version_number(request))
    chunks = chunks_of(version)
    sought = chunks.filter(public_id=request.GET.get("chunk", "")).first()
    context = {
        "document": found,
        "collection": found.collection,
        "shown": version,
        "sought": sought,
        # Slides have numbers too, but cannot be drawn.
        "has_page": sought and sought.page and sought.locator != f"Slide {sought.page}",
        "around": sought
        and chunks.filter(position__range=(sought.position - 1, sought.position + 1)).order_by("position"),
        "table": table_page(request, chunks, {"position": READING_ORDER}, "position"),
        "versions": history(found).order_by("-version")[:VERSIONS_SHOWN],
        "limits": limits(),
        "encodings": encoding_choices,
    }
    return show(request, "knowledge/document.html", context)


@page(Role.VIEWER, "document.read", transaction=False)
def original(request: PageRequest, id: str) -> FileResponse:
    return download(request.actor, id, _version_number(request))


@page(Role.ADMIN, "document.updated", methods=POST)
def retry(request: PageRequest, id: str) -> HttpResponse:
    retry_document(actor=request.actor, document_id=id)
    return go_to(request, "document", id)


@page(Role.VIEWER, "document.read", transaction=False)
def page_picture(request: PageRequest, id: str) -> HttpResponse:
    return marked_page(request.actor, id, request.GET.get("chunk", ""))


@page(Role.ADMIN, "document.updated", methods=POST)
def reread(request: PageRequest, id: str) -> HttpResponse:
    reread_document(actor=request.actor, document_id=id)
    return go_to(request, "document", id)


class TitleForm(forms.Form):
    title = forms.CharField(
        label=gettext_lazy("Title"),
        help_text=gettext_lazy("Citations show it. Once edited, it stays when the file is replaced."),
    )


@page(Role.ADMIN, "document.updated", methods=FORM)
def rename(request: PageRequest, id: str) -> HttpResponse:
    with request.actor.transaction():
        found = access_document(request.actor, id)
    form = TitleForm(request.POST if request.method == "POST" else None, initial={"title": found.title})
    if form.is_valid():
        with form_errors(request, form):
            rename_document(actor=request.actor, document_id=id, **form.cleaned_data)
            return go_to(request, "document", id, toast=_("Saved."))
    return show(request, "knowledge/rename.html", {"form": form, "document": found})


@page(Role.ADMIN, "document.deleted", methods=POST)
def remove_document(request: PageRequest, id: str) -> HttpResponse:
    with request.actor.transaction():
        collection = access_document(request.actor, id).collection
    delete_document(actor=request.actor, document_id=id, if_match=_version_number(request))
    return go_to(request, "collection", collection.name, toast=_("The document is deleted."))


def _version_number(request: PageRequest) -> int | None:
    try:
        number: int | None = forms.IntegerField(required=False).clean(request.GET.get("version"))
    except forms.ValidationError:
        raise Invalid.field("version", "A version is a whole number.") from None
    return number


# Adding documents: files, pasted text and URLs.


class TextForm(forms.Form):
    title = forms.CharField(
        label=gettext_lazy("Title"),
        help_text=gettext_lazy("Citations show it. A title that is already here makes a new version."),
    )
    text = LongText(label=gettext_lazy("Text"), rows=14, help_text=gettext_lazy("Plain text or Markdown."))


class UrlForm(forms.Form):
    url = forms.CharField(
        label="URL",
        widget=forms.URLInput({"placeholder": "https://"}),
        help_text=gettext_lazy("A web page, of which the main text is kept, or a file such as a PDF."),
    )
    title = forms.CharField(
        label=gettext_lazy("Title"),
        required=False,
        empty_value=None,
        help_text=gettext_lazy("Leave it blank to take the page's own."),
    )
    encoding = forms.ChoiceField(label=gettext_lazy("Encoding"), required=False, choices=encoding_choices)


@page(Role.ADMIN, "document.created", methods=POST)
def upload(request: PageRequest, name: str) -> HttpResponse:
    title, encoding = request.POST.get("title"), request.POST.get("encoding")
    add_file(actor=request.actor, collection=name, file=_one_file(request), title=title, encoding=encoding)
    return HttpResponse(status=204)


@page(Role.ADMIN, "document.updated", methods=POST)
def replace(request: PageRequest, id: str) -> HttpResponse:
    replace_file(actor=request.actor, document_id=id, file=_one_file(request), encoding=request.POST.get("encoding"))
    return HttpResponse(status=204)


def _one_file(request: PageRequest) -> UploadedFile:
    """The page's script sends one file a request, so that each has its own progress and its own refusal."""
    files: list[UploadedFile] = request.FILES.getlist("file")
    if len(files) != 1:
        raise Invalid("Send one file.")
    return files[0]


@page(Role.ADMIN, "document.created", methods=FORM)
def paste_text(request: PageRequest, name: str) -> HttpResponse:
    return _add(request, name, TextForm, add_text, _("Paste text"))


@page(Role.ADMIN, "document.created", methods=FORM)
def fetch_url(request: PageRequest, name: str) -> HttpResponse:
    return _add(request, name, UrlForm, add_url, _("Add a URL"))


def _add(
    request: PageRequest, name: str, form_type: type[forms.Form], add: Callable[..., Document], heading: str
) -> HttpResponse:
    with request.actor.transaction():
        collection = access_collection(request.actor, name)
    form = form_type(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with form_errors(request, form):
            document = add(actor=request.actor, collection=name, **form.cleaned_data)
            return go_to(request, "document", document.public_id)
    return show(request, "knowledge/add.html", {"form": form, "collection": collection, "heading": heading})
