"""A collection's sites."""

from django import forms
from django.http import HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from knowledge_app.selectors import access_collection, access_site, list_sites
from knowledge_app.services.sites import DEFAULT_HOURS, DEFAULT_PAGES, MOST_PAGES, add_site, delete_site, refresh_site
from rollbook_core.pages.access import FORM, POST, PageRequest, page
from rollbook_core.pages.forms import form_errors
from rollbook_core.pages.responses import go_to, show
from rollbook_core.tenants.models import Role


class SiteForm(forms.Form):
    url = forms.CharField(
        label=gettext_lazy("Sitemap or start page"),
        widget=forms.URLInput({"placeholder": "https://example.com/help/"}),
        help_text=gettext_lazy("The pages below it become documents, as far as the site's robots.txt allows."),
    )
    max_pages = forms.IntegerField(
        label=gettext_lazy("Most pages"), min_value=1, max_value=MOST_PAGES, initial=DEFAULT_PAGES
    )
    refresh_hours = forms.TypedChoiceField(
        label=gettext_lazy("Refresh"),
        coerce=int,
        empty_value=None,
        required=False,
        initial=DEFAULT_HOURS,
        choices=[
            (1, gettext_lazy("Every hour")),
            (24, gettext_lazy("Every day")),
            (168, gettext_lazy("Every week")),
            ("", gettext_lazy("Only by hand")),
        ],
    )


@page(Role.ADMIN, "site.created", methods=FORM)
def sites(request: PageRequest, name: str) -> HttpResponse:
    form = SiteForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with form_errors(request, form):
            add_site(actor=request.actor, collection=name, **form.cleaned_data)
            return go_to(request, "collection-sites", name)
    with request.actor.transaction():
        collection = access_collection(request.actor, name)
        found = list(list_sites(request.actor).filter(collection=collection).order_by("id"))
    context = {
        "collection": collection,
        "form": form,
        "sites": found,
        "busy": any(site.is_refreshing for site in found),
    }
    return show(request, "knowledge/sites.html", context)


@page(Role.ADMIN, "site.refreshed", methods=POST)
def refresh(request: PageRequest, id: str) -> HttpResponse:
    return go_to(request, "collection-sites", refresh_site(actor=request.actor, site_id=id).collection.name)


@page(Role.ADMIN, "site.deleted", methods=POST)
def remove(request: PageRequest, id: str) -> HttpResponse:
    with request.actor.transaction():
        collection = access_site(request.actor, id).collection
    delete_site(actor=request.actor, site_id=id)
    return go_to(request, "collection-sites", collection.name, toast=_("The site and its pages are deleted."))
