"""Requests as plans: generators that yield what to send or how long to pause, and do no I/O of their own."""

import json
import random
import time
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import quote
from uuid import uuid4

import httpx2
from pydantic_core import PydanticSerializationError, to_jsonable_python

from rollbook_client._errors import Invalid, JobFailed, Unavailable, error_of
from rollbook_client.types import Document, Job

T = TypeVar("T")
Work = TypeVar("Work", Job, Document)
Step = httpx2.Request | float
Outcome = httpx2.Response | httpx2.RequestError | None
Plan = Generator[Step, Outcome, T]

PAGE_ITEMS = 500
CONNECT_SECONDS = 5.0
SLOW_SECONDS = 300.0
LONGEST_PAUSE_SECONDS = 60.0
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout)


@dataclass(frozen=True, repr=False)
class Api:
    url: str
    api_key: str
    timeout: float
    retries: int

    def call(
        self,
        method: str,
        path: str,
        body: Mapping[str, Any] | None = None,
        *,
        params: Mapping[str, Any] | None = None,
        file: tuple[str, bytes] | None = None,
        version: int | None = None,
        slow: bool = False,
    ) -> Plan[Any]:
        """The answer as JSON. `slow` is for what embeds many texts, waits on a chat model or carries a file."""
        headers = {"Authorization": f"Bearer {self.api_key}", "Accept": "application/json"}
        if method == "POST":
            headers["Idempotency-Key"] = uuid4().hex
        if version is not None:
            headers["If-Match"] = f'"{version}"'
        content = None
        if body is not None and file is None:
            headers["Content-Type"] = "application/json"
            content = encoded(body)
        seconds = max(self.timeout, SLOW_SECONDS) if slow else self.timeout
        request = httpx2.Request(
            method,
            f"{self.url}/api/v1/{path.lstrip('/')}",
            params=_plain(given(params)) if params else None,
            headers=headers,
            content=content,
            data=body if file else None,
            files={"file": file} if file else None,
            extensions={"timeout": httpx2.Timeout(seconds, connect=min(seconds, CONNECT_SECONDS)).as_dict()},
        )
        response = yield from self._send(request)
        try:
            return None if response.status_code == 204 else response.json()
        except ValueError:
            raise error_of(response) from None

    def _send(self, request: httpx2.Request) -> Plan[httpx2.Response]:
        # The server replays a POST by its idempotency key. Other writes are sent again only if they cannot have landed.
        repeatable = request.method in ("GET", "POST")
        attempt, in_doubt = 0, False
        while True:
            outcome = yield request
            if isinstance(outcome, httpx2.Response):
                if outcome.is_success:
                    return outcome
                error = error_of(outcome)
                again = error.status == 429 or (repeatable and error.status in (502, 503, 504))
                in_doubt |= error.status in (502, 504)
            else:
                again = repeatable or isinstance(outcome, _NEVER_SENT)
                in_doubt |= not isinstance(outcome, _NEVER_SENT)
                doubt = " The change may have been made." if in_doubt and request.method != "GET" else ""
                error = Unavailable(f"No answer from Rollbook at {self.url}: {outcome!r}.{doubt}")
                error.__cause__ = outcome
            pause = error.retry_after or backoff(attempt)
            if not again or attempt >= self.retries or pause > LONGEST_PAUSE_SECONDS:
                raise error
            yield pause
            attempt += 1


def backoff(attempt: int, first: float = 0.5) -> float:
    return min(first * 2.0**attempt, 16 * first) * random.uniform(0.5, 1)


def wait_for(work: Work, read: Callable[[], Plan[Work]], timeout: float) -> Plan[Work]:
    deadline, pause = time.monotonic() + timeout, 0.1
    while work.status not in ("done", "ready", "failed"):
        if time.monotonic() >= deadline:
            raise TimeoutError(f"{work.id} is still {work.status} after {timeout:g} seconds. The server carries on.")
        yield pause
        pause = min(pause * 1.5, 2)
        work = yield from read()
    if work.status == "failed":
        problem = work.error.model_dump() if work.error else {}
        raise JobFailed(problem.get("detail", f"{work.id} failed."), problem=problem)
    return work


def given(fields: Mapping[str, Any], **more: Any) -> dict[str, Any]:
    """None stands for left out."""
    return {name: value for name, value in {**fields, **more}.items() if value is not None}


def segment(name: str) -> str:
    """A name as one part of a path. Servers decode `%2F` before routing, so a slash would lead to another route."""
    if name in ("", ".", "..") or "/" in name:
        raise Invalid(f"{name!r} cannot be a name or an id: it is empty, '.' or '..', or holds '/'.")
    return quote(name, safe="")


def _plain(value: Any) -> Any:
    try:
        return to_jsonable_python(value)
    except (PydanticSerializationError, ValueError) as error:
        raise Invalid(f"This cannot be sent as JSON: {error}") from error


def encoded(body: Mapping[str, Any]) -> bytes:
    try:
        return json.dumps(body, default=_plain, ensure_ascii=False, allow_nan=False).encode()
    except (TypeError, ValueError) as error:
        raise Invalid(f"This cannot be sent as JSON: {error}") from error
