"""Refusing an oversized form by its declared length, before Django writes a byte of it to disk."""

from typing import Any

from django.core.files.uploadhandler import TemporaryFileUploadHandler

from rollbook_core.base.bodies import OTHER_FIELDS_BYTES, require_upload_size


class CappedUploadHandler(TemporaryFileUploadHandler):
    def handle_raw_input(self, input_data: Any, META: Any, content_length: int, *_: Any, **__: Any) -> None:
        require_upload_size(content_length - OTHER_FIELDS_BYTES)
