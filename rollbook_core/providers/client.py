"""One request to an OpenAI-compatible API, with each way that it can fail put in our own words."""

import json
import math
import os
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import lru_cache
from typing import Any

import httpx2
from django.conf import settings
from pydantic_core import from_json

from rollbook_core.base.encryption import CannotDecrypt, decrypt
from rollbook_core.base.outbound import OutboundError, guarded_client
from rollbook_core.providers.endpoints import Endpoint
from rollbook_core.providers.errors import BadAnswer, Flagged, ProviderAway, ProviderError, RequestRejected

LONGEST_WAIT = timedelta(hours=6)
SAID_CHARACTERS = 300
KEY_SCRAP = 4
JSON = "application/json"
# OpenRouter's words, then those of Azure and OpenAI.
FLAGGED = ("flagged_input", "was flagged", "content_policy_violation", "content_filter")
# Anthropic says both with a 400.
NO_CREDIT = ("credit balance is too low", "api usage limits")


@dataclass(frozen=True)
class _Client:
    http: httpx2.Client
    key: str = field(repr=False)
    headers: httpx2.Headers = field(repr=False)


@lru_cache(maxsize=256)
def _client(endpoint: Endpoint, seconds: float, allowed_hosts: tuple[str, ...], process: int) -> _Client:
    """`process` keeps a forked worker off its parent's connections."""
    key = (decrypt(endpoint.key) if endpoint.key and not endpoint.server_wide else endpoint.key) or "none"
    http = httpx2.Client() if endpoint.server_wide else guarded_client(allowed_hosts=allowed_hosts, max_seconds=seconds)
    headers = {"Accept": JSON, "Content-Type": JSON, "User-Agent": "Rollbook", "Authorization": f"Bearer {key}"}
    return _Client(http, key, httpx2.Headers({"Accept-Encoding": http.headers["Accept-Encoding"], **headers}))


_url = lru_cache(maxsize=256)(httpx2.URL)


def post(endpoint: Endpoint, path: str, body: dict[str, Any], seconds: float) -> Any:
    return send(endpoint, "POST", endpoint.base_url + path, body, seconds)


def send(endpoint: Endpoint, method: str, url: str, body: dict[str, Any] | None, seconds: float) -> Any:
    """The JSON that the provider answers. Its own errors are left out of the chain, and so out of the log.

    Nothing is tried again here: a request has no time to, and a job is tried again as a whole.
    """
    # A client has one time limit, so callers who pass what is left of a deadline would each get a new one.
    seconds = math.ceil(seconds) if seconds > 1 else math.ceil(seconds * 10) / 10
    try:
        client = _client(endpoint, seconds, tuple(settings.ALLOWED_PRIVATE_HOSTS), os.getpid())
        request = httpx2.Request(
            method,
            _url(url),
            headers=client.headers,
            content=None if body is None else json.dumps(body, ensure_ascii=False).encode(errors="replace"),
            extensions={"timeout": httpx2.Timeout(seconds).as_dict()},
        )
        # Users' text goes to the address that an admin gave, and nowhere else.
        response = client.http.send(request, follow_redirects=False)
    except CannotDecrypt as problem:
        raise ProviderError(problem.detail, code=problem.code) from None
    except (OutboundError, httpx2.HTTPError) as error:
        raise _no_answer(error, seconds) from None
    answer = _json_in(response)
    if not response.is_success:
        raise _refusal(response, response.status_code, answer, client.key)
    if within := _error_within(answer):
        code = within.get("code")
        raise _refusal(response, code if isinstance(code, int) and code >= 400 else 502, within, client.key)
    if answer is None:
        raise BadAnswer("The provider did not answer in JSON. Check its base URL, which often ends in /v1.")
    return answer


def _json_in(response: httpx2.Response) -> Any:
    # Several times as fast over vectors, but it refuses what is not strictly UTF-8.
    with suppress(ValueError):
        return from_json(response.content)
    with suppress(ValueError, RecursionError):
        return response.json()
    return None


def _error_within(answer: Any) -> dict[str, Any] | None:
    """Once a model has begun, OpenRouter answers 200, with the real status in an error beside or inside the choice."""
    if not isinstance(answer, dict):
        return None
    choices = answer.get("choices")
    for part in (answer, *(choices[:1] if isinstance(choices, list) else ())):
        if isinstance(part, dict) and (part.get("error") or part.get("finish_reason") == "error"):
            return part["error"] if isinstance(part.get("error"), dict) else {"message": part.get("error") or ""}
    return None


def _no_answer(error: Exception, seconds: float) -> ProviderError:
    for cause in (error, error.__cause__):
        if isinstance(cause, OutboundError):
            return ProviderError(cause.detail, code=cause.code)
    if isinstance(error, httpx2.TimeoutException):
        return ProviderAway(f"The provider did not answer within {seconds:g} seconds.", code="provider_timeout")
    return ProviderAway("The provider could not be reached. Check its base URL, and that it is running.")


def _refusal(response: httpx2.Response, status: int, answer: Any, key: str) -> ProviderError:
    body = answer.get("error", answer) if isinstance(answer, dict) else answer or response.text.strip()
    words, code = str(body).lower(), body.get("code") if isinstance(body, dict) else None
    said = _without_key(_message(body), key)
    # This comes first, since the answer may quote the flagged text, which can hold any of the words below.
    if status in (400, 403) and any(mark in words for mark in FLAGGED):
        return Flagged(said=said)
    # Gemini answers a bad key with 400.
    if status in (401, 403) or (status == 400 and ("api key" in words or "api_key_invalid" in words)):
        return ProviderError(f"The provider refused the API key ({status}). Enter a valid one.", code="provider_key")
    if status == 402 or code == "insufficient_quota" or (status == 400 and any(mark in words for mark in NO_CREDIT)):
        detail = f"The account at the provider has no credit left ({status}). Top it up."
        return ProviderAway(detail, code="provider_quota", retry_after=timedelta(minutes=10), said=said)
    if status == 404 or code == "model_not_found":
        detail = f"The provider has no such model or route ({status}). Check the model's name and the base URL."
        return ProviderError(detail, code="unknown_model", said=said)
    # Some servers answer 500 to a form of answer that they do not offer, or to a text that is too long.
    if status in (400, 413, 422) or (status >= 500 and ("response_format" in words or "too large" in words)):
        detail = f"The provider rejected the request ({status}). Check that the model suits the task."
        return RequestRejected(detail, said=said)
    wait = _retry_after(response.headers.get("retry-after", ""))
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
