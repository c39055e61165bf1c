"""What the client raises."""

import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2


class RollbookError(Exception):
    """`detail` names the cause and the fix, `code` is stable, and `problem` is all that the server said."""

    code = "error"

    def __init__(
        self,
        detail: str,
        *,
        status: int | None = None,
        problem: Mapping[str, Any] | None = None,
        request_id: str | None = None,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(detail)
        self.detail = detail
        self.status = status
        self.problem = dict(problem or {})
        self.code = self.problem.get("code", self.code)
        self.errors: dict[str, list[str]] = self.problem.get("errors", {})
        self.request_id = request_id
        self.retry_after = retry_after


class Invalid(RollbookError):
    """A bad or oversized value. `errors` has the messages by field."""

    code = "invalid"


class Unauthorized(RollbookError):
    """The key is missing, unknown, revoked or expired."""

    code = "unauthorized"


class Forbidden(RollbookError):
    """The key's grants, a quota or a read-only slice rule this out."""

    code = "forbidden"


class NotOwner(Forbidden):
    """Someone else owns the record or the field. Propose the change instead."""

    @property
    def owner(self) -> str:
        return str(self.problem.get("owner", ""))


class NotFound(RollbookError):
    """The item is missing, or this key may not read it."""


class Conflict(RollbookError):
    """The request collides with what is stored. `code` says how."""


class StaleVersion(RollbookError):
    """The item has changed since the version that the write named."""


class RateLimited(RollbookError):
    """Too many requests. `retry_after` is the wait in seconds."""


class Unavailable(RollbookError):
    """The server could not be reached, did not answer in time, or failed."""

    code = "unavailable"


class JobFailed(RollbookError):
    """A job, or the reading of a document, ended in failure."""


_BY_STATUS = {
    400: Invalid,
    401: Unauthorized,
    403: Forbidden,
    404: NotFound,
    409: Conflict,
    412: StaleVersion,
    413: Invalid,
    429: RateLimited,
}


def error_of(response: httpx2.Response) -> RollbookError:
    status = response.status_code
    kind = Unavailable if status >= 500 else _BY_STATUS.get(status, RollbookError)
    problem = _problem(response)
    if problem.get("code") == "not_owner":
        kind = NotOwner
    elif kind is NotFound and not problem:
        # Callers take `NotFound` for an empty answer, which a wrong URL must not pass for.
        kind = RollbookError
    foreign = f"{response.url.copy_with(query=None)} answered {status}, and not as Rollbook does. Check the URL."
    return kind(
        problem.get("detail", foreign),
        status=status,
        problem=problem,
        request_id=response.headers.get("X-Request-Id"),
        retry_after=_seconds(response.headers.get("Retry-After", "")),
    )


def _problem(response: httpx2.Response) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(body := response.json(), dict) and {"code", "detail"} <= body.keys():
            return body
    return {}


def _seconds(retry_after: str) -> float | None:
    if retry_after.isdecimal():
        return float(retry_after)
    with suppress(ValueError):
        return max(0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return None
