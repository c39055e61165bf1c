"""Originals over HTTP: refusing an oversized one on its way in, and sending one back, or a page of it."""

from typing import Any

from django.conf import settings
from django.core.files.uploadhandler import TemporaryFileUploadHandler
from django.http import FileResponse, HttpResponse

from knowledge_app.selectors import access_chunk, access_document, access_version
from knowledge_app.services.originals import as_source, open_original
from rollbook_core.base.bodies import OTHER_FIELDS_BYTES, require_upload_size
from rollbook_core.base.errors import NotFound
from rollbook_core.reading.parsing import Caps, draw_page
from rollbook_core.tenants.actors import Actor

DRAWING_SECONDS = 60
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


def marked_page(actor: Actor, document_id: str, chunk_id: str) -> HttpResponse:
    """A picture of the page that a chunk stands on."""
    with actor.transaction():
        chunk = access_chunk(actor, access_document(actor, document_id), chunk_id)
    if chunk.page is None:
        raise NotFound("This passage stands on no page.")
    caps = Caps(min(settings.PARSE_SECONDS, DRAWING_SECONDS), settings.PARSE_MEMORY_BYTES)
    with as_source(chunk.version) as source:
        picture = draw_page(source, caps, chunk.page, chunk.content)
    return HttpResponse(picture, content_type="image/png", headers=INERT)


class CappedUploadHandler(TemporaryFileUploadHandler):
    def handle_raw_input(self, input_data: Any, META: Any, content_length: int, *_: Any, **__: Any) -> None:
        require_upload_size(content_length - OTHER_FIELDS_BYTES)
