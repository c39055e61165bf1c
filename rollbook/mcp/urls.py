from django.urls import URLPattern, path

from rollbook.mcp.views import McpView

site_routes: list[URLPattern] = [path("mcp", McpView.as_view())]
