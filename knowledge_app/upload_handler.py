"""Refusing an oversized form by its declared length, before Django writes a byte of it to disk."""

from typing import Any

from django.core.exceptions import RequestDataTooBig
from django.core.files.uploadhandler import TemporaryFileUploadHandler

from knowledge_app.services.uploads import require_upload_size
from rollbook_core.base.errors import TooLarge
from rollbook_core.base.limits import KB

OTHER_FIELDS_BYTES = 64 * KB


class UploadTooLarge(TooLarge, RequestDataTooBig):
    """A page's form is read by the CSRF check, before any view, where only Django's own refusals are understood."""


class CappedUploadHandler(TemporaryFileUploadHandler):
    def handle_raw_input(self, input_data: Any, META: Any, content_length: int, *_: Any, **__: Any) -> None:
        try:
            require_upload_size(content_length - OTHER_FIELDS_BYTES)
        except TooLarge as problem:
            raise UploadTooLarge(problem.detail) from None
