"""Adding documents: files, pasted text and URLs."""

from collections.abc import Callable

from django import forms
from django.http import HttpResponse

from knowledge_app.models import Document
from knowledge_app.selectors import access_collection
from knowledge_app.services.uploads import add_file, add_text, add_url
from rollbook_core.base.errors import Invalid
from rollbook_core.pages.access import FORM, POST, PageRequest, page
from rollbook_core.pages.forms import LongText, form_errors
from rollbook_core.pages.responses import go_to, show
from rollbook_core.tenants.models import Role


class TextForm(forms.Form):
    title = forms.CharField(help_text="Citations show it. A title that is already here makes a new version.")
    text = LongText(rows=14, help_text="Plain text or Markdown.")


class UrlForm(forms.Form):
    url = forms.CharField(
        label="URL",
        widget=forms.URLInput({"placeholder": "https://"}),
        help_text="A web page, of which the main text is kept, or a file such as a PDF.",
    )
    title = forms.CharField(required=False, empty_value=None, help_text="Leave it blank to take the page's own.")


@page(Role.ADMIN, "document.created", methods=POST)
def upload(request: PageRequest, name: str) -> HttpResponse:
    """The page's script sends one file a request, so that each has its own progress and its own refusal."""
    files = request.FILES.getlist("file")
    if len(files) != 1:
        raise Invalid("Send one file.")
    add_file(actor=request.actor, collection=name, file=files[0], title=request.POST.get("title"))
    return HttpResponse(status=204)


@page(Role.ADMIN, "document.created", methods=FORM)
def paste_text(request: PageRequest, name: str) -> HttpResponse:
    return _add(request, name, TextForm, add_text, "Paste text")


@page(Role.ADMIN, "document.created", methods=FORM)
def fetch_url(request: PageRequest, name: str) -> HttpResponse:
    return _add(request, name, UrlForm, add_url, "Add a URL")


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
