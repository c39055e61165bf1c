"""Request bodies that are too large, or that come in chunks with no declared length."""

import io
from collections.abc import Iterable
from typing import Any
from wsgiref.types import InputStream, StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent

from rollbook_core.base.errors import TooLarge
from rollbook_core.base.limits import KB, MB, limits

OTHER_FIELDS_BYTES = 64 * KB
"""The room in a multipart form beside its file."""


class BodyTooLarge(TooLarge, RequestDataTooBig):
    """A page's form is read by the CSRF check, before any view, where only Django's own refusals are understood."""


def oversized_body() -> BodyTooLarge:
    return BodyTooLarge(f"A body has at most {_size(limits().body_bytes)}. Split it into several requests.")


def oversized_upload() -> BodyTooLarge:
    return BodyTooLarge(f"A file has at most {_size(limits().upload_bytes)}. Split it into smaller files.")


def require_upload_size(size: int) -> None:
    if size > limits().upload_bytes:
        raise oversized_upload()


def _size(count: int) -> str:
    return f"{count:,} bytes" if count % MB else f"{count // MB:,} MB"


def size_refusal(error: Exception) -> TooLarge | None:
    """Django's own refusals name its settings, which tell a caller nothing."""
    if isinstance(error, RequestDataTooBig):
        return error if isinstance(error, TooLarge) else oversized_body()
    if isinstance(error, TooManyFieldsSent | TooManyFilesSent):
        fields, files = settings.DATA_UPLOAD_MAX_NUMBER_FIELDS, settings.DATA_UPLOAD_MAX_NUMBER_FILES
        return TooLarge(f"A form has at most {fields:,} fields and {files:,} files. Send fewer at a time.")
    return None


def with_chunked_bodies(application: WSGIApplication) -> WSGIApplication:
    """Django takes a body without a `Content-Length` for an empty one, which would drop a change in silence.

    It is told the greatest length allowed instead. The body is still read only when a view asks for it.
    """

    def respond(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if "HTTP_TRANSFER_ENCODING" in environ and environ.get("wsgi.input_terminated"):
            if environ.get("CONTENT_TYPE", "").lower().startswith("multipart/form-data"):
                most, refusal = limits().upload_bytes + OTHER_FIELDS_BYTES, oversized_upload()
            else:
                most, refusal = limits().body_bytes, oversized_body()
            environ["CONTENT_LENGTH"] = str(most)
            environ["wsgi.input"] = io.BufferedReader(_Capped(environ["wsgi.input"], most, refusal))
        return application(environ, start_response)

    return respond


class _Capped(io.RawIOBase):
    def __init__(self, stream: InputStream, most: int, refusal: BodyTooLarge) -> None:
        self._stream, self._room, self._refusal = stream, most, refusal

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._stream.read(min(len(buffer), self._room))
            self._room -= len(data)
            # Django stops at the length that it was told, so the look beyond it cannot wait for another call.
            over = not self._room and self._stream.read(1)
        except Exception as error:
            raise OSError("The chunks of the body are malformed or cut off.") from error
        if over:
            raise self._refusal
        buffer[: len(data)] = data
        return len(data)
