"""One request through the openai client, with each way that it can fail put in our own words."""

import math
import os
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import lru_cache
from typing import Any

import httpx2
import openai
from django.conf import settings
from pydantic_core import from_json

from rollbook_core.base.encryption import CannotDecrypt, decrypt
from rollbook_core.base.outbound import OutboundError, guarded_client
from rollbook_core.providers.endpoints import Endpoint
from rollbook_core.providers.errors import BadAnswer, ProviderAway, ProviderError, RequestRejected

LONGEST_WAIT = timedelta(hours=6)
SAID_CHARACTERS = 300
KEY_SCRAP = 4


class _Client(openai.OpenAI):
    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        """The parent adds an organisation, a project and any headers that OPENAI_* variables name."""
        return {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": "Rollbook"}


@lru_cache(maxsize=256)
def _client(endpoint: Endpoint, seconds: float, allowed_hosts: tuple[str, ...], process: int) -> _Client:
    """`process` keeps a forked worker off its parent's connections."""
    key = decrypt(endpoint.key) if endpoint.key and not endpoint.server_wide else endpoint.key
    http = httpx2.Client() if endpoint.server_wide else guarded_client(allowed_hosts=allowed_hosts, max_seconds=seconds)
    # Users' text goes to the address that an admin gave, and nowhere else.
    http.follow_redirects = False
    return _Client(
        base_url=endpoint.base_url,
        # The client insists on a key, and takes the environment's for any that is left out.
        api_key=key or "none",
        admin_api_key="",
        http_client=http,
        timeout=seconds,
        # A request has no time to try again, and a job is tried again as a whole.
        max_retries=0,
    )


def post(endpoint: Endpoint, path: str, body: dict[str, Any], seconds: float) -> Any:
    """The JSON that the provider answers. Its own errors are left out of the chain, and so out of the log."""
    # A client has one time limit, so callers who pass what is left of a deadline would each get a new one.
    seconds = math.ceil(seconds) if seconds > 1 else math.ceil(seconds * 10) / 10
    try:
        client = _client(endpoint, seconds, tuple(settings.ALLOWED_PRIVATE_HOSTS), os.getpid())
        response = client.post(path, body=body, cast_to=httpx2.Response)
    except CannotDecrypt as problem:
        raise ProviderError(problem.detail, code=problem.code) from None
    except openai.APIStatusError as error:
        raise _refusal(error, client.api_key) from None
    except (openai.APIConnectionError, OutboundError, httpx2.HTTPError) as error:
        raise _no_answer(error, seconds) from None
    # Several times as fast over vectors, but it refuses what is not strictly UTF-8.
    with suppress(ValueError):
        return from_json(response.content)
    try:
        return response.json()
    except (ValueError, RecursionError):
        raise BadAnswer("The provider did not answer in JSON. Check its base URL, which often ends in /v1.") from None


def _no_answer(error: Exception, seconds: float) -> ProviderError:
    for cause in (error, error.__cause__):
        if isinstance(cause, OutboundError):
            return ProviderError(cause.detail, code=cause.code)
    if isinstance(error, openai.APITimeoutError | httpx2.TimeoutException):
        return ProviderAway(f"The provider did not answer within {seconds:g} seconds.", code="provider_timeout")
    return ProviderAway("The provider could not be reached. Check its base URL, and that it is running.")


def _refusal(error: openai.APIStatusError, key: str) -> ProviderError:
    status, words = error.status_code, str(error.body).lower()
    # Gemini answers a bad key with 400.
    if status in (401, 403) or (status == 400 and ("api key" in words or "api_key_invalid" in words)):
        return ProviderError(f"The provider refused the API key ({status}). Enter a valid one.", code="provider_key")
    said = _without_key(_message(error.body), key)
    if status == 402 or error.code == "insufficient_quota":
        detail = f"The account at the provider has no credit left ({status}). Top it up."
        return ProviderAway(detail, code="provider_quota", retry_after=timedelta(minutes=10), said=said)
    if status == 404 or error.code == "model_not_found":
        detail = f"The provider has no such model or route ({status}). Check the model's name and the base URL."
        return ProviderError(detail, code="unknown_model", said=said)
    # Some servers answer 500 to a form of answer that they do not offer, or to a text that is too long.
    if status in (400, 413, 422) or (status >= 500 and ("response_format" in words or "too large" in words)):
        detail = f"The provider rejected the request ({status}). Check that the model suits the task."
        return RequestRejected(detail, said=said)
    wait = _retry_after(error.response.headers.get("retry-after", ""))
    if status == 429:
        return ProviderAway(
            "The provider is limiting requests (429).", code="rate_limited", retry_after=wait, said=said
        )
    if status >= 500 or status in (408, 409):
        return ProviderAway(f"The provider failed ({status}). Try again later.", retry_after=wait, said=said)
    if status < 400:
        return ProviderError(f"The provider redirects ({status}). Give its final address as the base URL.")
    return ProviderError(f"The provider refused the request ({status}). Check the base URL.", said=said)


def _message(body: object) -> str:
    if isinstance(body, list) and body:
        return _message(body[0])
    if isinstance(body, dict):
        return _message(body.get("message") or body.get("error") or body.get("detail"))
    return body if isinstance(body, str) and not body.startswith("<") else ""


def _without_key(message: str, key: str) -> str:
    """Providers often repeat a key with its middle starred out, so a word with either end of it goes."""
    ends = (key[:KEY_SCRAP], key[-KEY_SCRAP:])
    words = ["[key]" if any(end in word for end in ends) else word for word in message.split()]
    return "".join(filter(str.isprintable, " ".join(words)[:SAID_CHARACTERS]))


def _retry_after(header: str) -> timedelta | None:
    """The header holds seconds or a date."""
    try:
        if header.replace(".", "").isdecimal():
            seconds = float(header)
        else:
            seconds = (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds()
    except (ValueError, TypeError, OverflowError):
        return None
    return timedelta(seconds=min(max(seconds, 0), LONGEST_WAIT.total_seconds()))
