from django.http import HttpResponse

from rollbook_core.pages.access import PageRequest, page
from rollbook_core.pages.responses import go_to
from rollbook_core.tenants.models import Role


@page(Role.VIEWER, "tenant.read")
def first_page(request: PageRequest) -> HttpResponse:
    return go_to(request, "memories")
