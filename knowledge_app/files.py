"""Originals over HTTP: refusing an oversized one on its way in, and sending one back."""

from typing import Any

from django.core.files.uploadhandler import TemporaryFileUploadHandler
from django.http import FileResponse

from knowledge_app.selectors import access_document, access_version
from knowledge_app.services.originals import open_original
from rollbook_core.base.bodies import OTHER_FIELDS_BYTES, require_upload_size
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


class CappedUploadHandler(TemporaryFileUploadHandler):
    def handle_raw_input(self, input_data: Any, META: Any, content_length: int, *_: Any, **__: Any) -> None:
        require_upload_size(content_length - OTHER_FIELDS_BYTES)
