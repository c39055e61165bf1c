"""Each package lists its own `api_routes`, below /api/v1/, and its `page_routes`, below /t/<tenant>/."""

from django.urls import include, path, re_path
from drf_spectacular.views import SpectacularJSONAPIView

from context_app import urls as context
from dashboard_app import urls as dashboard
from entities_app import urls as entities
from governance_app import urls as governance
from knowledge_app import urls as knowledge
from memory_app import urls as memory
from memory_app.mem0 import api as mem0
from notify_app import urls as notify
from rollbook_core.api.outputs import JobDetail
from rollbook_core.api.problems import unknown_route
from rollbook_core.pages.locales import scripts_words
from rollbook_core.pages.responses import bad_request
from rollbook_core.providers.admin import urls as providers
from rollbook_ops.monitoring import health
from rollbook_ops.monitoring.metrics import metrics
from team_app import urls as team

api_routes = [
    *team.api_routes,
    *memory.api_routes,
    *entities.api_routes,
    *knowledge.api_routes,
    *context.api_routes,
    *providers.api_routes,
    *governance.api_routes,
    *notify.api_routes,
    path("jobs/<id>", JobDetail.as_view()),
    path("schema", SpectacularJSONAPIView.as_view(), name="api-schema"),
]

page_routes = [
    *dashboard.page_routes,
    *memory.page_routes,
    *entities.page_routes,
    *knowledge.page_routes,
    *context.page_routes,
    *providers.page_routes,
    *governance.page_routes,
    *notify.page_routes,
    *team.page_routes,
]

handler500 = health.failed
handler400 = bad_request

urlpatterns = [
    path("healthz", health.alive),
    path("readyz", health.ready),
    path("metrics", metrics),
    path("words/<language>.js", scripts_words, name="words"),
    path("api/v1/", include(api_routes)),
    path("mem0/", include(mem0.routes)),
    path("t/<tenant>/", include(page_routes)),
    *context.site_routes,
    *team.site_routes,
    *dashboard.site_routes,
    re_path("^api/", unknown_route),
]
