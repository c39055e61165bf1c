from django.urls import URLPattern, path
from django.views.generic import TemplateView

from dashboard_app.views import connect, overview, playground, search, timeline

site_routes: list[URLPattern] = [
    path("api/v1/docs", TemplateView.as_view(template_name="api_docs.html"), name="api-docs"),
]

page_routes: list[URLPattern] = [
    path("", overview.overview, name="tenant"),
    path("search", search.search, name="search"),
    path("connect", connect.connect, name="connect"),
    path("playground", playground.playground, name="playground"),
    path("entities/<type>/records/<key>/timeline", timeline.timeline, name="entity-timeline"),
]
