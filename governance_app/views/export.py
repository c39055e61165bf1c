"""Downloading the whole tenant, or one person's data."""

import shlex
import tempfile
from contextlib import ExitStack

from django.http import FileResponse, HttpResponseBase
from django.utils import timezone
from django.utils.translation import gettext as _

from governance_app.archive.exporting import export_tenant
from governance_app.services.personal import as_download, export_person
from rollbook_core.audit import selectors
from rollbook_core.kinds import dependants_first
from rollbook_core.pages.access import FORM, POST, PageRequest, page
from rollbook_core.pages.responses import show
from rollbook_core.tenants.models import Role

EARLIER_SHOWN = 5


@page(Role.ADMIN, "tenant.exported", methods=FORM)
def export(request: PageRequest) -> HttpResponseBase:
    actor = request.actor
    if request.method == "POST":
        with ExitStack() as on_failure:
            # The file has no name, so no copy is left for an erasure to miss, even after a crash.
            file = on_failure.enter_context(tempfile.TemporaryFile())
            export_tenant(actor=actor, file=file)
            on_failure.pop_all()
        file.seek(0)
        return FileResponse(file, as_attachment=True, filename=f"{actor.tenant.name}-{timezone.now():%Y-%m-%d}.zip")
    earlier = selectors.events(actor, action="tenant.exported", outcome="ok").order_by(*selectors.NEWEST_FIRST)
    totals = {kind.total.exported: kind.model.objects.count() for kind in dependants_first() if kind.total}
    context = {
        "counts": totals | {_("Events"): selectors.events(actor).count()},
        "earlier": earlier[:EARLIER_SHOWN],
        "command": f"rollbook export {shlex.quote(actor.tenant.name)} export.zip\nrollbook import export.zip",
    }
    return show(request, "governance/export.html", context)


@page(Role.ADMIN, "entity.exported", methods=POST)
def person(request: PageRequest) -> HttpResponseBase:
    return as_download(export_person(actor=request.actor, reference=request.POST.get("entity", "")))
