"""The routes of sites."""

from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from knowledge_app.selectors import (
    access_collection,
    access_site,
    list_sites,
)
from knowledge_app.services.sites import (
    DEFAULT_HOURS,
    DEFAULT_PAGES,
    MOST_HOURS,
    MOST_PAGES,
    add_site,
    delete_site,
    refresh_site,
)
from rollbook_core.api.endpoints import Call, endpoint
from rollbook_core.api.fields import (
    Flag,
    Input,
    Integer,
    Output,
    PageQuery,
    Text,
    Time,
)
from rollbook_core.api.outputs import FailureOutput
from rollbook_core.api.schema import page_of


class SiteInput(Input):
    url = Text(help_text="A sitemap or a start page. The same URL again changes that site, and refreshes it.")
    max_pages = Integer(default=DEFAULT_PAGES, min_value=1, max_value=MOST_PAGES)
    refresh_hours = Integer(
        default=DEFAULT_HOURS, allow_null=True, min_value=1, max_value=MOST_HOURS, help_text="Null for only by hand."
    )


class PageFailureOutput(FailureOutput):
    url = Text()


class RefreshOutput(Output):
    pages = serializers.IntegerField()
    added = serializers.IntegerField()
    updated = serializers.IntegerField()
    removed = serializers.IntegerField()
    blocked = serializers.IntegerField(help_text="By robots.txt.")
    failed = serializers.IntegerField()
    failures = PageFailureOutput(many=True, help_text="The first of them.")
    limit_reached = Flag()


class SiteOutput(Output):
    id = Text(source="public_id")
    collection = Text(source="collection.name")
    url = Text()
    max_pages = serializers.IntegerField()
    refresh_hours = serializers.IntegerField(allow_null=True)
    status = Text(help_text="`refreshing`, `ready` or `failed`. Its documents are read after they are fetched.")
    documents = serializers.IntegerField(source="document_count")
    result = RefreshOutput(allow_null=True, help_text="Of the last refresh that reached its end.")
    error = FailureOutput(allow_null=True)
    refreshed_at = Time(allow_null=True)
    due_at = Time(allow_null=True)
    created_at = Time()


class SiteList(APIView):
    @endpoint("site.read", query=PageQuery, answers={200: page_of(SiteOutput)}, admin=True)
    def get(self, call: Call, name: str) -> Response:
        """List a collection's sites."""
        sites = list_sites(call.actor).filter(collection=access_collection(call.actor, name))
        return call.page(sites, ("public_id",), SiteOutput)

    @endpoint("site.created", body=SiteInput, answers={202: SiteOutput}, admin=True)
    def post(self, call: Call, name: str) -> Response:
        """Keep the pages of a help centre as documents."""
        return Response(SiteOutput(add_site(actor=call.actor, collection=name, **call.body)).data, status=202)


class SiteDetail(APIView):
    @endpoint("site.read", answers={200: SiteOutput}, admin=True)
    def get(self, call: Call, id: str) -> Response:
        """Read a site's state."""
        return Response(SiteOutput(access_site(call.actor, id)).data)

    @endpoint("site.deleted", answers={204: None}, admin=True)
    def delete(self, call: Call, id: str) -> Response:
        """Delete a site for good, with its documents."""
        delete_site(actor=call.actor, site_id=id)
        return Response(status=204)


class SiteRefresh(APIView):
    @endpoint("site.refreshed", answers={202: SiteOutput}, admin=True)
    def post(self, call: Call, id: str) -> Response:
        """Fetch a site's pages again now."""
        return Response(SiteOutput(refresh_site(actor=call.actor, site_id=id)).data, status=202)
