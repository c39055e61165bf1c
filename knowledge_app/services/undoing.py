"""A document cannot be hidden or set back, only deleted for good. So an undo lists uploads for a person to decide."""

from knowledge_app.models import DocumentVersion
from rollbook_core.audit.undoing.batches import Clash, Undo


def list_uploads(undo: Undo) -> None:
    with undo.run.transaction():
        versions = DocumentVersion.objects.filter(undo.target.versions()).order_by("id")
        latest = dict(versions.values_list("document__public_id", "version"))
    undo.report.conflicts += [Clash("document", id, "not_undoable", version=number) for id, number in latest.items()]
