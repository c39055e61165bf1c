"""One conversation."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from pydantic import BaseModel

from rollbook_client._errors import Invalid, NotFound
from rollbook_client._options import AnyMessage, Keep, NewMessage
from rollbook_client._requests import PAGE_ITEMS, Plan, given, segment
from rollbook_client._running import Resource, Runner, next_cursor, operation
from rollbook_client.types import Job, Message, MessageHit, Results, SessionInfo


def as_drafts(messages: Iterable[AnyMessage]) -> list[dict[str, Any]]:
    return [given(each.model_dump(mode="json") if isinstance(each, BaseModel) else each) for each in messages]


class Session(Resource[Runner]):
    def __init__(self, runner: Runner, id: str, scope: str | None, with_writes: Mapping[str, Any]) -> None:
        super().__init__(runner)
        self.id = id
        self.scope = scope
        self._path = f"sessions/{segment(id)}"
        self._with_writes = with_writes

    def _ask(self, method: str, route: str = "", body: Mapping[str, Any] | None = None, **params: Any) -> Plan[Any]:
        return self._call(method, self._path + route, body, params={"scope": self.scope, **params})

    def _append(self, messages: Iterable[AnyMessage]) -> Plan[list[Message]]:
        if not (drafts := as_drafts(messages)):
            return []
        body, params = {**self._with_writes, "messages": drafts}, {"scope": self.scope}
        answer = yield from self._call("POST", f"{self._path}/messages", body, params=params, slow=len(drafts) > 1)
        return [Message.model_validate(each) for each in answer["results"]]

    @operation
    def add(
        self,
        role: str,
        content: str,
        *,
        name: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        observed_at: datetime | None = None,
    ) -> Plan[Message]:
        """Add one message."""
        message = NewMessage(role=role, content=content, name=name, metadata=metadata, observed_at=observed_at)
        return (yield from self._append([message]))[0]

    @operation
    def add_many(self, messages: Iterable[AnyMessage]) -> Plan[list[Message]]:
        """Add messages such as `{"role": "user", "content": "Hello"}`, all or none."""
        return (yield from self._append(messages))

    @operation
    def messages(self, limit: int | None = None) -> Plan[list[Message]]:
        """All messages or the latest `limit`, oldest first. A session that is not there has none."""
        if limit is not None and limit < 0:
            raise Invalid("limit: Give 0 or more, or None for all.")
        messages: list[Message] = []
        cursor = None
        while size := PAGE_ITEMS if limit is None else min(PAGE_ITEMS, limit - len(messages)):
            try:
                page = yield from self._ask("GET", "/messages", limit=size, cursor=cursor)
            except NotFound:
                return []
            messages[:0] = map(Message.model_validate, page["results"])
            if not (cursor := next_cursor(page)):
                break
        return messages

    @operation
    def pop(self) -> Plan[Message | None]:
        """Remove the last message and give it, if there is one."""
        try:
            return Message.model_validate((yield from self._ask("DELETE", "/messages/last")))
        except NotFound:
            return None

    @operation
    def get(self, *, last: int = 10) -> Plan[SessionInfo]:
        """The variables, the summary and a transcript of the `last` turns."""
        return SessionInfo.model_validate((yield from self._ask("GET", last=last)))

    @operation
    def set(self, variables: Mapping[str, Any]) -> Plan[SessionInfo]:
        """Set variables, and keep the others. None removes one."""
        answer = yield from self._ask("PATCH", body={**self._with_writes, "variables": dict(variables)})
        return SessionInfo.model_validate(answer)

    @operation
    def recall(self, query: str, *, limit: int = 10, min_relevance: float = 0) -> Plan[Results[MessageHit]]:
        """Find the messages that best answer a query."""
        body = {"query": query, "limit": limit, "min_relevance": min_relevance}
        return Results(MessageHit, (yield from self._ask("POST", "/recall", body)))

    @operation
    def close(self, *, keep: Keep | None = None) -> Plan[Job]:
        """End the session. The job turns what is worth keeping into memories."""
        return Job.model_validate((yield from self._ask("POST", "/close", given({"keep": keep}))))

    @operation
    def delete(self) -> Plan[None]:
        """Remove the session for good, if it is there. Memories made from it stay."""
        try:
            yield from self._ask("DELETE")
        except NotFound:
            return
