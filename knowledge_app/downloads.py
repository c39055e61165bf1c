"""Sending an original back, from the API or from a page."""

from django.http import FileResponse

from knowledge_app.selectors import access_document, access_version
from knowledge_app.services.originals import open_original
from rollbook_core.tenants.actors import Actor

# A stranger's HTML must not run on our origin, even in a browser that shows an attachment.
INERT = {
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": "sandbox",
    "Cache-Control": "private, no-store",
}


def download(actor: Actor, document_id: str, number: int | None) -> FileResponse:
    with actor.transaction():
        version = access_version(actor, access_document(actor, document_id), number)
    return FileResponse(open_original(version), as_attachment=True, filename=version.file_name, headers=INERT)
