"""Memory as three plain functions, from which each framework makes its tools. A model reads their docstrings."""

import json
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import wraps
from typing import Any

from rollbook_client._client import Rollbook
from rollbook_client._errors import Invalid, RollbookError

_SHOWN = {"id", "content", "observed_at", "fact", "outdated_by", "related"}


def memory_functions(
    client: Rollbook | None, scope: str | None, entities: Sequence[str] | None
) -> list[Callable[..., str]]:
    rollbook = client or Rollbook()
    view = rollbook.scope(scope) if scope else rollbook

    def remember(content: str, fact: str | None = None, supersedes: list[str] | None = None) -> str:
        """Store one fact for later conversations. If a memory under `related` no longer holds, call mark_outdated.

        Args:
            content: A sentence that stands alone, in the user's language.
            fact: For anything with one value at a time, its short name, such as plan. It replaces the earlier value.
            supersedes: The ids of memories that this one makes untrue.
        """
        stored = view.remember(content, fact=fact, supersedes=supersedes, entities=entities)
        return stored.model_dump_json(include=_SHOWN, exclude_none=True)

    def recall(query: str, as_of: str | None = None) -> str:
        """Search memories, best first. One with `outdated_by` has probably been replaced by the memory of that id.

        Args:
            query: A question or a topic.
            as_of: An ISO 8601 time, to get what held then. Null for what holds now.
        """
        hits = view.recall(query, entities=entities, as_of=_time(as_of))
        shown = [hit.model_dump(mode="json", include=_SHOWN, exclude_none=True) for hit in hits]
        return json.dumps(shown, ensure_ascii=False)

    def mark_outdated(id: str, by: str, outdated: bool = True) -> str:
        """Say that a later memory replaces an earlier one, or that both hold.

        Args:
            id: The id of the earlier memory.
            by: The id of the later memory.
            outdated: False if both hold.
        """
        return rollbook.mark_outdated(id, by=by, outdated=outdated).model_dump_json(include={"id", "status"})

    return [_telling_failures(each) for each in (remember, recall, mark_outdated)]


def _time(text: str | None) -> datetime | None:
    try:
        return datetime.fromisoformat(text) if text else None
    except ValueError:
        raise Invalid("as_of: Give a time such as 2026-03-01T09:00:00Z.") from None


def _telling_failures(function: Callable[..., str]) -> Callable[..., str]:
    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> str:
        try:
            return function(*args, **kwargs)
        except RollbookError as error:
            return f"Failed: {error.detail}"

    return call
