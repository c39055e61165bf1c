"""The checks that call something outside the process: the base URL, the file store, Valkey and the mail server."""

import os
import shutil
import smtplib
import ssl
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from urllib.parse import urlsplit

from django.conf import settings
from django.core.files.storage import FileSystemStorage, default_storage, storages
from django.core.mail import get_connection
from django.urls import reverse
from redis import RedisError

from knowledge_app.models import DocumentVersion
from rollbook_core.base.limits import MB, limits
from rollbook_core.base.storage import StorageUnavailable, try_storage
from rollbook_core.tenants.isolation import OWNER
from rollbook_ops.doctor.findings import Findings, error, first_line, warning
from rollbook_ops.monitoring.pulse import SCHEDULER, cluster_refusal, count_living, read_backlog

SECONDS = 10


def check_address() -> Findings:
    """The way from a browser to the server: the sign-in page is fetched from the base URL, through any proxy."""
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


SAMPLE = 20


def check_store() -> Findings:
    on_disk = isinstance(storages["default"], FileSystemStorage)
    try:
        refusal = try_storage()
    except StorageUnavailable as failure:
        fix = f"Make {settings.MEDIA_ROOT} a folder that this user can write to, on a disk with room."
        cause = failure.detail.partition(" Try again")[0]
        yield error(
            "store", cause, fix if on_disk else "Check the ROLLBOOK_S3_* variables, and that the bucket exists."
        )
        return
    if refusal:
        yield error(
            "old_versions",
            f"The bucket keeps old versions of deleted files, so erased uploads stay in it ({refusal}).",
            "Allow the key s3:ListBucketVersions and s3:DeleteObjectVersion, and lift any object lock.",
        )
    if on_disk and (free := shutil.disk_usage(settings.MEDIA_ROOT).free) < 10 * limits().upload_bytes:
        yield warning("low_disk", f"The disk of {settings.MEDIA_ROOT} has {free // MB:,} MB left.", "Make room on it.")


def check_originals() -> Findings:
    """A store can work, and yet not be the one that the other machines use."""
    newest = DocumentVersion.objects.using(OWNER).exclude(stored_as="").order_by("-id")[:SAMPLE]
    names = list(newest.values_list("stored_as", flat=True))
    if missing := sum(not default_storage.exists(name) for name in names):
        yield error(
            "other_store",
            f"The file store lacks {missing} of the {len(names)} newest uploads.",
            "Give every process the same ROLLBOOK_S3_* variables, or the same files/ in ROLLBOOK_HOME.",
        )


LONG_WAIT_SECONDS = 600
LATE_SEAL_SECONDS = 60


def check_processes() -> Findings:
    if refusal := cluster_refusal():
        yield error("broker_cluster", refusal)
        return
    try:
        living = count_living()
    except (RedisError, ValueError, TypeError) as failure:  # The last two come from options in the URL.
        yield error(
            "broker_away",
            f"Cannot use Valkey ({first_line(failure)}), so no job runs.",
            "Use the name on its certificate. For your own authority's, add ?ssl_ca_certs=FILE to REDIS_URL."
            if "CERTIFICATE_VERIFY_FAILED" in str(failure)
            else "Check REDIS_URL and its password, and that Valkey runs and admits this machine.",
        )
        return
    if not os.environ.get("REDIS_URL") and not any(living.values()):
        yield warning("stopped", "Rollbook is not running on this home.", "Start it with `rollbook serve`.")
        return
    schedulers = living.pop(SCHEDULER)
    for queue, count in living.items():
        if not count:
            fix = f"Start `rollbook worker`, or `rollbook worker --queue {queue}`, with this REDIS_URL."
            yield error("no_worker", f"No worker serves the queue {queue}.", fix)
    if not schedulers:
        cause = "No scheduler is running, so failed jobs are not retried, events are not sealed and nothing expires."
        yield error("no_scheduler", cause, "Start `rollbook scheduler` with this REDIS_URL.")


def check_backlog() -> Findings:
    backlog = read_backlog()
    for queue, seconds in backlog.longest_wait.items():
        if seconds > LONG_WAIT_SECONDS:
            cause = f"A job has waited {seconds / 60:,.0f} minutes in the queue {queue}."
            served_with = "bulk" if queue == "bulk" else "default"
            yield warning("slow_queue", cause, f"Add a `rollbook worker --queue {served_with}`.")
    if backlog.unsealed_age > LATE_SEAL_SECONDS:
        yield warning(
            "unsealed",
            f"An audit event has waited {backlog.unsealed_age:,.0f} seconds for its seal.",
            "Sealing needs the scheduler and a worker for the queue default. Read their logs.",
        )


def check_mail() -> Findings:
    """The mail server is greeted and signed in to, and no mail is sent."""
    try:
        with get_connection():
            pass
    except (OSError, ValueError) as failure:
        if isinstance(failure, smtplib.SMTPAuthenticationError):
            fix = "Check the user and the password in ROLLBOOK_EMAIL_URL, and percent-encode both."
        elif isinstance(failure, ssl.SSLCertVerificationError):
            fix = "Use the name on the mail server's certificate. For your own authority's, set SSL_CERT_FILE."
        elif isinstance(failure, ssl.SSLError | smtplib.SMTPNotSupportedError):
            fix = "In ROLLBOOK_EMAIL_URL, smtp+tls:// goes with port 587 and smtp+ssl:// with 465."
        else:
            fix = "Check the host and the port in ROLLBOOK_EMAIL_URL, and that the server admits this machine."
        server = f"{settings.EMAIL_HOST}:{settings.EMAIL_PORT}"
        yield error("mail", f"Cannot use the mail server {server} ({first_line(failure)}).", fix)
