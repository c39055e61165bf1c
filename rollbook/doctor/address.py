"""The way from a browser to the server: the sign-in page is fetched from the base URL, through any proxy."""

import os
import ssl
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from urllib.parse import urlsplit

from django.conf import settings
from django.urls import reverse

from rollbook.doctor.findings import Findings, error, first_line, warning

SECONDS = 10


def check_address() -> Findings:
    url = settings.BASE_URL
    try:
        answer = _fetch()
    except ssl.SSLError as failure:
        fix = "Give the proxy a valid certificate for that name. For your own authority's, set SSL_CERT_FILE here."
        yield error("certificate", f"TLS to {url} failed ({first_line(failure)}).", fix)
        return
    except (OSError, HTTPException) as failure:
        # Many networks keep a server from reaching its own public address.
        fix = "If users cannot open it either, check ROLLBOOK_BASE_URL, the proxy, and that `rollbook web` runs."
        yield warning("unreachable", f"{url} does not answer this machine ({first_line(failure)}).", fix)
        return
    if not answer.getheader("X-Request-Id", "").startswith("req_"):
        cause = f"{url} answers with {answer.status}, but not from Rollbook."
        yield error("other_site", cause, "Check ROLLBOOK_BASE_URL, and that the proxy reaches `rollbook web`.")
    elif answer.status == HTTPStatus.MOVED_PERMANENTLY:
        cause = "The server does not learn that a request came over TLS, so pages redirect without end."
        yield error("redirect_loop", cause, "Have the proxy send `X-Forwarded-Proto: https`.")
    elif answer.status == HTTPStatus.BAD_REQUEST:
        cause = "The server refuses the host name that reaches it."
        yield error("refused_host", cause, "Have the proxy pass `Host` on, and give the server this ROLLBOOK_BASE_URL.")
    elif answer.status != HTTPStatus.OK:
        cause = f"The sign-in page at {url} answers with {answer.status}."
        yield error("page", cause, f"Look for {answer.getheader('X-Request-Id')} in the web server's log.")
    # `--host 0.0.0.0` is in no variable, so only the server itself can tell.
    elif not os.environ.get("ROLLBOOK_BASE_URL") and _fetch(Host="another.invalid").status == HTTPStatus.OK:
        cause = "The server answers under any host name, and without TLS."
        yield warning(
            "open", cause, "If other machines reach it, put a proxy with TLS first and set ROLLBOOK_BASE_URL."
        )


def _fetch(**headers: str) -> HTTPResponse:
    parts = urlsplit(settings.BASE_URL)
    connect = HTTPSConnection if parts.scheme == "https" else HTTPConnection
    with closing(connect(parts.netloc, timeout=SECONDS)) as connection:
        connection.request("GET", reverse("account_login"), headers=headers)
        return connection.getresponse()
