"""Refusals. Services raise these; the API and the pages each render and audit them in one place."""

from typing import Any

RETRY_AFTER_SECONDS = 5
"""What the answer to `Unavailable` tells a client to wait."""


class Problem(Exception):
    """A refusal with a stable `code` and a `detail` that names the cause and the fix.

    `errors` maps a field to its messages, and `extra` adds members to the answer. `target` is one of our own ids,
    for the audit event; it never reaches the caller.
    """

    status = 400
    code = "invalid"

    def __init__(
        self,
        detail: str,
        *,
        code: str | None = None,
        errors: dict[str, list[str]] | None = None,
        extra: dict[str, Any] | None = None,
        target: str = "",
    ) -> None:
        super().__init__(detail)
        self.detail = detail
        self.code = code or self.code
        self.errors = errors or {}
        self.extra = extra or {}
        self.target = target


class Invalid(Problem):
    @classmethod
    def field(cls, name: str, message: str) -> "Invalid":
        return cls(f"{name}: {message}", errors={name: [message]})


class Unauthorized(Problem):
    status = 401
    code = "unauthorized"


class Forbidden(Problem):
    status = 403
    code = "forbidden"


class NotFound(Problem):
    """Missing and unreadable look the same, so the detail must not tell them apart."""

    status = 404
    code = "not_found"


class Conflict(Problem):
    status = 409
    code = "conflict"


class Erased(Problem):
    status = 410
    code = "erased"


class StaleVersion(Problem):
    status = 412
    code = "stale_version"


class TooLarge(Problem):
    status = 413
    code = "too_large"


class RateLimited(Problem):
    """`extra` holds `retry_after`, in seconds."""

    status = 429
    code = "rate_limited"


class Unavailable(Problem):
    status = 503
    code = "unavailable"
