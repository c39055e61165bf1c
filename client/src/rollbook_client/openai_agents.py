"""A session of the OpenAI Agents SDK that keeps its conversation in Rollbook."""

import asyncio
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, cast
from urllib.parse import quote

from agents import SessionSettings, Tool, TResponseInputItem, function_tool

from rollbook_client._client import Rollbook
from rollbook_client._memory_tools import memory_functions
from rollbook_client._options import NewMessage
from rollbook_client._roots import checked_root
from rollbook_client.types import Job, Message

__all__ = ["RollbookSession", "memory_tools"]

_MONTH_SECONDS = 30 * 24 * 3600
_CONTENT_CHARACTERS = 32_000
_ROLES = ("user", "assistant", "system", "developer")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


class RollbookSession:
    """For `Runner.run(..., session=...)`. It lives in the scope `root`, for `ttl_seconds` after each write."""

    def __init__(
        self,
        session_id: str,
        client: Rollbook | None = None,
        *,
        root: str | None = None,
        entities: Sequence[str] | None = None,
        ttl_seconds: int = _MONTH_SECONDS,
        session_settings: SessionSettings | None = None,
    ) -> None:
        self.session_id = session_id
        self.session_settings = session_settings
        self.client = client or Rollbook()
        self.root = checked_root(self.client, root)
        # The SDK's ids may hold a slash, and Rollbook's may not.
        name = re.sub("[%/]", lambda found: quote(found[0], safe=""), session_id)
        self._session = self.client.session(name, scope=self.root, entities=entities, ttl_seconds=ttl_seconds)

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        if limit is None and self.session_settings:
            limit = self.session_settings.limit
        return [_item(message) for message in await asyncio.to_thread(self._session.messages, limit)]

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        await asyncio.to_thread(self._session.add_many, [_message(item) for item in items])

    async def pop_item(self) -> TResponseInputItem | None:
        message = await asyncio.to_thread(self._session.pop)
        return _item(message) if message else None

    async def clear_session(self) -> None:
        await asyncio.to_thread(self._session.delete)

    async def promote(self) -> Job:
        """End the conversation, and wait until what is worth keeping of it has become memories."""
        return await asyncio.to_thread(lambda: self.client.wait(self._session.close()))


def _message(item: Mapping[str, Any]) -> NewMessage:
    """The item is kept whole. Its text is set beside it, for people to read and for search."""
    content = item.get("content") if "role" in item else None
    if isinstance(content, list):
        content = "\n".join(text for part in content if (text := part.get("text") or part.get("refusal")))
    return {
        "role": item.get("role") or item.get("type") or "item",
        "content": _UNSTORABLE.sub("", content or "")[:_CONTENT_CHARACTERS],
        # A tool's output may hold what PostgreSQL cannot. Written as JSON text, that is escaped.
        "item": json.dumps(item) if _unstorable(item) else item,
    }


def _unstorable(item: Mapping[str, Any]) -> bool:
    text = json.dumps(item, ensure_ascii=False)
    return "\\u0000" in text or _UNSTORABLE.search(text) is not None


def _item(message: Message) -> TResponseInputItem:
    item = json.loads(message.item) if isinstance(message.item, str) else message.item
    # Other clients add to a session without items, and under any role.
    plain = {"role": message.role if message.role in _ROLES else "user", "content": message.content}
    return cast(TResponseInputItem, plain if item is None else item)


def memory_tools(
    client: Rollbook | None = None, *, scope: str | None = None, entities: Sequence[str] | None = None
) -> list[Tool]:
    """`remember`, `recall` and `mark_outdated`, kept to this scope and to memories about these records."""
    return [function_tool(each) for each in memory_functions(client, scope, entities)]
