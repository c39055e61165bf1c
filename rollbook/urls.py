"""Each package lists its own `api_routes`, below /api/v1/, and its `page_routes`, below /t/<tenant>/."""

from django.urls import include, path, re_path
from drf_spectacular.views import SpectacularJSONAPIView

from entities_app import urls as entities
from knowledge_app import urls as knowledge
from memory_app.api import urls as memory_api
from memory_app.views import analysis as analysis_pages
from memory_app.views import sessions as session_pages
from memory_app.views import urls as memory_pages
from rollbook import health
from rollbook.context import urls as context
from rollbook.dashboard import urls as dashboard
from rollbook.governance import urls as governance
from rollbook.mcp import urls as mcp
from rollbook.monitoring.metrics import metrics
from rollbook.providers import urls as providers
from rollbook.team import urls as team
from rollbook_core.api.jobs import JobDetail
from rollbook_core.api.problems import unknown_route
from rollbook_core.pages.oversized import bad_request

api_routes = [
    *team.api_routes,
    *memory_api.api_routes,
    *entities.api_routes,
    *knowledge.api_routes,
    *context.api_routes,
    *providers.api_routes,
    *governance.api_routes,
    path("jobs/<id>", JobDetail.as_view()),
    path("schema", SpectacularJSONAPIView.as_view(), name="api-schema"),
]

page_routes = [
    *dashboard.page_routes,
    *analysis_pages.page_routes,
    *memory_pages.page_routes,
    *session_pages.page_routes,
    *entities.page_routes,
    *knowledge.page_routes,
    *context.page_routes,
    *providers.page_routes,
    *governance.page_routes,
    *team.page_routes,
]

handler500 = health.failed
handler400 = bad_request

urlpatterns = [
    path("healthz", health.alive),
    path("readyz", health.ready),
    path("metrics", metrics),
    path("api/v1/", include(api_routes)),
    path("t/<tenant>/", include(page_routes)),
    *mcp.site_routes,
    *team.site_routes,
    *dashboard.site_routes,
    re_path("^api/", unknown_route),
]
