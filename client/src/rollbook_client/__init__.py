"""The Python client of Rollbook. Adapters are in `crewai`, `langgraph` and `openai_agents`, and results in `types`."""

from rollbook_client._client import AsyncRollbook, Rollbook
from rollbook_client._errors import (
    Conflict,
    Forbidden,
    Invalid,
    JobFailed,
    NotFound,
    NotOwner,
    RateLimited,
    RollbookError,
    StaleVersion,
    Unauthorized,
    Unavailable,
)

__all__ = [
    "AsyncRollbook",
    "Conflict",
    "Forbidden",
    "Invalid",
    "JobFailed",
    "NotFound",
    "NotOwner",
    "RateLimited",
    "Rollbook",
    "RollbookError",
    "StaleVersion",
    "Unauthorized",
    "Unavailable",
]
