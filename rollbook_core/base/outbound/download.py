"""Downloads one URL into a file."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from email.message import EmailMessage
from typing import IO

import httpx2

from rollbook_core.base.outbound.client import MAX_BYTES, MAX_REDIRECTS, MAX_SECONDS, guarded_client
from rollbook_core.base.outbound.rules import OutboundError, check_url

_MAX_NAME_CHARACTERS = 200
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")


@dataclass(frozen=True)
class Download:
    """`url` is the last after redirects. `content_type` and `file_name` are empty where the server gives none."""

    url: str
    content_type: str
    charset: str | None
    file_name: str
    size: int


def fetch(
    url: str,
    *,
    into: IO[bytes],
    allowed_hosts: Collection[str] = (),
    max_bytes: int = MAX_BYTES,
    max_seconds: float = MAX_SECONDS,
    max_redirects: int = MAX_REDIRECTS,
) -> Download:
    """Write the decompressed body to `into`. Every failure is an `OutboundError`, and may leave a part written."""
    url = check_url(url, allowed_hosts=allowed_hosts)
    client = guarded_client(
        allowed_hosts=allowed_hosts, max_bytes=max_bytes, max_seconds=max_seconds, max_redirects=max_redirects
    )
    try:
        with client, client.stream("GET", url) as response:
            _check_status(response)
            size = sum(into.write(chunk) for chunk in response.iter_bytes())
    except httpx2.TimeoutException as error:
        raise OutboundError(
            "The server took too long to answer. Try again, or upload the file instead.", code="timeout", retryable=True
        ) from error
    except httpx2.TooManyRedirects as error:
        raise OutboundError(
            f"The URL redirects more than {max_redirects} times. Give the final address.", code="too_many_redirects"
        ) from error
    except httpx2.ConnectError as error:
        raise OutboundError(
            f"The server could not be reached: {error}. Check the address, or try again later.", retryable=True
        ) from error
    except (httpx2.RequestError, httpx2.InvalidURL, UnicodeError) as error:
        raise OutboundError(
            "The server's answer was cut off or malformed. Try again, or upload the file instead.",
            code="bad_response",
            retryable=True,
        ) from error
    into.flush()
    content_type = _printable(response.headers.get("content-type", "").partition(";")[0]).lower()
    return Download(str(response.url), content_type, response.charset_encoding, _file_name(response), size)


def _check_status(response: httpx2.Response) -> None:
    status = response.status_code
    if response.is_success:
        return
    retryable = status >= 500 or status in (408, 429)
    advice = "Try again later." if retryable else "Check that the address opens without signing in."
    answer = f"{status} {httpx2.codes.get_reason_phrase(status)}".strip()
    raise OutboundError(
        f"The server answered {answer}. {advice}", code="http_error", retryable=retryable, http_status=status
    )


def _file_name(response: httpx2.Response) -> str:
    disposition = _printable(response.headers.get("content-disposition", ""))
    # Where both are given, the plain name is a fallback in ASCII, and the parser would take the first.
    if re.search(r"filename\*\s*=", disposition, re.IGNORECASE):
        disposition = re.sub(r';\s*filename\s*=\s*("[^"]*"|[^;]*)', "", disposition, flags=re.IGNORECASE)
    message = EmailMessage()
    try:
        message["Content-Disposition"] = disposition
        stated = message.get_filename()
    except (ValueError, LookupError):
        stated = None
    name = re.split(r"[/\\]", stated or response.url.path)[-1]
    return _printable(name).lstrip(".")[-_MAX_NAME_CHARACTERS:]


def _printable(text: str) -> str:
    return _UNPRINTABLE.sub("", text).strip()
